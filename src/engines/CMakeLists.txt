# Line tables make the PTX long, and it compresses well.
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>)

include(cpu.cmake)
include(cuda.cmake)
include(matmul/cuda.cmake)
