// Turns a kernel's syntax into a Program.
#pragma once

#include "check/sim/module.hpp"
#include "check/sim/program.hpp"

namespace smemkit::sim {

// What cannot be decoded becomes an instruction that stops the launch if it is reached.
// Throws ptx::SyntaxError.
Program build_program(Module& module, const ptx::Function& kernel);

}  // namespace smemkit::sim
