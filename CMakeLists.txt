cmake_minimum_required(VERSION 3.22)

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Machine code for each generation, and PTX that newer GPUs compile when they load it.
  set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "GPU architectures to build for")
endif()

project(smemkit VERSION 0.1.0 DESCRIPTION "GPU shared-memory kernels and checker"
        LANGUAGES CXX CUDA)

option(SMEMKIT_BUILD_LIBRARY "Build the kernel library" ON)
option(SMEMKIT_BUILD_CHECKER "Build the checker" ON)
option(SMEMKIT_BUILD_TESTS "Build the tests and examples" OFF)
option(SMEMKIT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(SMEMKIT_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/CompilerSettings.cmake)

find_package(CUDAToolkit REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

if(SMEMKIT_BUILD_LIBRARY)
  add_subdirectory(src/backend)
  add_subdirectory(src/ops)
  add_subdirectory(src/io)
endif()
if(SMEMKIT_BUILD_CHECKER)
  add_subdirectory(src/check)
endif()
add_subdirectory(src/cli)

include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(SMEMKIT_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  if(SMEMKIT_BUILD_LIBRARY)
    add_subdirectory(tests/library)
    add_subdirectory(tests/cli)
    add_subdirectory(tests/package)
  endif()
  if(SMEMKIT_BUILD_CHECKER)
    add_subdirectory(tests/check)
    add_subdirectory(examples)
  endif()
endif()
if(SMEMKIT_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
