# Sets NPK_GENERATED_DIR and NPK_GENERATED_SOURCES. The generator runs while configuring, and a
# change to a template, a variant list or the generator configures again. The source package
# carries its output.
function(npk_imports_jinja result python)
  execute_process(COMMAND ${python} -c "import jinja2, tomllib" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(npk_generate directory)
  find_program(NORMPACK_PYTHON NAMES python3 python VALIDATOR npk_imports_jinja
    NO_CMAKE_FIND_ROOT_PATH)
  if(NOT NORMPACK_PYTHON)
    message(FATAL_ERROR "normpack needs Python 3.11 or later with Jinja2. On Debian or Ubuntu:
  sudo apt-get install python3-jinja2
Or build from the source package, which needs no Python.")
  endif()

  file(GLOB inputs CONFIGURE_DEPENDS src/*/*.jinja src/*/variants.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    ${inputs} scripts/generate.py scripts/variants.py)
  execute_process(
    COMMAND ${NORMPACK_PYTHON} -B ${PROJECT_SOURCE_DIR}/scripts/generate.py --output ${directory}
    COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(EXISTS ${PROJECT_SOURCE_DIR}/generated/registry.c)
  set(NPK_GENERATED_DIR ${PROJECT_SOURCE_DIR}/generated)
  message(STATUS "normpack: using the C in generated/; delete that folder to use the templates")
else()
  set(NPK_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
  npk_generate(${NPK_GENERATED_DIR})
endif()

file(GLOB NPK_GENERATED_SOURCES ${NPK_GENERATED_DIR}/*.c)
file(GLOB npk_variant_lists RELATIVE ${PROJECT_SOURCE_DIR}/src src/*/variants.toml)
foreach(isa IN LISTS NPK_ISAS)
  list(TRANSFORM npk_variant_lists REPLACE "(.*)/variants.toml" "${NPK_GENERATED_DIR}/\\1/${isa}.c"
    OUTPUT_VARIABLE npk_files)
  set_source_files_properties(${npk_files} PROPERTIES COMPILE_OPTIONS "${NPK_FLAGS_${isa}}")
  list(APPEND NPK_GENERATED_SOURCES ${npk_files})
endforeach()
