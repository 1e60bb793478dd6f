// Which kernels `--kernel` chooses.
#pragma once

#include <functional>
#include <string>

namespace smemkit::diag {

using KernelFilter = std::function<bool(const std::string& name)>;

// True for a name in which the ECMAScript expression is found. Throws std::invalid_argument.
KernelFilter make_kernel_filter(const std::string& pattern);

}  // namespace smemkit::diag
