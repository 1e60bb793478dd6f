// Kernel launches.
#include "check/api/driver/launch.hpp"

#include "check/api/runtime/launch.hpp"

using namespace smemkit::api;

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** extra) {
  return drive(Needs::kInit, [&](Device& gpu) {
    const cudaLaunchConfig_t same = config_of(out(config));
    std::vector<void*> unpacked = unpack_arguments(gpu, function, arguments, extra);
    return cudaLaunchKernelExC(&same, function, unpacked.empty() ? arguments : unpacked.data());
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  const CUlaunchConfig config{grid_x,  grid_y,  grid_z,       block_x,
                              block_y, block_z, shared_bytes, stream};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void** arguments) {
  return relay(cudaLaunchCooperativeKernel, function, {grid_x, grid_y, grid_z},
               {block_x, block_y, block_z}, arguments, shared_bytes, stream);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return relay(cudaLaunchHostFunc, stream, function, data);
}
