// What C11 has no word for.
#pragma once

#if defined(_MSC_VER) && !defined(__clang__)
#define NPK_INLINE static __forceinline
#define NPK_NOINLINE __declspec(noinline)
#define NPK_COLD static __declspec(noinline)
#define NPK_UNROLL
#else
#define NPK_INLINE static inline __attribute__((always_inline, unused))
#define NPK_NOINLINE __attribute__((noinline))
#define NPK_COLD static __attribute__((noinline, cold, unused))
#define NPK_UNROLL _Pragma("GCC unroll 8")
#endif
