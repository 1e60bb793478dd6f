#include "check/api/per_thread.hpp"

#include "check/api/runtime/launch.hpp"

SMEMKIT_PER_THREAD(__cudaLaunchKernel, ptsz)
#include "per_thread_functions.inc"
