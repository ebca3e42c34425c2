// The library is compiled with hidden symbols; what is declared between these two is exported.
#pragma once

#if defined(__GNUC__) && !defined(_WIN32)
#define NPK_PUBLIC_BEGIN _Pragma("GCC visibility push(default)")
#define NPK_PUBLIC_END _Pragma("GCC visibility pop")
#else
#define NPK_PUBLIC_BEGIN
#define NPK_PUBLIC_END
#endif
