// wgmma. Each warp takes its 16 rows at once, as `mma` products of fragments that it gathers from
// shared memory. It is the race analysis that holds the reads in flight until their wait.
#include <algorithm>
#include <cstring>
#include <utility>

#include "check/sim/bulk_transfer.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/matrix_product.hpp"
#include "check/sim/isa/operand_checks.hpp"
#include "check/sim/isa/product_registers.hpp"
#include "check/sim/isa/register_limit.hpp"
#include "check/sim/undefined_memory.hpp"

namespace smemkit::sim::isa {
namespace {

constexpr uint32_t kRowsPerWarp = 16;
constexpr uint32_t kDepthBits = 256;  // of a row of A, as it is stored
constexpr uint32_t kStripColumns = 32;

// Some rows of A, or columns of B, in shared memory.
struct SharedOperand {
  Fragment fragment;
  uint32_t first;  // of B's columns; A's rows follow from the warp
  bool is_k_major;
};

// PTX ISA, "Matrix Descriptor Format" and "Canonical Layouts".
class Layout {
 public:
  Layout(const Warp& warp, const Instruction& instruction, LaneMask lanes)
      : operand_(
            *std::any_cast<SharedOperand>(&warp.executor().program().details[instruction.target])),
        first_(operand_.fragment.role == MatrixRole::kA
                   ? warp.index() % kWarpgroupWarps * kRowsPerWarp
                   : operand_.first),
        element_bytes_(operand_.fragment.element_bytes()) {
    const uint64_t descriptor = warp.value(instruction.input(0), first_lane(lanes));
    const auto field = [&](uint32_t shift) -> uint32_t {
      return (descriptor >> shift & 0x3FFF) << 4;
    };
    constexpr uint32_t kSpans[] = {16, 128, 64, 32};
    start_ = field(0);
    leading_ = field(16);
    stride_ = field(32);
    span_ = kSpans[descriptor >> 62];
    pattern_start_ = (descriptor >> 49 & 7) << 7;
  }

  const SharedOperand& operand() const { return operand_; }

  // `index` is the row of A or the column of B.
  uint32_t offset(uint32_t index, uint32_t k) const {
    index += first_;
    const uint32_t line = operand_.is_k_major ? index : k;
    const uint32_t byte = (operand_.is_k_major ? k : index) * element_bytes_;
    const bool is_exchanged = !operand_.is_k_major && span_ == 16;
    const uint32_t plain = start_ + line % 8 * span_ + byte % span_ +
                           line / 8 * (is_exchanged ? leading_ : stride_) +
                           byte / span_ * (is_exchanged ? stride_ : leading_);
    return swizzled(plain - pattern_start_, span_) + pattern_start_;
  }

