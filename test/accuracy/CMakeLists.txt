set(isas ${NPK_ISAS})
list(REMOVE_ITEM isas avx)
list(TRANSFORM isas REPLACE ".+" "PROBE(\\0)" OUTPUT_VARIABLE probes)
list(JOIN probes " " probes)
add_compile_options(-O2 "-DEACH_PROBE=${probes}")

add_executable(exp_accuracy main.c)
target_link_libraries(exp_accuracy PRIVATE normpack m)
foreach(isa IN LISTS isas)
  add_library(probe_${isa} OBJECT probe.c)
  target_include_directories(probe_${isa} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(probe_${isa} PRIVATE ${NPK_FLAGS_${isa}})
  target_compile_definitions(probe_${isa} PRIVATE
    NPK_VOCABULARY="simd/${isa}.h" PROBE_NAME=probe_${isa} PROBE_ISA="${isa}")
  target_link_libraries(exp_accuracy PRIVATE probe_${isa})
endforeach()

# A sample of some three million inputs; with no argument the program takes them all.
add_test(NAME exp_accuracy COMMAND exp_accuracy 1999)
set_tests_properties(exp_accuracy PROPERTIES LABELS ukernels)
