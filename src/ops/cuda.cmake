# The GPU backend of the memory-bound ops: planners that need no GPU, then kernels and dispatch.
add_library(smemkit_planners OBJECT
  common/staged_matrix.cpp
  reduce/plan.cpp
  scan/plan.cpp
  transpose/permute_plan.cpp)
target_link_libraries(smemkit_planners PUBLIC smemkit_backend)

add_library(smemkit_cuda OBJECT
  add/cuda.cpp
  common/elementwise.cu
  filter/box_builder.cpp
  filter/box_cost.cpp
  filter/box_kernel.cu
  filter/box_tiling.cpp
  filter/layout.cpp
  filter/plane.cu
  filter/runs.cu
  filter/runs_plan.cpp
  filter/volume.cu
  moving_average/columns.cu
  moving_average/columns_plan.cpp
  moving_average/cuda.cpp
  moving_average/laps.cu
  moving_average/lines.cu
  moving_average/lines_plan.cpp
  reduce/cuda.cu
  scan/cuda.cu
  stencil/cuda.cpp
  stencil/direct.cu
  stencil/gpu_weights.cu
  stencil/march.cpp
  stencil/march_planes.cu
  stencil/march_rows.cu
  transpose/cuda.cpp
  transpose/matrices.cu
  transpose/permute.cu)
target_link_libraries(smemkit_cuda PUBLIC smemkit_backend)
# Line tables cost no speed, and let the checker and profilers name source lines.
target_compile_options(smemkit_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
target_link_libraries(smemkit PRIVATE smemkit_cuda smemkit_planners)
smemkit_compile_together(smemkit_planners "common/|transpose/")
smemkit_compile_together(smemkit_cuda "cpp$")
smemkit_compile_together(smemkit_cuda "elementwise|reduce/|scan/|permute")
smemkit_compile_together(smemkit_cuda "filter/" filter/runs.cu)
smemkit_compile_together(smemkit_cuda "moving_average/")
smemkit_compile_together(smemkit_cuda "direct|gpu_weights|march_rows")
