# Debian's cross gcc for npk_triple, with the cpuinfo that scripts/install.sh unpacks.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${npk_triple}-gcc)
set(CMAKE_CXX_COMPILER ${npk_triple}-g++)

cmake_path(SET npk_sysroot NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/tools/${npk_debian_arch})
set(CMAKE_FIND_ROOT_PATH ${npk_sysroot} /usr/${npk_triple})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${npk_sysroot}/usr/include)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${npk_sysroot}/usr/include)

set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR} -L /usr/${npk_triple})
