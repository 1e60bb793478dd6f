// Call stacks. Lanes that came by the same chain of calls share one Frame.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "check/sim/program.hpp"

namespace smemkit::sim {

// The registers below a kernel's own, in which lanes from different places meet.
inline constexpr uint32_t kScratchRows = 8;

// A local address is an offset in the thread's stack. Its top bits number the array that it was
// derived from, from 1 along the chain of calls. Tag 0 stands for the whole stack, and the
// last tags for the thread's arrays from `alloca`, which lie below the kernel's frame.
inline constexpr uint32_t kLocalTagShift = 22;
inline constexpr uint32_t kDynamicTags = 64;
inline constexpr uint32_t kMaxLocalTag = 1022 - kDynamicTags;
inline constexpr uint32_t kMaxLocalBytes = 1U << (kLocalTagShift - 1);

constexpr uint32_t local_tag(uint32_t address) {
  return (address + kMaxLocalBytes) >> kLocalTagShift;
}
constexpr int32_t local_offset(uint32_t address) {
  return static_cast<int32_t>(address - (local_tag(address) << kLocalTagShift));
}

struct DynamicArray {
  Slot slot;
  uint32_t depth = 0;  // of the frame that made it
};

struct Frame {
  const Frame* caller = nullptr;
  const Function* function = nullptr;
  Site call = kNoSite;
  Site user_site = kNoSite;  // the innermost call that the user wrote
  uint32_t depth = 0;
  uint32_t first_register = kScratchRows;
  uint32_t first_local_byte = 0;
  uint32_t first_array = 0;   // how many local arrays its callers have
  uint32_t stack_bytes = 0;   // the least that a GPU needs for it and its callers
  bool is_recursive = false;  // some function is on the chain twice

  uint32_t register_end() const { return first_register + function->register_rows; }
  uint32_t local_end() const { return first_local_byte + function->local_bytes; }
  // The part of the stack that a tag stands for; empty if no function on the chain has that array.
  Slot local_array(uint32_t tag) const;
};

struct Position {
  const Frame* frame = nullptr;
  Site pc = kNoSite;

  bool operator==(const Position&) const = default;
};

class Frames {
 public:
  Frames(const Program& program, uint64_t stack_limit_bytes);

  const Frame& root() const { return root_; }
  uint32_t dynamic_bytes() const { return dynamic_bytes_; }  // the room for `alloca`
  const Frame& callee(Position call, const Function& function);

  // The site that reports name: code of the toolkit is told as the user's call to it.
  Site site(Position position) const;
  // Whether `later` comes after `earlier` in the code and can be reached from it.
  bool follows(Position later, Position earlier);
  // Whether a loop holds both; `later` follows `earlier`.
  bool share_loop(Position later, Position earlier);

 private:
  bool reaches(Site from, Site to);

  const Program& program_;
  uint32_t dynamic_bytes_;
  Frame root_;
  std::map<std::tuple<const Frame*, Site, const Function*>, Frame> callees_;
  std::map<std::pair<Site, Site>, bool> reaches_;
};

// Replaces both positions by the calls that lead to them from their innermost common frame.
void lift_to_common_frame(Position& a, Position& b);

// The order in which a warp runs its divergent lanes, so that they meet again.
bool precedes(Position a, Position b);

}  // namespace smemkit::sim
