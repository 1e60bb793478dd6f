find_package(Python3 REQUIRED COMPONENTS Interpreter)

# smemkit_check_program(TARGET SOURCE [NVCC_FLAG...]) builds a CUDA program for `smemkit check
# PROGRAM`: line information and PTX, but no machine code, which would only slow the build. It lands
# in the current binary folder, named after its source. Test programs are faulty on purpose, so
# warnings are off.
function(smemkit_check_program target source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${target} ${source})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    CUDA_ARCHITECTURES 90-virtual
    COMPILE_OPTIONS "")
  target_compile_options(${target} PRIVATE -lineinfo -w -UNDEBUG
                         -Xcompiler=-g1,-fno-optimize-sibling-calls ${ARGN})
endfunction()

# smemkit_check_pytest(NAME FILE) registers a pytest file, which may import checker.py, as check.NAME.
set(SMEMKIT_CHECK_TESTS_DIR ${CMAKE_CURRENT_SOURCE_DIR})
function(smemkit_check_pytest name file)
  add_test(NAME check.${name}
           COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
                   ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(check.${name} PROPERTIES ENVIRONMENT
    "SMEMKIT_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${SMEMKIT_CHECK_TESTS_DIR}")
endfunction()

foreach(folder unit isa cases calls field streams report advice driver launch twins docs)
  add_subdirectory(${folder})
endforeach()
