// clang 19 includes this header in all CUDA code, and CUDA 13 no longer has it.
