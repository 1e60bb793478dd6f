# An outside project in plain C++.
cmake_minimum_required(VERSION 3.22)
project(host_user LANGUAGES CXX)

find_package(smemkit 0.1 REQUIRED)
add_executable(user main.cpp)
target_link_libraries(user PRIVATE smemkit::smemkit)
