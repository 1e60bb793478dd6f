#include "check/device/pointer_faults.hpp"

#include <fmt/core.h>

#include "check/analysis/narrator.hpp"
#include "check/sim/address_space.hpp"

namespace smemkit::device {
namespace {

void add_history(const Memory& memory, uint64_t start, Misuse& misuse) {
  const Ownership* const owner = memory.history_of(start);
  if (owner == nullptr) return;
  if (owner->released_at) misuse.related.push_back({*owner->released_at, "freed here"});
  misuse.related.push_back({owner->site, "allocated here"});
}

}  // namespace

Misuse describe_overrun(const sim::Allocation& allocation, uint64_t offset, uint64_t bytes,
                        std::string_view role) {
  const std::string owner =
      allocation.name.empty() ? "its allocation" : fmt::format("`{}`", allocation.name);
  return {fmt::format("{} does not fit in {}", role, owner),
          "check the sizes and offsets, which are in bytes",
          {fmt::format("it takes {} from byte {} of {}", analysis::counted(bytes, "byte"),
                       static_cast<int64_t>(offset), allocation.size)}};
}

Misuse describe_unreachable(const Memory& memory, uint64_t address, uint64_t bytes,
                            std::string_view role) {
  if (address == 0)
    return {fmt::format("{} is a null pointer", role), "check that it was allocated"};
  if (const sim::Allocation* const allocation = memory.global().find(address)) {
    if (allocation->is_reserved_range)
      return {
          fmt::format("{} reaches into a part of a reserved range that is not accessible", role),
          "check the size, or call cuMemMap and cuMemSetAccess for that part"};
    Misuse misuse = allocation->is_freed
                        ? Misuse{fmt::format("{} has been freed", role)}
                        : describe_overrun(*allocation, address - allocation->address, bytes, role);
    add_history(memory, allocation->address, misuse);
    return misuse;
  }
  if (address >= sim::kDeviceBase) return {fmt::format("{} lies in no allocation", role)};
  return {fmt::format("{} is ordinary host memory, where the call needs the device's", role),
          "check the order of the pointers and a copy's direction; on the host, the name of a "
          "`__device__` variable is not its address"};
}

Misuse describe_bad_free(const Memory& memory, uint64_t address) {
  using Kind = sim::Allocation::Kind;
  const sim::Allocation* const allocation = memory.find_live(address);
  const uint64_t start = allocation != nullptr ? allocation->address : address;
  const Ownership* const owner = memory.history_of(start);
  Misuse misuse;
  if (allocation != nullptr && allocation->is_reserved_range) {
    misuse = {"the memory was mapped, not allocated", "use cuMemUnmap"};
  } else if (owner == nullptr) {
    misuse = {"the pointer is not one that CUDA allocated",
              "memory from malloc or new goes to free or delete, and variables are not freed"};
  } else if (allocation == nullptr || owner->released_at) {
    misuse = {"the memory has already been freed",
              "give each allocation one owner, or set the pointer to null once it is freed"};
  } else if (allocation->kind == Kind::kRegistered) {
    misuse = {"the memory was registered, not allocated", "use cudaHostUnregister"};
  } else if (address != start) {
    misuse = {fmt::format("the pointer is {} into its allocation",
                          analysis::counted(address - start, "byte")),
              "free the pointer that the allocation returned"};
  } else {
    misuse = {fmt::format("the pointer is to {}", describe(allocation->kind)),
              allocation->kind == Kind::kPinned ? "use cudaFreeHost" : "use cudaFree"};
  }
  add_history(memory, start, misuse);
  return misuse;
}

}  // namespace smemkit::device
