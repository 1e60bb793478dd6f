find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(smemkit_bench
  filter_cases.cpp
  harness.cpp
  jobs.cpp
  line_check.cpp
  line_jobs.cpp
  main.cpp
  matmul_cases.cpp
  matmul_peers.cu
  memory_cases.cpp
  operator_cases.cpp
  peers.cu
  random_array.cu
  reference.cu
  sweep.cpp)
set_target_properties(smemkit_bench PROPERTIES OUTPUT_NAME smemkit-bench)
target_include_directories(smemkit_bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(smemkit_bench PRIVATE smemkit::smemkit CUDA::cudart CUDA::cublas CLI11::CLI11
                                            fmt::fmt nlohmann_json::nlohmann_json)
