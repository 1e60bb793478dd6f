// Says why a call cannot use the memory that it was given.
#pragma once

#include <cstdint>
#include <string_view>

#include "check/device/failure.hpp"
#include "check/device/memory.hpp"

namespace smemkit::device {

// `role` is as in "the destination".
Misuse describe_overrun(const sim::Allocation& allocation, uint64_t offset, uint64_t bytes,
                        std::string_view role);

// For bytes that a copy or a fill cannot reach.
Misuse describe_unreachable(const Memory& memory, uint64_t address, uint64_t bytes,
                            std::string_view role);

// For an address that a function which frees either pinned or device memory cannot take.
Misuse describe_bad_free(const Memory& memory, uint64_t address);

}  // namespace smemkit::device
