// Instructions that a pass adds to a function's code.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "check/sim/instruction.hpp"

namespace smemkit::sim {

// Positions are those of the code as it is before `apply`.
class Insertions {
 public:
  explicit Insertions(std::vector<Instruction>& code) : code_(code) {}

  // These give the new instruction the guard and line of the one at `position`. A branch to that
  // position also runs what is put before it.
  Instruction& before(uint32_t position, Handler handler, std::vector<Operand> outputs,
                      const std::vector<Operand>& inputs);
  Instruction& after(uint32_t position, Handler handler, std::vector<Operand> outputs,
                     const std::vector<Operand>& inputs);

  void apply() &&;

 private:
  struct Neighbours {
    std::vector<Instruction> before, after;
  };

  std::vector<Instruction>& code_;
  std::map<uint32_t, Neighbours> neighbours_;
};

// A handler that copies each row of its input.
void run_register_copy(Warp& warp, const Instruction& instruction, LaneMask lanes);

}  // namespace smemkit::sim
