// The driver's descriptions of a launch, in the runtime's terms.
#pragma once

#include "check/api/driver/frame.hpp"

namespace smemkit::api {

// It points to the attributes of `config`, which the two libraries lay out alike.
inline cudaLaunchConfig_t config_of(const CUlaunchConfig& config) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  return {{config.gridDimX, config.gridDimY, config.gridDimZ},
          {config.blockDimX, config.blockDimY, config.blockDimZ},
          config.sharedMemBytes,
          config.hStream,
          reinterpret_cast<cudaLaunchAttribute*>(config.attrs),
          config.numAttrs};
}

}  // namespace smemkit::api
