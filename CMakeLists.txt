cmake_minimum_required(VERSION 3.25)
project(normpack VERSION 0.1.0 DESCRIPTION "SIMD microkernels for softmax and LRN" LANGUAGES C)

option(NORMPACK_ALL_VARIANTS "Build every variant, not only those that dispatch selects" OFF)
option(NORMPACK_BUILD_TESTS "Build the tests" OFF)
option(NORMPACK_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(NORMPACK_BUILD_EXAMPLES "Build the examples" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()

include(cmake/isas.cmake)
include(cmake/cpuinfo.cmake)
include(cmake/generate.cmake)

set(NPK_ALL_VARIANTS ${NORMPACK_ALL_VARIANTS})
configure_file(cmake/config.h.in include/normpack/config.h)

file(GLOB_RECURSE NPK_SOURCES CONFIGURE_DEPENDS src/*.c)
add_library(normpack ${NPK_SOURCES} ${NPK_GENERATED_SOURCES})
add_library(normpack::normpack ALIAS normpack)
set_target_properties(normpack PROPERTIES
  C_STANDARD 11 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(normpack PRIVATE src PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  $<BUILD_INTERFACE:${NPK_GENERATED_DIR}/include>)
target_link_libraries(normpack PRIVATE ${NPK_CPUINFO_LIBRARY})

# These come after a parent project's flags, which must not change any result.
if(MSVC)
  target_compile_options(normpack PRIVATE /fp:precise)
else()
  target_compile_options(normpack PRIVATE
    -Wall -Wextra -fno-fast-math -ffp-contract=off -fno-math-errno -ffunction-sections)
  target_link_libraries(normpack PRIVATE m)
endif()

if(NORMPACK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
if(NORMPACK_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(NORMPACK_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
