// The operations that atomics share with the reductions that work in the background.
#pragma once

#include "check/sim/decode/decoder.hpp"
#include "check/sim/update.hpp"

namespace smemkit::sim::isa {

// clang-format off
enum class UpdateKind : uint8_t {
  kAdd, kMin, kMax, kAnd, kOr, kXor, kIncrement, kDecrement, kExchange, kCompareAndSwap,
};
// clang-format on

UpdateKind accept_update_kind(Decoder& decoder);
// A float's kind is at most kMax.
Update update_of(UpdateKind kind, Type type);
// Accepts the kind and the type of an update that has one operand and at most 64 bits.
Update accept_reduction(Decoder& decoder);

}  // namespace smemkit::sim::isa
