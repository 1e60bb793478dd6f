# The library's GPU code, run under the checker.

# Builds the library again in the folder NAME, with SOURCE in place of the object that matches REPLACED.
function(smemkit_library_variant name source replaced)
  get_target_property(parts smemkit LINK_LIBRARIES)
  list(REMOVE_ITEM parts smemkit_cuda)
  add_library(smemkit_${name} SHARED ${source}
              $<FILTER:$<TARGET_OBJECTS:smemkit_cuda>,EXCLUDE,${replaced}>)
  target_link_libraries(smemkit_${name} PRIVATE ${parts})
  set_target_properties(smemkit_${name} PROPERTIES
    OUTPUT_NAME smemkit
    SOVERSION 0
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
endfunction()

# With the barrier taken out of one kernel, to show that these tests notice.
set(sound_kernel ${PROJECT_SOURCE_DIR}/src/engines/permute/matrices.cu)
set(racy_kernel ${CMAKE_CURRENT_BINARY_DIR}/racy_transpose.cu)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sound_kernel})
file(READ ${sound_kernel} source)
string(REPLACE "__syncthreads();" "" source "${source}")
file(GENERATE OUTPUT ${racy_kernel} CONTENT "${source}")
smemkit_library_variant(racy ${racy_kernel} matrices)
target_compile_options(smemkit_racy PRIVATE -lineinfo)
set_target_properties(smemkit_racy PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# With bricks wherever they fit, which the library itself takes only for large arrays.
smemkit_library_variant(bricks always_bricks.cpp brick_search)
add_test(NAME Cuda/RandomCalls.InBricks
         COMMAND smemkit_library_tests --gtest_filter=Cuda/RandomCalls*/dense_window_*)
set_tests_properties(Cuda/RandomCalls.InBricks PROPERTIES
  ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/bricks
  SKIP_REGULAR_EXPRESSION "needs a GPU")

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(SMEMKIT_CHECK_TESTS_DIR ${PROJECT_SOURCE_DIR}/tests/check)
smemkit_check_pytest(library_paths test_paths.py)
smemkit_check_pytest(library_suite test_suite.py)
smemkit_check_pytest(library_hopper test_hopper.py)
smemkit_check_pytest(library_architectures test_architectures.py)
smemkit_check_pytest(library_machines test_machines.py)
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include_dir)
set_property(TEST check.library_machines APPEND PROPERTY ENVIRONMENT
             CXX=${CMAKE_CXX_COMPILER} CUDA_INCLUDE_DIR=${cuda_include_dir})
