# The install rules. Every path in the package files is relative, so the prefix can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS normpack EXPORT normpack-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
list(TRANSFORM NPK_INCLUDE_DIRS APPEND / OUTPUT_VARIABLE npk_headers)
install(DIRECTORY ${npk_headers} TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/normpack)

set(npk_consumers_link_cpuinfo OFF)
set(npk_pc_libraries)
if(NOT BUILD_SHARED_LIBS)
  if(NPK_HAVE_CPUINFO)
    set(npk_consumers_link_cpuinfo ON)
    set(npk_pc_libraries -lcpuinfo)
    if(NORMPACK_CLOG_LIBRARY)
      list(APPEND npk_pc_libraries -lclog)
    endif()
  endif()
  if(NOT WIN32)
    list(APPEND npk_pc_libraries -lm)
  endif()
endif()

# find_package
set(npk_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/normpack)
configure_file(cmake/normpack-config.cmake.in package/normpack-config.cmake @ONLY)
write_basic_package_version_file(package/normpack-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(EXPORT normpack-targets NAMESPACE normpack:: DESTINATION ${npk_package_dir})
install(FILES
  ${PROJECT_BINARY_DIR}/package/normpack-config.cmake
  ${PROJECT_BINARY_DIR}/package/normpack-config-version.cmake
  cmake/normpack-cpuinfo.cmake
  DESTINATION ${npk_package_dir})

# pkg-config. A static library's dependencies stand in Libs, so that no --static is needed.
list(JOIN npk_pc_libraries " " npk_pc_libraries)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
  BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE npk_pc_to_prefix)
cmake_path(APPEND npk_pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
cmake_path(APPEND npk_pc_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
configure_file(cmake/normpack.pc.in package/normpack.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/normpack.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
