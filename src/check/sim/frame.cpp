#include "check/sim/frame.hpp"

#include <algorithm>

namespace smemkit::sim {

namespace {

// A function that calls another saves at least its return address.
constexpr uint32_t kReturnAddressBytes = 8;
constexpr uint64_t kMaxStackBytes = 512 * 1024;  // the GPU's limit

uint32_t aligned_for(const Function& function, uint32_t offset) {
  return (offset + function.local_alignment - 1) / function.local_alignment *
         function.local_alignment;
}

bool is_on_chain(const Function& function, const Frame* frame) {
  while (frame != nullptr && frame->function != &function) frame = frame->caller;
  return frame != nullptr;
}

}  // namespace

Slot Frame::local_array(uint32_t tag) const {
  if (tag == 0) return {0, local_end()};
  const Frame* owner = this;
  while (tag <= owner->first_array) owner = owner->caller;
  const size_t index = tag - 1 - owner->first_array;
  if (index >= owner->function->local_arrays.size()) return {};
  const Slot& array = owner->function->local_arrays[index];
  return {owner->first_local_byte + array.offset, array.size};
}

Frames::Frames(const Program& program, uint64_t stack_limit_bytes)
    : program_(program),
      dynamic_bytes_(program.has_dynamic_arrays ? std::min(stack_limit_bytes, kMaxStackBytes) : 0),
      root_{.function = &program.functions.front(),
            .first_local_byte = aligned_for(program.functions.front(), dynamic_bytes_),
            .stack_bytes = program.functions.front().stack_bytes} {}

const Frame& Frames::callee(Position call, const Function& function) {
  const auto [found, is_new] = callees_.try_emplace({call.frame, call.pc, &function});
  if (is_new) {
    const Frame& caller = *call.frame;
    found->second = {.caller = &caller,
                     .function = &function,
                     .call = call.pc,
                     .user_site = program_.code[call.pc].in_user_code ? call.pc : caller.user_site,
                     .depth = caller.depth + 1,
                     .first_register = caller.register_end(),
                     .first_local_byte = aligned_for(function, caller.local_end()),
                     .first_array = caller.first_array +
                                    static_cast<uint32_t>(caller.function->local_arrays.size()),
                     .stack_bytes = caller.stack_bytes + function.stack_bytes +
                                    (caller.is_recursive ? kReturnAddressBytes : 0),
                     .is_recursive = caller.is_recursive || is_on_chain(function, &caller)};
  }
  return found->second;
}

Site Frames::site(Position position) const {
  const bool is_own =
      program_.code[position.pc].in_user_code || position.frame->user_site == kNoSite;
  return is_own ? position.pc : position.frame->user_site;
}

bool Frames::reaches(Site from, Site to) {
  const auto [found, is_new] = reaches_.try_emplace({from, to});
  if (is_new) found->second = program_.reaches(from, to);
  return found->second;
}

bool Frames::follows(Position later, Position earlier) {
  lift_to_common_frame(later, earlier);
  return later.pc > earlier.pc && reaches(earlier.pc, later.pc);
}

bool Frames::share_loop(Position later, Position earlier) {
  lift_to_common_frame(later, earlier);
  return reaches(later.pc, earlier.pc);
}

void lift_to_common_frame(Position& a, Position& b) {
  while (a.frame != b.frame) {
    Position& deeper = a.frame->depth >= b.frame->depth ? a : b;
    deeper = {deeper.frame->caller, deeper.frame->call};
  }
}

bool precedes(Position a, Position b) {
  const bool is_shallower = a.frame->depth < b.frame->depth;
  lift_to_common_frame(a, b);
  return a.pc != b.pc ? a.pc < b.pc : is_shallower;
}

}  // namespace smemkit::sim
