# find_package(<package> REQUIRED), but its error says what to install.
macro(npk_require package debian_package)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "This part of normpack needs ${package}. On Debian or Ubuntu:
  sudo apt-get install ${debian_package}")
  endif()
endmacro()
