# Most of a file's compile time goes on the standard library's and CUDA's headers, so a cold build
# compiles sources in groups. A compiler cache and clang-tidy do better with single files.
if(CMAKE_CXX_COMPILER_LAUNCHER)
  option(SMEMKIT_COMPILE_TOGETHER "Compile sources in groups" OFF)
else()
  option(SMEMKIT_COMPILE_TOGETHER "Compile sources in groups" ON)
endif()

# smemkit_compile_together(TARGET PATTERN [EXCEPT...]) makes one group of the target's sources that
# match a regular expression. They are of one language, and their file-local names must differ.
function(smemkit_compile_together target pattern)
  if(NOT SMEMKIT_COMPILE_TOGETHER)
    return()
  endif()
  get_target_property(alone ${target} SOURCES)
  set(together ${alone})
  list(FILTER together INCLUDE REGEX "${pattern}")
  list(FILTER together EXCLUDE REGEX "_group\\.")
  list(REMOVE_ITEM together "" ${ARGN})
  list(REMOVE_ITEM alone ${together})
  list(GET together 0 first)
  string(REGEX REPLACE "\\.(cpp|cu)$" "_group.\\1" group ${first})
  string(REPLACE "/" "_" group ${target}_${group})
  list(TRANSFORM together REPLACE "^(.+)$" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\1\"\n")
  string(JOIN "" includes ${together})
  file(GENERATE OUTPUT ${group} CONTENT "${includes}")
  set_target_properties(${target} PROPERTIES SOURCES "${CMAKE_CURRENT_BINARY_DIR}/${group};${alone}")
endfunction()
