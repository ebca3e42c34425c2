add_compile_options(-O2)
add_executable(exp_accuracy main.c)
target_link_libraries(exp_accuracy PRIVATE normpack m)
npk_link_probes(exp_accuracy)

# A sample of some three million inputs; with no argument the program takes them all.
add_test(NAME exp_accuracy COMMAND exp_accuracy 1999)
set_tests_properties(exp_accuracy PROPERTIES LABELS ukernels)
