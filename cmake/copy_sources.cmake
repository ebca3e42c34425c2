# Run by CPack. Naming what goes into the source package keeps every stray build tree out of it.
if(CPACK_INSTALLED_DIRECTORIES)  # which the binary package does not have
  cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
  set(names CMakeLists.txt CMakePresets.json LICENSE README.md
    bench cmake docs examples include scripts src test)
  list(TRANSFORM names PREPEND ${root}/)
  file(GLOB paths ${names})
  file(COPY ${paths} DESTINATION ${CMAKE_INSTALL_PREFIX}
    REGEX "/(__pycache__|node_modules)$" EXCLUDE)
endif()
