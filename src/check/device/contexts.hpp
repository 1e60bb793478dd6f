// Contexts. They share the device's memory and queues, and each owns what was made in it.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "check/device/handles.hpp"

namespace smemkit::device {

struct Context {
  unsigned flags = 0;
  bool is_active = false;
  uint32_t users = 0;  // of the primary context
};

class Contexts {
 public:
  // The calling thread's; the last is current. It outlives the thread's destructors.
  static std::vector<Handle>& stack() {
    thread_local auto* const handles = new std::vector<Handle>;
    return *handles;
  }
  // 0 if the thread has none.
  Handle current() const { return stack().empty() ? 0 : stack().back(); }

  Context& primary() { return *all.find(primary_handle); }
  bool is_active(Handle handle) {
    const Context* const context = all.find(handle);
    return context != nullptr && context->is_active;
  }

  // As the runtime does: a thread with no context of its own gets the primary one.
  void ensure_current() {
    is_initialized = true;
    if (current() == 0) stack().push_back(primary_handle);
    if (current() != primary_handle) return;
    primary().is_active = true;
    if (!std::exchange(is_held_by_runtime_, true)) ++primary().users;
  }

  bool is_initialized = false;  // by cuInit, or by the runtime
  Handles<Context> all;
  const Handle primary_handle = all.add({});

 private:
  bool is_held_by_runtime_ = false;
};

}  // namespace smemkit::device
