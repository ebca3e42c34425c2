# What only the shared library needs. Until 1.0, each minor version is another ABI.
string(REGEX MATCH "^0\\.[0-9]+|^[0-9]+" npk_abi ${PROJECT_VERSION})
set_target_properties(normpack PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${npk_abi})

# Linking with -ffast-math, -funsafe-math-optimizations or -Ofast adds crtfastmath.o, which turns
# on flush-to-zero in every process that loads the library. These cancel the three.
if(NOT MSVC)
  target_link_options(normpack PRIVATE "SHELL:-fno-fast-math -fno-unsafe-math-optimizations -O3")
endif()

if(WIN32)
  # Windows has no symbol visibility, so list the functions that the public headers declare.
  list(TRANSFORM NPK_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE npk_include_flags)
  set(npk_exports ${PROJECT_BINARY_DIR}/exports)
  file(CONFIGURE OUTPUT ${npk_exports}.c
    CONTENT "#include <normpack.h>\n#include <normpack/ukernels.h>\n")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -E ${npk_include_flags} ${npk_exports}.c
    OUTPUT_VARIABLE npk_declarations COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "typedef[^;]*;" "" npk_declarations "${npk_declarations}")
  string(REGEX MATCHALL "npk_[a-z0-9_]+\\(|npk_[a-z0-9_]+_ukernel__[a-z0-9_]+" npk_functions
    "${npk_declarations}")
  list(TRANSFORM npk_functions REPLACE "\\(" "")
  list(JOIN npk_functions "\n" npk_functions)
  file(CONFIGURE OUTPUT ${npk_exports}.def CONTENT "EXPORTS\n${npk_functions}\n")
  target_sources(normpack PRIVATE ${npk_exports}.def)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    include/normpack.h include/normpack/ukernels.h)
elseif(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  # A static cpuinfo's symbols would be exported with ours.
  target_link_options(normpack PRIVATE LINKER:--exclude-libs,ALL)
endif()
