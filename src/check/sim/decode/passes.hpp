// What is done to a function's code after decoding, in this order. Registers are virtual, and
// branch targets are indices into `code`.
#pragma once

#include <vector>

#include "check/sim/decode/symbols.hpp"
#include "check/sim/program.hpp"

namespace smemkit::sim {

// Finds the function's local arrays, and makes the addresses of each carry its tag.
void tag_local_arrays(std::vector<Instruction>& code, const ptx::Body& body, Symbols& symbols,
                      const Program& program, Function& function);

// Makes undefined the results that show what the compiler has made of a never-written variable.
void mark_folded_registers(std::vector<Instruction>& code, const Program& program);

// Keeps a lane's undefined input from spoiling its own exclusive sum in CUB's scans.
void cancel_inputs_of_exclusive_sums(std::vector<Instruction>& code, const Program& program);

// Predicts which neighbouring shared accesses the assembler will issue as one, and sets their
// `issued_width`. They still run one by one.
void merge_shared_accesses(std::vector<Instruction>& code, uint32_t register_count,
                           const Program& program);

// Sets `sibling_bytes` of the loads and stores that copy one struct piece by piece.
void mark_sibling_accesses(std::vector<Instruction>& code);

// Gives each load that may have been made for more lanes than the source asks an echo, which tells
// the lanes that use its value.
void echo_speculated_loads(std::vector<Instruction>& code, uint32_t register_count);

// Puts a check before each use of a register that `wgmma` takes.
void follow_product_registers(std::vector<Instruction>& code, Program& program);

// Gives each barrier and call its `round_counters`.
void count_rounds_of_barriers(std::vector<Instruction>& code, Symbols& symbols);

// Tells each access to the shared space which variable its address derives from.
void tag_shared_accesses(std::vector<Instruction>& code, Symbols& symbols, const Program& program);

// Reorders the code so that every branch goes forward, but for one at the very end of each loop.
void order_blocks(std::vector<Instruction>& code);

// Sets `polls` of volatile reads, and clears `observes` of those that start an update.
void mark_polls(std::vector<Instruction>& code, uint32_t register_count);

// Sets `takes_lock` and `fence_after` of swaps.
void mark_locks(std::vector<Instruction>& code, uint32_t register_count);

// Clears `heeds_atomics` of a kernel's accesses that no atomic's result can lead to. It leaves a
// kernel with calls as it is.
void mark_accesses_blind_to_atomics(std::vector<Instruction>& code, uint32_t register_count);

// Packs the registers into as few rows as their lifetimes allow, which keeps a warp in the cache.
void allocate_registers(std::vector<Instruction>& code,
                        const std::vector<VirtualRegister>& registers, Function& function);

}  // namespace smemkit::sim
