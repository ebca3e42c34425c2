#!/bin/bash
# normpack inside another project's build, under flags that would change its results.
# shellcheck source=test/embedding/common.sh
source "$(dirname "$0")/common.sh"

# The library in the build folder $1 must not turn on flush-to-zero in whoever loads it.
expect_no_crtfastmath() {
  nm "$1/libnormpack.so" >symbols
  expect_none "$1/libnormpack.so holds crtfastmath.o" "$(grep set_fast_math symbols || true)"
}

fetch_cpuinfo_source
build consumer parent -DSUBDIRECTORY="$root" -DCPUINFO_SOURCE="$PWD/cpuinfo" -DBUILD_SHARED_LIBS=ON \
  -DCMAKE_C_FLAGS="-ffast-math -march=native" -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON
expect_default_bits parent/consumer_{c,cxx}
expect_no_crtfastmath parent/normpack
passed "add_subdirectory changes no setting, and -ffast-math -march=native change no bit"

nm --defined-only parent/normpack/libnormpack.so >symbols
grep -qw cpuinfo_initialize symbols || fail "the parent's static cpuinfo was not linked"
expect_public_exports parent/normpack/libnormpack.so "$root/include" parent/normpack/{,generated/}include
passed "the parent's cpuinfo target is used, and not exported"

logged cmake --install parent/normpack --prefix "$PWD/parent-prefix"
[[ ! -e parent-prefix ]] || fail "a subproject installs files unasked"
passed "a subproject installs nothing"

# A repository of the working tree, so that uncommitted changes are tested too.
mkdir repository
cp -r "$root"/{CMakeLists.txt,LICENSE,cmake,include,scripts,src} repository
logged git -C repository init --initial-branch main
logged git -C repository add .
logged git -C repository -c user.name=test -c user.email=test@localhost commit --no-gpg-sign -m test
build consumer fetched -DGIT_URL="file://$PWD/repository" -DNORMPACK_ISAS=scalar \
  -DBUILD_SHARED_LIBS=ON -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE=-Ofast -DCMAKE_UNITY_BUILD=ON
for program in fetched/consumer_{c,cxx}; do
  [[ $("$program") == "$(head -1 default-digests)" ]] || fail "$program gives other bits"
done
expect_no_crtfastmath fetched/_deps/normpack-build
passed "FetchContent, with scalar kernels only, and -Ofast changes no bit"
