# First run: scripts/install.sh g++-aarch64-linux-gnu qemu-user cpuinfo:arm64
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(npk_triple aarch64-linux-gnu)
set(npk_debian_arch arm64)
include(${CMAKE_CURRENT_LIST_DIR}/debian_cross.cmake)
