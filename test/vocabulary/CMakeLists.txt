add_executable(vocabulary_test vocabulary.cc)
target_link_libraries(vocabulary_test PRIVATE normpack_test_support GTest::gtest_main)
add_test(NAME vocabulary COMMAND vocabulary_test --gtest_brief=1)

set(isas ${NPK_ISAS})
list(REMOVE_ITEM isas avx)  # only half a vocabulary, which avx2 includes
foreach(isa IN LISTS isas)
  add_library(probe_${isa} OBJECT probe.c)
  target_include_directories(probe_${isa} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(probe_${isa} PRIVATE ${NPK_FLAGS_${isa}})
  target_compile_definitions(probe_${isa} PRIVATE
    NPK_VOCABULARY="simd/${isa}.h" PROBE_ISA="${isa}" PROBE_SYMBOL=probe_${isa})
  target_link_libraries(probe_${isa} PRIVATE normpack)
  target_link_libraries(vocabulary_test PRIVATE probe_${isa})
endforeach()

list(TRANSFORM isas PREPEND &probe_)
list(JOIN isas , probes)
target_compile_definitions(vocabulary_test PRIVATE PROBES=${probes})
