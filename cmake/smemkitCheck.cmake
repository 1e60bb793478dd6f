# smemkit_add_check(TARGET [NAME name] [WORKING_DIRECTORY folder] [OPTIONS option...] [ARGS argument...])
#
# Adds a CTest test, named TARGET.check by default and labelled `smemkit`, that runs
# `smemkit check OPTIONS TARGET -- ARGS`. TARGET is changed to link the shared CUDA runtime and to
# keep line information, neither of which changes what it does on a GPU.
function(smemkit_add_check target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;WORKING_DIRECTORY" "OPTIONS;ARGS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(GET arg_UNPARSED_ARGUMENTS 0 word)
    message(FATAL_ERROR "smemkit_add_check: got '${word}'; "
                        "expected NAME, WORKING_DIRECTORY, OPTIONS or ARGS")
  endif()
  set(type "")
  if(TARGET ${target})
    get_target_property(type ${target} TYPE)
  endif()
  if(NOT type STREQUAL "EXECUTABLE")
    message(FATAL_ERROR "smemkit_add_check: '${target}' is not an executable target")
  endif()
  if(NOT DEFINED arg_NAME)
    set(arg_NAME ${target}.check)
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()

  set_property(TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY Shared)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-lineinfo;-g>")
  add_test(NAME ${arg_NAME}
           COMMAND smemkit::tool check ${arg_OPTIONS} $<TARGET_FILE:${target}> -- ${arg_ARGS}
           WORKING_DIRECTORY ${arg_WORKING_DIRECTORY})
  set_tests_properties(${arg_NAME} PROPERTIES LABELS smemkit)
endfunction()
