# An outside project with an ordinary CUDA program, which it has CTest check.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 90)
project(checked_user LANGUAGES CUDA)
add_executable(user ../../../examples/transpose_race.cu)

enable_testing()
find_package(smemkit 0.1 REQUIRED)
smemkit_add_check(user OPTIONS --format short)
smemkit_add_check(user NAME cured OPTIONS --max-conflicts 992 --sarif "a report.sarif" ARGS cured)
