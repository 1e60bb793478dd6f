# An outside project with a kernel of its own, built so that `smemkit check` can run it.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 90-virtual)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
project(device_user LANGUAGES CXX CUDA)

find_package(smemkit 0.1 REQUIRED)
add_executable(user main.cu)
target_link_libraries(user PRIVATE smemkit::smemkit)
