add_executable(smemkit_check_unit_tests
  background_test.cpp
  blackwell_test.cpp
  breach_test.cpp
  fatbin_test.cpp
  inert_test.cpp
  interpreter_test.cpp
  offset_set_test.cpp
  ordering_test.cpp
  progress_test.cpp
  ptx_test.cpp
  race_test.cpp
  shared_address_test.cpp
  system_headers_test.cpp
  undefined_test.cpp)
target_link_libraries(smemkit_check_unit_tests PRIVATE
  smemkit_check_analysis smemkit_check_driver smemkit_check_fatbin CUDA::toolkit GTest::gtest_main)
set_target_properties(smemkit_check_unit_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(smemkit_check_unit_tests PRIVATE -O1)
target_compile_definitions(smemkit_check_unit_tests PRIVATE
  SMEMKIT_DOCS_DIR="${PROJECT_SOURCE_DIR}/docs")
add_test(NAME check.unit COMMAND smemkit_check_unit_tests)