 private:
  const SharedOperand& operand_;
  uint32_t first_, element_bytes_;
  uint32_t start_, leading_, stride_, span_, pattern_start_;
};

// The warps run apart, so the first to give its n-th descriptor leaves it for the others.
void require_common_descriptor(const Culprits& who, const Operand& descriptor) {
  const Warp& warp = who.warp;
  const auto shown = [](uint64_t word) -> int64_t { return (word & 0x3FFF) << 4; };
  const uint64_t bits = warp.value(descriptor, first_lane(who.lanes));
  for (const uint32_t lane : Each(who.lanes))
    if (const uint64_t own = warp.value(descriptor, lane); own != bits)
      report(
          {{warp, who.site, lane_bit(lane)}, Rule::kDescriptorsAgree, {shown(own), shown(bits)}});
  const uint64_t number = warp.block().warpgroup_member(warp.index()).descriptors++;
  auto& open =
      warp.block().warpgroup_member(warp.index() - warp.index() % kWarpgroupWarps).open_descriptors;
  OpenDescriptor& first = open.try_emplace(number, OpenDescriptor{bits, who.site}).first->second;
  if (first.bits != bits)
    report({who, Rule::kDescriptorsAgree, {shown(bits), shown(first.bits)}, first.site});
  if (++first.warps == kWarpgroupWarps) open.erase(number);
}

// Tells the observers of the whole operand, and of the first chunk of it that is out of bounds.
void announce_operand(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  warp.require_defined(instruction, instruction.input(0), lanes, UndefinedUse::Use::kAddress);
  const Layout layout(warp, instruction, lanes);
  const Fragment& fragment = layout.operand().fragment;
  const uint32_t run = kChunkBytes / fragment.element_bytes(), depth = fragment.depth();
  const bool is_k_major = layout.operand().is_k_major;
  const Culprits who = warp.culprits(instruction, lanes);
  require_common_descriptor(who, instruction.input(0));
  std::vector<uint32_t> chunks;
  bool fits = true;
  for (uint32_t index = 0; index < fragment.rows * fragment.columns / depth;
       index += is_k_major ? 1 : run) {
    for (uint32_t k = 0; k < depth && fits; k += is_k_major ? run : 1) {
      const uint32_t offset = layout.offset(index, k);
      fits = offset < warp.executor().shared_layout().size() &&
             warp.executor().shared_layout().allows(offset, kChunkBytes);
      if (fits) {
        chunks.push_back(offset);
      } else {
        warp.executor().notify(&Observer::on_bad_access,
                               BadAccess{who, BadAccess::Problem::kOutOfBounds, Space::kShared,
                                         AccessKind::kLoad, kChunkBytes, offset});
      }
    }
  }
  warp.executor().notify(
      &Observer::on_engine_access,
      EngineAccess{who, Engine::kWgmma, AccessKind::kLoad, warp.block(), chunks});
}

void gather_fragment(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Layout layout(warp, instruction, lanes);
  const Fragment& fragment = layout.operand().fragment;
  const SharedMemory& memory = warp.block().shared();
  const uint32_t size = warp.executor().shared_layout().size();
  const uint32_t piece_bytes = layout.operand().is_k_major ? 4 : 2;
  const bool is_a = fragment.role == MatrixRole::kA;
  for (uint32_t word = 0; word < instruction.output_count; ++word) {
    const Operand& output = instruction.output(word);
    warp.define(output, lanes);
    const auto [row, column] = fragment.place(0, 4 * word / fragment.element_bytes());
    for (const uint32_t lane : Each(lanes)) {
      const uint32_t index = (is_a ? row : column) + lane / 4;
      const uint32_t k = (is_a ? column : row) + lane % 4 * fragment.run_length();
      uint32_t value = 0;
      Undefined undefined;
      for (uint32_t piece = 0; piece < 4 / piece_bytes; ++piece) {
        const uint32_t offset = layout.offset(index, k + piece);
        if (offset >= size) continue;
        const auto read = [&](const std::vector<std::byte>& bytes) {
          uint32_t bits = 0;
          std::memcpy(&bits, &bytes[offset], sizeof bits);
          return (bits & low_bits(8 * piece_bytes)) << 16 * piece;
        };
        value |= read(memory.data);
        if (const uint32_t bits = read(memory.undefined_bits))
          undefined = {undefined.bits | bits,
                       origin_in_shared(warp.culprits(instruction, lane_bit(lane)), memory,
                                        offset + std::countr_zero(bits >> 16 * piece) / 8)};
      }
      warp.row(output)[lane] = value;
      if (undefined.bits != 0) warp.set_undefined(output, lane, undefined);
    }
  }
}

void flip_signs(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const uint32_t lane : Each(lanes))
    warp.row(instruction.output())[lane] =
        warp.row(instruction.input(0))[lane] ^ instruction.target;
}

void commit_group(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  ++warp.block().polled().wgmma_groups[warp.index()];
  warp.block().note_signal();
  warp.executor().notify(&Observer::on_engine_commit, warp.culprits(instruction, lanes),
                         Engine::kWgmma);
}

// A group is the whole warpgroup's work, so kernels let one thread's wait speak for all four warps.
void test_groups(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& groups = warp.block().polled().wgmma_groups;
  const uint32_t first = warp.index() - warp.index() % kWarpgroupWarps;
  const bool are_done = std::all_of(
      &groups[first], &groups[first] + kWarpgroupWarps,
      [&](uint64_t committed) { return committed + instruction.target >= groups[warp.index()]; });
  fill(warp.row(instruction.output()), are_done ? ~0U : 0, lanes);
  const Culprits who = warp.culprits(instruction, lanes);
  if (are_done) {
    uint32_t& awaited = warp.block().warpgroup_member(warp.index()).awaited_groups;
    awaited = std::max<int64_t>(awaited, int64_t{groups[warp.index()]} - instruction.target);
    warp.executor().notify(&Observer::on_engine_wait,
                           EngineWait{who, Engine::kWgmma, instruction.target});
  } else {
    warp.note_failed_wait({.kind = Awaited::Kind::kWarpgroup, .site = who.site});
  }
}

void emit_on_operand(Decoder& decoder, Handler handler, const std::vector<Operand>& outputs,
                     const Operand& descriptor, SharedOperand operand) {
  operand.fragment = operand.fragment.in_whole_bytes();
  std::vector<std::any>& details = decoder.program().details;
  emit_for_whole_warp(decoder, handler, outputs, {descriptor}).target = details.size();
  details.emplace_back(operand);
}

std::vector<Operand> emit_gather(Decoder& decoder, const Operand& descriptor,
                                 const SharedOperand& operand) {
  std::vector<Operand> words(operand.fragment.words());
  for (Operand& word : words) word = decoder.temporary();
  emit_on_operand(decoder, gather_fragment, words, descriptor, operand);
  return words;
}

void emit_negation(Decoder& decoder, std::vector<Operand>& words, uint32_t element_bits) {
  const uint32_t signs = ~0U / low_bits(element_bits) << (element_bits - 1);
  for (Operand& word : words) {
    const Operand plain = std::exchange(word, decoder.temporary());
    decoder.emit(flip_signs, {word}, {plain}).target = signs;
  }
}

// One warp's share of the product.
MatrixProduct accept_product(Decoder& decoder) {
  const MatrixShape shape = accept_matrix_shape(decoder);
  const bool is_sparse = decoder.accept("sp");
  const Element d{decoder.type({Type::kF16, Type::kF32, Type::kS32})};
  const Element a = accept_element(decoder), b = accept_element(decoder);
  const MatrixShape of_warp{kRowsPerWarp, shape.n, shape.k};
  const MatrixShape stored{kRowsPerWarp, shape.n, is_sparse ? shape.k / 2 : shape.k};
  Decoder::require(shape.m == kWarpgroupWarps * kRowsPerWarp && shape.n % 8 == 0 &&
                   stored.k * a.bits == kDepthBits && b.bits == a.bits && a.bits <= 32);
  const Fragment accumulator(MatrixRole::kAccumulator, d, of_warp);
  MatrixProduct product{
      .a = Fragment(MatrixRole::kA, a, stored),
      .b = Fragment(MatrixRole::kB, b, of_warp),
      .c = accumulator,
      .d = accumulator,
      .terms = stored.k,
      .saturates = decoder.accept("satfinite"),
      .counts_differences = a.bits == 1 && accept_bit_operation(decoder),
      .summation = ptx::is_narrow_pair(a.type) ? Summation::kCoarse : Summation::kFine};
  if (is_sparse) product.sparsity = sparsity_of(product.a, decoder.integer(4), false);
  return product;
}

// Operands: D, A and B; for a sparse A, its metadata and their selector; whether to add D, the
// signs of A and B, and whether each is transposed.
void define_product(Decoder& decoder) {
  const MatrixProduct whole = accept_product(decoder);
  const size_t options = whole.sparsity ? 5 : 3;
  const bool is_a_shared = decoder.operand(1).kind != ptx::Operand::Kind::kVector;
  const bool may_transpose = whole.a.element_bits == 16;
  const bool is_a_k_major = !may_transpose || !is_a_shared || decoder.integer(options + 3) == 0;
  const bool is_b_k_major = !may_transpose || decoder.integer(options + (is_a_shared ? 4 : 3)) == 0;

  std::vector<Operand> sums, a_words;
  for (const ptx::Operand& sum : decoder.members(0))
    sums.push_back(decoder.output(sum, Type::kB32));
  Decoder::require(sums.size() == whole.d.words());
  if (!is_a_shared) {
    a_words = fragment_words(decoder, 1, whole.a, false);
    a_words.resize(whole.a.words());
  }
  emit_product_start(decoder, sums, a_words);
  if (is_a_shared) {
    const SharedOperand operand{whole.a, 0, is_a_k_major};
    emit_on_operand(decoder, announce_operand, {}, decoder.input(1, Type::kB64), operand);
    a_words = emit_gather(decoder, decoder.input(1, Type::kB64), operand);
  }
  if (ptx::is_float(whole.a.type) && decoder.integer(options + 1) != decoder.integer(options + 2))
    emit_negation(decoder, a_words, whole.a.element_bits);
  const Operand b_descriptor = decoder.input(2, Type::kB64);
  const Operand adds = decoder.input(options, Type::kPred);
  emit_on_operand(decoder, announce_operand, {}, b_descriptor, {whole.b, 0, is_b_k_major});

  const uint32_t strip = std::min(kStripColumns, kMaxMatrixElements / whole.b.rows);
  auto sum = sums.begin();
  for (uint32_t first = 0; first < whole.d.columns; first += strip) {
    MatrixProduct part = whole;
    part.b.columns = part.c.columns = part.d.columns = std::min(strip, whole.d.columns - first);
    std::vector<Operand> inputs = emit_gather(decoder, b_descriptor, {part.b, first, is_b_k_major});
    inputs.insert(inputs.begin(), a_words.begin(), a_words.end());
    std::vector<Operand> outputs(part.d.words());
    for (Operand& output : outputs) {
      output = *sum++;
      inputs.push_back(decoder.temporary());
      emit_select(decoder, inputs.back(), {output, decoder.constant(0), adds});
    }
    if (whole.sparsity) inputs.push_back(decoder.input(3, Type::kB32));
    emit_matrix_product(decoder, part, outputs, inputs);
  }
  decoder.program().uses_async_proxy = decoder.program().has_fine_ordering = true;
}

void define_wgmma(Decoder& decoder) {
  decoder.expect({"sync", "aligned"});
  if (decoder.accept("mma_async")) return define_product(decoder);
  if (decoder.accept("commit_group")) {
    emit_for_whole_warp(decoder, commit_group, {}, {});
  } else if (decoder.accept("wait_group")) {
    const Operand are_done = decoder.temporary();
    const uint32_t left_pending = decoder.integer(0);
    Instruction& test = emit_for_whole_warp(decoder, test_groups, {are_done}, {});
    test.target = left_pending;
    test.dataflow = Dataflow::kMix;
    decoder.emit_retry(are_done);
  } else {
    decoder.expect({"fence"});
    emit_for_whole_warp(decoder, run_product_fence, {}, {});
  }
}

constexpr InstructionDef kInstructions[] = {{"wgmma", define_wgmma},
                                            {"setmaxnreg", define_setmaxnreg}};

}  // namespace

Family warpgroup_instructions() { return kInstructions; }

}  // namespace smemkit::sim::isa
