# Defines the target normpack::cpuinfo, if there is a cpuinfo: the enclosing project's, or else
# the system's. Installed too, since a program that links the static library links cpuinfo.
set(npk_cpuinfo_advice "normpack needs the cpuinfo library. On Debian or Ubuntu:
  sudo apt-get install libcpuinfo-dev
Or add its prefix to CMAKE_PREFIX_PATH, or define the target cpuinfo before adding normpack.")

if(TARGET normpack::cpuinfo)
  return()
elseif(TARGET cpuinfo::cpuinfo)
  set(npk_cpuinfo_libraries cpuinfo::cpuinfo)
elseif(TARGET cpuinfo)
  set(npk_cpuinfo_libraries cpuinfo)
else()
  # Not find_package: Debian 12's package file has wrong paths, and is a hard error.
  find_library(NORMPACK_CPUINFO_LIBRARY cpuinfo)
  if(NOT NORMPACK_CPUINFO_LIBRARY)
    return()
  endif()
  set(npk_cpuinfo_libraries ${NORMPACK_CPUINFO_LIBRARY})
  if(NORMPACK_CPUINFO_LIBRARY MATCHES "\\.(a|lib)$")  # which does not name its own dependencies
    find_library(NORMPACK_CLOG_LIBRARY clog)  # older versions log through it
    if(NORMPACK_CLOG_LIBRARY)
      list(APPEND npk_cpuinfo_libraries ${NORMPACK_CLOG_LIBRARY})
    endif()
    if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
      list(APPEND npk_cpuinfo_libraries -pthread)
    endif()
  endif()
endif()

add_library(normpack::cpuinfo INTERFACE IMPORTED)
target_link_libraries(normpack::cpuinfo INTERFACE ${npk_cpuinfo_libraries})
