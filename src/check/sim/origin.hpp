// Undefined bits, and where they came from.
#pragma once

#include <bit>
#include <cstdint>

#include "check/sim/instruction.hpp"

namespace smemkit::sim {

struct Origin {
  enum class Cause : uint8_t {
    kSharedMemory,
    kGlobalMemory,
    kLocalMemory,
    kRegister,
    kFoldedRegister,  // the NaN that the compiler makes of arithmetic on one
    kAbsentLane,
    kStore,  // a kernel left it in global memory
  };

  uint64_t address = 0;  // a shared offset, a global address, the absent lane or a StoreId
  // The read. A register or local has none until it is first loaded, stored or computed with.
  Site site = kNoSite;
  uint16_t thread = 0;
  Cause cause = Cause::kSharedMemory;
  bool is_padding : 1 = false;   // it looks like a struct's padding
  bool is_computed : 1 = false;  // it has been more than copied, and so is no padding

  bool is_per_thread() const { return cause == Cause::kRegister || cause == Cause::kLocalMemory; }

  // Only the first read counts.
  Origin read_at(Site reader_site, uint32_t reader_thread) const {
    Origin read = *this;
    if (site != kNoSite) return read;
    read.site = reader_site;
    read.thread = reader_thread;
    return read;
  }
  Origin computed() const {
    Origin result = *this;
    result.is_padding = false;
    result.is_computed = true;
    return result;
  }
};

// One word's.
struct Undefined {
  uint32_t bits = 0;
  Origin origin;
};

// A value, of which some bits may be anything.
struct Partial {
  uint64_t value = 0;
  uint64_t undefined = 0;

  uint64_t least() const { return value & ~undefined; }
  uint64_t most() const { return value | undefined; }
};

// All ones in each byte whose bit is set in the low four of `bytes`.
constexpr uint32_t bits_of_bytes(uint32_t bytes) {
  return ((bytes & 0xF) * 0x0020'4081 & 0x0101'0101) * 0xFF;
}

// `bits` is not zero.
constexpr uint32_t first_byte(uint32_t bits) { return std::countr_zero(bits) / 8; }

}  // namespace smemkit::sim
