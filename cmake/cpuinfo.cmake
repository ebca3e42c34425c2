# Sets NPK_CPUINFO_LIBRARY to what normpack links for CPU detection, and NPK_HAVE_CPUINFO.
set(NPK_CPUINFO_LIBRARY)
set(NPK_HAVE_CPUINFO OFF)
if(NPK_ARCH_X86_64 OR NPK_ARCH_ARM)
  set(NPK_HAVE_CPUINFO ON)
  # Debian 12's package for find_package has wrong paths, and is a hard error.
  find_library(NORMPACK_CPUINFO_LIBRARY cpuinfo REQUIRED)
  set(NPK_CPUINFO_LIBRARY ${NORMPACK_CPUINFO_LIBRARY})
endif()
