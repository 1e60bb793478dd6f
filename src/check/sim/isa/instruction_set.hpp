// The table of opcodes. Each family of instructions has a file that defines its rows.
#pragma once

#include <span>
#include <string_view>

#include "check/sim/decode/decoder.hpp"

namespace smemkit::sim::isa {

using Definition = void (*)(Decoder&);

struct InstructionDef {
  std::string_view opcode;
  Definition define;
};
using Family = std::span<const InstructionDef>;

Family integer_instructions();
Family packed_integer_instructions();
Family bit_instructions();
Family float_instructions();  // these take precedence when the type is a floating-point one
Family comparison_instructions();
Family conversion_instructions();
Family move_instructions();
Family memory_instructions();
Family atomic_instructions();
Family control_instructions();
Family warp_instructions();
Family matrix_memory_instructions();
Family matrix_instructions();
Family mbarrier_instructions();
Family shared_address_instructions();
Family warpgroup_instructions();
Family tensor_map_instructions();
Family launch_control_instructions();
Family stack_instructions();

// Forms of `cp`, `st`, `red`, `fence` and `barrier`, once the modifiers that tell them apart are
// accepted.
void define_bulk_copy(Decoder& decoder);
void define_copy_arrival(Decoder& decoder);
void define_remote_store(Decoder& decoder);
void define_remote_reduction(Decoder& decoder);
void define_tensor_map_fence(Decoder& decoder);
void define_cluster_barrier(Decoder& decoder);

// For an unknown opcode, a definition that refuses.
Definition find_definition(std::string_view opcode, bool has_float_type);

// Steps that several families emit.
void emit_copy(Decoder& decoder, const Operand& to, const Operand& from, Type type);
// From the low bits of `from` that `type` covers; the sign of `type` decides the rest.
void emit_extend(Decoder& decoder, const Operand& to, const Operand& from, Type type);
// `pieces` are 8, 16, 32 or 64 bits each, the least significant first; `words` are single rows.
void emit_pack(Decoder& decoder, std::span<const Operand> words, std::span<const Operand> pieces,
               Type piece_type);
void emit_unpack(Decoder& decoder, std::span<const Operand> pieces, std::span<const Operand> words,
                 Type piece_type);
// The inputs are the value if true, the value if false, and the predicate.
void emit_select(Decoder& decoder, const Operand& result, const std::vector<Operand>& inputs);
Instruction& emit_warp_sync(Decoder& decoder, const Operand& mask);
// `mode` says what kind of access it is; `words` are loaded or stored.
Instruction& emit_access(Decoder& decoder, MemoryMode mode, const Operand& address,
                         const std::vector<Operand>& words);
Operand negate(Decoder& decoder, const Operand& predicate);
Operand equals(Decoder& decoder, const Operand& value, uint32_t constant);
Operand local_address(Decoder& decoder, uint64_t offset_in_frame);
// The generic address of a kernel's parameter, from one that may have been cut to 32 bits.
Operand argument_address(Decoder& decoder, const Operand& address);
Operand read_special_register(Decoder& decoder, const ptx::Operand& name);
std::optional<Scope> accept_scope(Decoder& decoder);
// Accepts an access's ordering and scope, and notes in the program what they imply.
void accept_ordering(Decoder& decoder, MemoryMode& mode);
// The same for a polled barrier, whose arrival releases and whose wait acquires unless relaxed.
MemoryMode accept_barrier_ordering(Decoder& decoder, Scope default_scope);
// Null if the runtime has no function of that name.
Handler builtin_function(std::string_view name, const Call& call);

}  // namespace smemkit::sim::isa
