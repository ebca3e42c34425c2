add_executable(vocabulary_test vocabulary.cc)
target_link_libraries(vocabulary_test PRIVATE normpack_test_support GTest::gtest_main)
npk_link_probes(vocabulary_test)
add_test(NAME vocabulary COMMAND vocabulary_test --gtest_brief=1)
