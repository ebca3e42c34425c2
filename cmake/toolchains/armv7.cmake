# First run: scripts/install.sh g++-arm-linux-gnueabihf qemu-user cpuinfo:armhf
set(CMAKE_SYSTEM_PROCESSOR arm)
set(npk_triple arm-linux-gnueabihf)
set(npk_debian_arch armhf)
include(${CMAKE_CURRENT_LIST_DIR}/debian_cross.cmake)
