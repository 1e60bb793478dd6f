# Tests of the GPU side alone: the building blocks, and each branch of the planners.
add_executable(smemkit_device_tests building_blocks_test.cu paths_test.cpp)
target_compile_options(smemkit_device_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
target_link_libraries(smemkit_device_tests PRIVATE smemkit_test_support CUDA::cudart GTest::gtest_main)
gtest_discover_tests(smemkit_device_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_executable(smemkit_planner_tests planner_test.cpp ${PROJECT_SOURCE_DIR}/src/engines/common/axes.cpp
               ${PROJECT_SOURCE_DIR}/src/engines/scan/problem.cpp)
target_link_libraries(smemkit_planner_tests PRIVATE smemkit_planners smemkit_backend GTest::gtest_main)
gtest_discover_tests(smemkit_planner_tests DISCOVERY_MODE PRE_TEST)
