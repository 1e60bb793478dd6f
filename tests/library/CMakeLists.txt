# One suite for both backends; README.md here says how to choose tests and sizes.

add_library(smemkit_test_support STATIC
  support/guarded_array.cpp
  support/op_case.cpp
  support/random.cpp
  support/random_case_test.cpp
  support/random_cases.cpp
  support/reference.cpp
  support/reference_filters.cpp
  support/settings.cpp
  support/values.cpp)
target_include_directories(smemkit_test_support PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(smemkit_test_support PUBLIC smemkit::smemkit GTest::gtest fmt::fmt)

add_executable(smemkit_library_tests
  random_test.cpp)
target_link_libraries(smemkit_library_tests PRIVATE smemkit_test_support GTest::gtest_main)
gtest_discover_tests(smemkit_library_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/device/CMakeLists.txt)
  add_subdirectory(device)
endif()
