# The GPU backend of the memory-bound ops: planners that need no GPU, then kernels and dispatch.
add_library(smemkit_planners OBJECT
  common/staged_matrix.cpp
  fold/chunk_plan.cpp
  fold/plan.cpp
  permute/permute_plan.cpp
  permute/skewed_plan.cpp
  scan/plan.cpp)
target_link_libraries(smemkit_planners PUBLIC smemkit_backend)

add_library(smemkit_cuda OBJECT
  average/cuda.cpp
  average/lines.cu
  average/lines_plan.cpp
  average/pass.cpp
  cascade/builder.cpp
  cascade/cuda.cpp
  cascade/direct.cu
  cascade/encoding.cpp
  cascade/kernel.cu
  cascade/marching.cpp
  cascade/pillar.cu
  cascade/pillar_plan.cpp
  cascade/sketch.cpp
  cascade/strip.cu
  cascade/strip_plan.cpp
  cascade/tiling.cpp
  fold/cuda.cu
  map/elementwise.cu
  march/march.cpp
  march/march_planes.cu
  march/march_rows.cu
  march/stencil_cuda.cpp
  march/stencil_step.cpp
  neighbourhood/box_builder.cpp
  neighbourhood/box_cost.cpp
  neighbourhood/box_kernel.cu
  neighbourhood/box_sums.cpp
  neighbourhood/box_tiling.cpp
  neighbourhood/brick.cu
  neighbourhood/brick_job.cpp
  neighbourhood/brick_plan.cpp
  neighbourhood/brick_search.cpp
  neighbourhood/gpu_weights.cu
  neighbourhood/layout.cpp
  neighbourhood/merged_taps.cpp
  neighbourhood/plane.cu
  neighbourhood/runs.cu
  neighbourhood/runs_cost.cpp
  neighbourhood/runs_plan.cpp
  neighbourhood/volume.cu
  neighbourhood/weights.cpp
  permute/cuda.cpp
  permute/matrices.cu
  permute/permute.cu
  permute/skewed.cu
  scan/cuda.cu
  scan/join.cu
  scan/warp_lines.cpp
  slide/columns_plan.cpp
  slide/cost.cpp
  slide/cuda.cpp
  slide/job.cpp
  slide/launch.cu
  slide/layout.cpp
  slide/plan.cpp)
target_link_libraries(smemkit_cuda PUBLIC smemkit_backend)
# Line tables cost no speed, and let the checker and profilers name source lines.
target_compile_options(smemkit_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
target_link_libraries(smemkit PRIVATE smemkit_cuda smemkit_planners)
smemkit_compile_together(smemkit_planners "cpp$")
smemkit_compile_together(smemkit_cuda "cpp$" neighbourhood/brick_search.cpp) # Tests replace it.
smemkit_compile_together(smemkit_cuda "elementwise|permute[.]|skewed|runs[.]|join")
smemkit_compile_together(smemkit_cuda "box_kernel|plane[.]|volume")
smemkit_compile_together(smemkit_cuda "brick[.]|direct|gpu_weights|march_rows")
smemkit_compile_together(smemkit_cuda "cascade/|march_planes")
smemkit_compile_together(smemkit_cuda "fold/|scan/")
smemkit_compile_together(smemkit_cuda "average/|slide/")
