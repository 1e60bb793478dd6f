# One suite for both backends; README.md here says how to choose tests and sizes.

add_library(smemkit_test_support STATIC
  support/filter_cases.cpp
  support/guarded_array.cpp
  support/in_parts.cpp
  support/op_case.cpp
  support/random.cpp
  support/random_case_test.cpp
  support/random_cases.cpp
  support/random_operands.cpp
  support/random_totals.cpp
  support/reference.cpp
  support/reference_filters.cpp
  support/reference_recurrences.cpp
  support/reference_totals.cpp
  support/reference_windows.cpp
  support/rolling_case.cpp
  support/settings.cpp
  support/total_cases.cpp
  support/values.cpp)
target_include_directories(smemkit_test_support PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(smemkit_test_support PUBLIC smemkit::smemkit GTest::gtest fmt::fmt)

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(rapidcheck REQUIRED)

add_executable(smemkit_library_tests
  cpu_backend_test.cpp
  edge_case_test.cpp
  error_test.cpp
  half_test.cpp
  harness_test.cpp
  huge_test.cpp
  matmul_paths_test.cpp
  matmul_plan_test.cpp
  operator_edge_test.cpp
  overlap_test.cpp
  random_test.cpp
  released_abi_test.cpp
  repeatability_test.cpp
  rolling_test.cpp
  scratch_test.cpp
  stencil_test.cpp
  stream_test.cpp
  total_error_test.cpp
  window_test.cpp)
# Their time is spent in the library and in the support code, so optimising would only slow the build.
target_compile_options(smemkit_library_tests PRIVATE -O0)
# The matmul tests choose among the planner's kernels.
target_include_directories(smemkit_library_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(smemkit_library_tests PRIVATE
  smemkit_test_support CUDA::cudart GTest::gtest_main OpenMP::OpenMP_CXX rapidcheck Threads::Threads)
gtest_discover_tests(smemkit_library_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_subdirectory(device)
