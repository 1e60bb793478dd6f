// The program's allocations. Pools hand out fresh memory each time, so that a use after free is
// always seen.
#pragma once

#include <cstdint>
#include <map>

#include "check/analysis/host_site.hpp"
#include "check/sim/global_memory.hpp"

namespace smemkit::device {

struct Device;

inline constexpr uint64_t kDeviceBytes = uint64_t{16} << 30;

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// How the program came by an allocation.
struct Ownership {
  sim::Allocation* allocation;
  analysis::HostSite site;
  bool is_stream_ordered = false;
};

class Memory {
 public:
  explicit Memory(Device& device) : device_(device) {}

  sim::GlobalMemory& global() { return global_; }
  const sim::GlobalMemory& global() const { return global_; }
  uint64_t free_device_bytes() const { return kDeviceBytes - device_bytes_; }

  sim::Allocation& allocate(sim::Allocation::Kind kind, uint64_t bytes,
                            const analysis::HostSite& site, bool is_stream_ordered = false);
  void register_host(void* begin, uint64_t bytes, const analysis::HostSite& site);
  // Frees or unregisters one of owned(), at once.
  void free(sim::Allocation& allocation, const analysis::HostSite& site);
  // As the host does it: that waits for the device first, unless the memory is stream-ordered.
  void free_from_host(uint64_t address, const analysis::HostSite& site);
  void free_all_on_device();

  // The live allocation that holds this byte, or null.
  sim::Allocation* find_live(uint64_t address) const;
  // What the program has allocated or registered and not yet given back, by address.
  const std::map<uint64_t, Ownership>& owned() const { return owned_; }

 private:
  Device& device_;
  sim::GlobalMemory global_;
  std::map<uint64_t, Ownership> owned_;
  uint64_t device_bytes_ = 0;
};

}  // namespace smemkit::device
