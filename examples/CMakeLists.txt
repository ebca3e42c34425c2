add_compile_options(-Wall -Wextra)

add_executable(demo demo.c)
target_link_libraries(demo PRIVATE normpack::normpack m)
