#!/bin/bash
# Cross-builds for Windows with MinGW, static and as a DLL. wine.sh runs the programs.
# shellcheck source=test/embedding/common.sh
source "$(dirname "$0")/common.sh"

[[ -d windows-dll ]] && exit
"$root/scripts/install.sh" g++-mingw-w64-x86-64-win32
fetch_cpuinfo_source
mingw=x86_64-w64-mingw32
logged cmake -S consumer -B windows -DSUBDIRECTORY="$root" -DCPUINFO_SOURCE="$PWD/cpuinfo" \
  -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64 -DCMAKE_EXE_LINKER_FLAGS=-static \
  -DCMAKE_C_COMPILER=$mingw-gcc-win32 -DCMAKE_CXX_COMPILER=$mingw-g++-win32
expect_none "MinGW" "$(grep "left out" log || true)"
logged cmake --build windows
mkdir windows-static
cp windows/consumer_{c,cxx}.exe windows-static

build consumer windows -DBUILD_SHARED_LIBS=ON
$mingw-objdump -p windows/normpack/libnormpack.dll >headers
sed -n '/Name Pointer\] Table/,/^$/s/.*[0-9]\] //p' headers | sort >exports
public_functions "$root/include" windows/normpack/{,generated/}include | diff - exports ||
  fail "the DLL exports other symbols than the public ones"
mkdir windows-dll
cp windows/consumer_{c,cxx}.exe windows/normpack/libnormpack.dll windows-dll
passed "MinGW builds the static library, and a DLL that exports only the public functions"
