// What ptxas has recorded about each kernel in its machine code.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace smemkit::device {

// Both are per thread, and 0 if unknown.
struct KernelResources {
  uint32_t registers = 0;
  uint32_t stack_bytes = 0;  // without recursive calls
};

using ResourceTable = std::map<std::string, KernelResources>;  // by mangled name

// Leaves out whatever cannot be read.
ResourceTable read_resources(std::string cubin);

}  // namespace smemkit::device
