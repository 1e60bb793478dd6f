// Kernel launches: whether the GPU would accept one, and running it under the analyses.
#pragma once

#include "check/analysis/streams/position.hpp"
#include "check/device/commands.hpp"

namespace smemkit::device {

struct Device;

// Copies the arguments, of which there is a pointer to each.
Launch make_launch(Device& device, const Kernel& kernel, const LaunchShape& shape,
                   void* const* arguments);

// Fails, with a finding, if the GPU would refuse it.
void validate(Device& device, const Launch& launch);

void execute(Device& device, const Launch& launch, const analysis::Position& position);

}  // namespace smemkit::device
