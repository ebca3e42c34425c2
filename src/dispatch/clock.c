// C11's timespec_get is missing from MinGW, and from older macOS and Android.
#ifdef _WIN32
#include <windows.h>
#else
#undef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L  // NOLINT(bugprone-reserved-identifier)
#include <time.h>
#endif

#include "dispatch/verbose.h"

long long npk_clock_ns(void) {
#ifdef _WIN32
  LARGE_INTEGER ticks;
  LARGE_INTEGER per_second;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&per_second);
  return (long long)((double)ticks.QuadPart / (double)per_second.QuadPart * 1e9);
#else
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1000000000LL) + now.tv_nsec;
#endif
}
