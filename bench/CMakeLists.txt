enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra)

npk_require(benchmark libbenchmark-dev)

file(GLOB_RECURSE sweep_sources CONFIGURE_DEPENDS sweep/*.c sweep/*.cc)
add_executable(sweep ${sweep_sources} ${PROJECT_SOURCE_DIR}/test/support/float_mode.cc)
target_include_directories(sweep PRIVATE sweep ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(sweep PRIVATE normpack benchmark::benchmark)
set_target_properties(sweep PROPERTIES OUTPUT_NAME normpack_sweep)

# Calls every variant once at each size below 100,000. Fails if a kind has no benchmark.
add_test(NAME sweep COMMAND sweep --benchmark_min_time=0 --reuse_output
  "--benchmark_filter=/[0-9]{1,5}/")
set_tests_properties(sweep PROPERTIES LABELS tools)
