// What can be proved about the low bits of each register, and so about the alignment of addresses.
#pragma once

#include <cstdint>
#include <vector>

#include "check/sim/program.hpp"

namespace smemkit::sim {

class KnownBits {
 public:
  // The low `count` bits are those of `value`.
  struct Fact {
    static constexpr uint32_t kMaxCount = 4;
    uint32_t count = 0;
    uint32_t value = 0;

    bool operator==(const Fact&) const = default;
  };

  // Registers are virtual. A fact holds wherever its register is read.
  KnownBits(const std::vector<Instruction>& code, uint32_t register_count, const Program& program);

  Fact of(const Operand& operand) const;

 private:
  Fact result_of(const Instruction& instruction) const;

  const Program& program_;
  std::vector<Fact> facts_;
  std::vector<bool> is_written_;
};

}  // namespace smemkit::sim
