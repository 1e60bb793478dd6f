add_executable(smemkit_report_tests findings_file_test.cpp library_code_test.cpp
  suppressions_test.cpp text_test.cpp verdict_test.cpp)
set_target_properties(smemkit_report_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(smemkit_report_tests PRIVATE -O0)
target_link_libraries(smemkit_report_tests PRIVATE smemkit_check_driver GTest::gtest_main)
add_test(NAME check.report COMMAND smemkit_report_tests)

smemkit_check_program(smemkit_report_layered programs/layered.cu)

foreach(subject formats gates html library_code released)
  smemkit_check_pytest(report.${subject} test_${subject}.py)
endforeach()
