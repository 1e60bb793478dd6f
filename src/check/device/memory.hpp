// The program's allocations. Pools hand out fresh memory each time, so that a use after free is
// always seen.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "check/analysis/host_site.hpp"
#include "check/device/handles.hpp"
#include "check/sim/global_memory.hpp"

namespace smemkit::device {

struct Device;

inline constexpr uint64_t kDeviceBytes = uint64_t{16} << 30;

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// "device memory", "pinned memory"
const char* describe(sim::Allocation::Kind kind);

// How the program came by an allocation.
struct Ownership {
  sim::Allocation* allocation;
  analysis::HostSite site;
  Handle context = 0;  // 0 for memory that outlives every context
  bool is_stream_ordered = false;
  bool is_from_graph = false;
  unsigned host_flags = 0;       // of pinned memory
  uint64_t registered_from = 0;  // the allocation itself may start a little before
  std::optional<analysis::HostSite> released_at = std::nullopt;  // its turn may not have come yet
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
  void note_from_graph(uint64_t address) { owned_.at(address).is_from_graph = true; }
  void take_from_context(uint64_t address) { owned_.at(address).context = 0; }
  void note_host_flags(uint64_t address, unsigned flags) { owned_.at(address).host_flags = flags; }
  // Notes that the program has asked to free one of owned().
  void release(uint64_t address, const analysis::HostSite& site) {
    owned_.at(address).released_at = site;
  }
  // Frees or unregisters one of owned(), at once.
  void free(sim::Allocation& allocation, const analysis::HostSite& site);
  // As the host does it: that waits for the device first, unless the memory is stream-ordered.
  void free_from_host(uint64_t address, const analysis::HostSite& site);
  void free_all(Handle context, const analysis::HostSite& site);
  // A framework's memory pool is off. Giving device memory back to the pool would not have waited
  // for the device, so from now on freeing it does not either, which would hide races.
  void stand_in_for_pool() { stands_in_for_pool_ = true; }
  bool stands_in_for_pool() const { return stands_in_for_pool_; }

  // The live allocation that holds this byte, or null.
  sim::Allocation* find_live(uint64_t address) const;
  // What the program has allocated or registered and not yet given back, by address.
  const std::map<uint64_t, Ownership>& owned() const { return owned_; }
  // Of the latest allocation to start there, if it is live or was freed of late; otherwise null.
  const Ownership* history_of(uint64_t address) const;

 private:
  Device& device_;
  sim::GlobalMemory global_;
  std::map<uint64_t, Ownership> owned_;
  std::deque<std::pair<uint64_t, Ownership>> freed_;  // newest first, with no `allocation`
  uint64_t device_bytes_ = 0;
  bool stands_in_for_pool_ = false;
};

}  // namespace smemkit::device
