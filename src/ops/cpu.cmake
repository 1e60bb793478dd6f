# The CPU backend.

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(BLAS REQUIRED)
find_path(SMEMKIT_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)

add_library(smemkit_cpu OBJECT
  ../backend/cpu_convert.cpp
  ../backend/cpu_threads.cpp
  add/cpu.cpp
  common/cpu_elementwise.cpp
  common/cpu_lines.cpp
  common/cpu_tiling.cpp
  matmul/cpu.cpp
  matmul/cpu_blas.cpp
  matmul/cpu_tiny.cpp
  moving_average/cpu.cpp
  moving_average/cpu_pass.cpp
  moving_average/cpu_sums.cpp
  reduce/cpu.cpp
  reduce/cpu_fold.cpp
  scan/cpu.cpp
  stencil/cpu.cpp
  transpose/cpu.cpp)
target_include_directories(smemkit_cpu SYSTEM PRIVATE ${SMEMKIT_CBLAS_INCLUDE_DIR})
# Without contraction, every vector width rounds alike. Ignoring traps lets the compiler vectorise
# the selects in min, max and the half conversions; it changes no result.
target_compile_options(smemkit_cpu PRIVATE -ffp-contract=off -fno-trapping-math)
target_link_libraries(smemkit_cpu PUBLIC smemkit_backend OpenMP::OpenMP_CXX BLAS::BLAS)
target_link_libraries(smemkit PRIVATE smemkit_cpu)
smemkit_compile_together(smemkit_cpu "backend/|add/|common/|matmul/|reduce/cpu\\.|transpose/")
smemkit_compile_together(smemkit_cpu "moving_average/|reduce/|stencil/")
