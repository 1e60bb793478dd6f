// Virtual memory: ranges of addresses that the program reserves, and the memory that it maps there.
#pragma once

#include <cstdint>
#include <map>
#include <ranges>

#include "check/device/handles.hpp"
#include "check/sim/global_memory.hpp"

namespace smemkit::device {

struct Device;

// A reserved range is one allocation, with holes where nothing is accessible. While memory is
// accessible its contents lie in that allocation, so it cannot be so in two places at once.
class VirtualMemory {
 public:
  static constexpr uint64_t kPageBytes = 2 << 20;

  struct Physical {
    sim::Allocation* contents;  // while it is not accessible
    uint32_t references = 1;    // the program's, apart from mappings
    uint32_t mappings = 0;
    bool is_accessible = false;
  };
  struct Mapping {
    uint64_t bytes;
    Handle memory;
    bool is_accessible = false;
  };

  explicit VirtualMemory(Device& device) : device_(device) {}

  uint64_t reserve(uint64_t bytes);
  void free_range(uint64_t address, uint64_t bytes);

  Handle create(uint64_t bytes, const analysis::HostSite& site);
  void release(Handle handle, const analysis::HostSite& site);

  void map(uint64_t address, uint64_t bytes, Handle handle);
  void set_access(uint64_t address, uint64_t bytes, bool is_accessible);
  void unmap(uint64_t address, uint64_t bytes, const analysis::HostSite& site);

  // Fails unless the program holds the handle.
  Physical& memory(Handle handle);
  // The one that holds this byte, or null.
  const Mapping* mapping_at(uint64_t address) const;

  Handles<Physical> memories;

 private:
  using Mappings = std::map<uint64_t, Mapping>;
  using SomeMappings = std::ranges::subrange<Mappings::iterator>;

  // Fails unless the bytes lie in one reserved range.
  sim::Allocation& range_of(uint64_t address, uint64_t bytes);
  // Fails if the bytes cut through one.
  SomeMappings whole_mappings(uint64_t address, uint64_t bytes);
  void change_access(uint64_t address, Mapping& mapping, bool is_accessible);
  void update_holes(sim::Allocation& range);
  void free_if_unused(Handle handle, const analysis::HostSite& site);

  Device& device_;
  std::map<uint64_t, uint64_t> reserved_bytes_;  // by address
  Mappings mappings_;                            // by address
};

}  // namespace smemkit::device
