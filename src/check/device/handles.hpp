// The objects of one type that a program holds by handle. No handle is given out twice, so one
// that is used after its object's end is always recognised.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <utility>

#include "check/analysis/host_site.hpp"

namespace smemkit::device {

using Handle = uintptr_t;

// The values between two handles are for the parts of an object, such as a graph's nodes.
inline constexpr Handle kHandleSpacing = 1 << 24;

inline Handle fresh_handle() {
  // Aligned like a pointer, and far from CUDA's special handles and from any mapped address.
  static std::atomic<Handle> next = Handle{1} << 56;
  return next += kHandleSpacing;
}

template <class T>
class Handles {
 public:
  Handle add(T object) { return live_.emplace(fresh_handle(), std::move(object)).first->first; }

  // Null if the handle is dead, or never was one.
  T* find(Handle handle) {
    const auto found = live_.find(handle);
    return found == live_.end() ? nullptr : &found->second;
  }

  void destroy(Handle handle, const analysis::HostSite& site) {
    if (live_.erase(handle) == 0) return;
    if (dead_.size() == kRememberedDeaths) dead_.erase(dead_.begin());
    dead_.emplace(handle, site);
  }

  template <class Predicate>
  void destroy_if(const analysis::HostSite& site, Predicate is_chosen) {
    for (auto next = live_.begin(); next != live_.end();)
      if (const auto& [handle, object] = *next++; is_chosen(object)) destroy(handle, site);
  }

  // Null unless the handle is among those that died last.
  const analysis::HostSite* destroyed_at(Handle handle) const {
    const auto found = dead_.find(handle);
    return found == dead_.end() ? nullptr : &found->second;
  }

  std::map<Handle, T>& live() { return live_; }

 private:
  static constexpr size_t kRememberedDeaths = 4096;

  std::map<Handle, T> live_;
  std::map<Handle, analysis::HostSite> dead_;
};

}  // namespace smemkit::device
