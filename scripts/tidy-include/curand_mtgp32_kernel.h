// clang includes this header in all CUDA code, and a toolkit without cuRAND lacks it.
