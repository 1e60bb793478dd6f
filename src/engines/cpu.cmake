# The CPU backend.

find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(smemkit_cpu OBJECT
  ../backend/cpu_convert.cpp
  ../backend/cpu_threads.cpp
  average/cpu.cpp
  cascade/cascade.cpp
  cascade/cpu.cpp
  cascade/cpu_long_means.cpp
  cascade/cpu_means.cpp
  cascade/cpu_pass.cpp
  cascade/cpu_selection.cpp
  cascade/cpu_tiles.cpp
  cascade/schedule.cpp
  common/axes.cpp
  common/cpu_elementwise.cpp
  common/cpu_lines.cpp
  common/cpu_tiling.cpp
  fold/cpu.cpp
  fold/cpu_extremes.cpp
  fold/cpu_fold.cpp
  fold/problem.cpp
  map/cpu.cpp
  matmul/cpu.cpp
  matmul/cpu_blas.cpp
  matmul/cpu_tiny.cpp
  neighbourhood/stencil_cpu.cpp
  permute/cpu.cpp
  scan/cpu.cpp
  scan/cpu_staging.cpp
  scan/problem.cpp
  slide/cpu.cpp
  slide/laps.cpp
  spread/cpu.cpp
  spread/cpu_bits.cpp
  spread/cpu_taps.cpp)
target_include_directories(smemkit_cpu SYSTEM PRIVATE ${SMEMKIT_CBLAS_INCLUDE_DIR})
# Without contraction, every vector width rounds alike. Ignoring traps lets the compiler vectorise
# the selects in min, max and the half conversions, and ignoring errno the square roots; neither
# changes a result.
target_compile_options(smemkit_cpu PRIVATE -ffp-contract=off -fno-trapping-math -fno-math-errno)
target_link_libraries(smemkit_cpu PUBLIC smemkit_backend OpenMP::OpenMP_CXX BLAS::BLAS)
target_link_libraries(smemkit PRIVATE smemkit_cpu)
smemkit_compile_together(smemkit_cpu "backend/|map/|common/|matmul/|fold/cpu\\.|permute/")
smemkit_compile_together(smemkit_cpu "average/|slide/|neighbourhood/")
smemkit_compile_together(smemkit_cpu "cascade/|spread/")
