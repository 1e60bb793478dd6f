// Shuffles, votes and reductions. A handler is given exactly the lanes that have met.
#include <algorithm>

#include "check/sim/executor.hpp"
#include "check/sim/isa/float_arithmetic.hpp"
#include "check/sim/isa/instruction_set.hpp"
#include "check/sim/isa/lanewise.hpp"

namespace smemkit::sim::isa {
namespace {

enum Shuffle : uint8_t { kUp, kDown, kButterfly, kIndexed };

[[gnu::noinline]] void shuffle_undefined(Warp& warp, const Instruction& instruction, LaneMask lanes,
                                         const Row& sources) {
  std::array<Undefined, kWarpSize> values, ranges;
  for (const uint32_t lane : Each(lanes)) {
    const uint32_t source = sources[lane];
    const Undefined offset = warp.undefined(instruction.input(1), lane);
    if (offset.bits != 0) {
      values[lane] = ranges[lane] = {~0U, warp.computed(offset.origin, instruction, lane)};
    } else if (has_lane(lanes, source)) {
      values[lane] = warp.undefined(instruction.input(0), source);
    } else {
      values[lane] = {~0U,
                      {.address = source,
                       .site = warp.site(instruction),
                       .thread = static_cast<uint16_t>(warp.thread(lane)),
                       .cause = Origin::Cause::kAbsentLane}};
    }
  }
  for (const uint32_t lane : Each(lanes)) {
    warp.set_undefined(instruction.output(0), lane, values[lane]);
    warp.set_undefined(instruction.output(1), lane, ranges[lane]);
  }
}

// PTX ISA, "shfl.sync": the third input packs a segment mask above a bound.
template <Shuffle kMode>
void shuffle(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Row &offsets = warp.row(instruction.input(1)), &limits = warp.row(instruction.input(2));
  Row sources, in_range, values;
  uint32_t wanted = 0;
  for (int32_t lane = 0; lane < static_cast<int32_t>(kWarpSize); ++lane) {
    const int32_t offset = offsets[lane] & 31, segment = limits[lane] >> 8 & 31;
    const int32_t bound = (lane & segment) | (limits[lane] & 31 & ~segment);
    const int32_t source = kMode == kUp          ? lane - offset
                           : kMode == kDown      ? lane + offset
                           : kMode == kButterfly ? lane ^ offset
                                                 : (lane & segment) | (offset & ~segment);
    const bool is_in_range = kMode == kUp ? source >= bound : source <= bound;
    sources[lane] = is_in_range ? source : lane;
    in_range[lane] = is_in_range ? ~0U : 0;
  }
  const Row& given = warp.row(instruction.input(0));
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) values[lane] = given[sources[lane]];
  if (lanes != kAllLanes)
    for (const uint32_t lane : Each(lanes)) wanted |= lane_bit(sources[lane]);
  if ((wanted & ~lanes) != 0 || warp.has_undefined_operand(instruction))
    shuffle_undefined(warp, instruction, lanes, sources);
  blend(warp.row(instruction.output(0)), values, lanes);
  blend(warp.row(instruction.output(1)), in_range, lanes);
}

// Every lane gets `result`; its `undefined_bits` come from the first input.
void broadcast(Warp& warp, const Instruction& instruction, LaneMask lanes, uint32_t result,
               uint32_t undefined_bits) {
  const Operand& output = instruction.output();
  fill(warp.row(output), result, lanes);
  if (undefined_bits == 0) return warp.define(output, lanes);
  const LaneMask culprits = warp.undefined_lanes(instruction.input(0)) & lanes;
  const uint32_t culprit = first_lane(culprits);
  const Origin origin =
      warp.computed(warp.undefined(instruction.input(0), culprit).origin, instruction, culprit);
  for (const uint32_t lane : Each(lanes))
    warp.set_undefined(output, lane, {undefined_bits, origin});
}

enum Vote : uint8_t { kAll, kAny, kUniform, kBallot };

void vote(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const LaneMask yes = true_lanes(warp.row(instruction.input(0))) & lanes;
  const LaneMask unknown = warp.undefined_lanes(instruction.input(0)) & lanes;
  const uint8_t mode = instruction.mode.variant;
  if (mode == kBallot) return broadcast(warp, instruction, lanes, yes, unknown);
  const auto outcome = [&](LaneMask votes) {
    return (mode != kAny && votes == lanes) || (mode == kAny && votes != 0) ||
           (mode == kUniform && votes == 0);
  };
  const bool is_open =
      unknown != 0 && (outcome(yes | unknown) != outcome(yes & ~unknown) || mode == kUniform);
  broadcast(warp, instruction, lanes, outcome(yes) ? ~0U : 0, is_open ? ~0U : 0);
}

uint32_t all_if_any_undefined(const Warp& warp, const Instruction& instruction, LaneMask lanes) {
  return (warp.undefined_lanes(instruction.input(0)) & lanes) != 0 ? ~0U : 0;
}

template <uint32_t kKeptBits>
void reduce_floats(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Row& values = warp.row(instruction.input(0));
  uint32_t total = values[first_lane(lanes)] & kKeptBits;
  for (const uint32_t lane : Each(lanes))
    total = float_arithmetic(instruction.mode, {total, values[lane] & kKeptBits});
  broadcast(warp, instruction, lanes, total, all_if_any_undefined(warp, instruction, lanes));
}

void reduce(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto value = [&](uint32_t lane) -> int64_t {
    return integer_value(instruction.mode.type, warp.row(instruction.input(0))[lane]);
  };
  int64_t total = value(first_lane(lanes));
  for (const uint32_t lane : Each(lanes & (lanes - 1))) {
    const int64_t x = value(lane);
    const int64_t results[] = {total + x, std::min(total, x), std::max(total, x),
                               total & x, total | x,          total ^ x};
    total = results[instruction.mode.variant];
  }
  broadcast(warp, instruction, lanes, total, all_if_any_undefined(warp, instruction, lanes));
}

// The variant is 1 for `match.all`, which also gives a predicate.
void match(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const Operand& value = instruction.input(0);
  Row peers{};
  for (const uint32_t lane : Each(lanes)) {
    peers[lane] = lanes;
    for (uint32_t word = 0; word < value.rows; ++word)
      peers[lane] &= lanes_equal_to(warp.rows(value)[word], warp.rows(value)[word][lane]);
  }
  const bool all_agree = peers[first_lane(lanes)] == lanes;
  broadcast(warp, instruction, lanes, all_agree ? lanes : 0,
            all_if_any_undefined(warp, instruction, lanes));
  if (instruction.mode.variant == 0) blend(warp.row(instruction.output(0)), peers, lanes);
  fill(warp.row(instruction.output(1)), all_agree ? ~0U : 0, lanes);
  for (const uint32_t lane : Each(lanes))
    warp.set_undefined(instruction.output(1), lane, warp.undefined(instruction.output(0), lane));
}

// Exited lanes of the mask count as arrived.
void warp_sync(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  lanes |= warp.row(instruction.input(0))[first_lane(lanes)] & warp.existing_lanes() &
           ~warp.live_lanes();
  warp.executor().notify(&Observer::on_warp_sync, warp.culprits(instruction, lanes));
}

// The operands are `d` or `d|p`, the inputs, and the mask.
void define_collective(Decoder& decoder, Handler handler, const Mode& mode,
                       std::vector<Type> inputs, bool has_predicate) {
  Decoder::require(decoder.accept("sync"));
  const std::span<const ptx::Operand> results = decoder.members(0);
  std::vector<Operand> outputs = {decoder.output(results[0], Type::kB32)};
  if (has_predicate)
    outputs.push_back(results.size() > 1 ? decoder.output(results[1], Type::kPred)
                                         : decoder.temporary());
  inputs.push_back(Type::kB32);
  Instruction& instruction =
      decoder.emit(handler, outputs, all_inputs(decoder, inputs), Dataflow::kCustom);
  instruction.flow = Flow::kCollective;
  instruction.mode = mode;
}

void define_shfl(Decoder& decoder) {
  const Handler handlers[] = {vectorized<&shuffle<kUp>>(), vectorized<&shuffle<kDown>>(),
                              vectorized<&shuffle<kButterfly>>(), vectorized<&shuffle<kIndexed>>()};
  const Type type = decoder.type({Type::kB32});
  define_collective(decoder, handlers[decoder.expect_any({"up", "down", "bfly", "idx"})], {},
                    {type, type, type}, true);
}

void define_vote(Decoder& decoder) {
  const Mode mode{.type = decoder.type(),
                  .variant = decoder.expect_any({"all", "any", "uni", "ballot"})};
  define_collective(decoder, vote, mode, {Type::kPred}, false);
}

void define_redux(Decoder& decoder) {
  if (decoder.accept("f32")) {
    const FloatOperation operation =
        decoder.expect_any({"min", "max"}) == 0 ? FloatOperation::kMin : FloatOperation::kMax;
    const Mode mode{.type = Type::kF32,
                    .variant = static_cast<uint8_t>(operation),
                    .propagate_nan = decoder.accept("NaN")};
    const Handler handler = decoder.accept("abs") ? reduce_floats<0x7FFF'FFFF> : reduce_floats<~0U>;
    return define_collective(decoder, handler, mode, {mode.type}, false);
  }
  const Mode mode{.type = decoder.type({Type::kU32, Type::kS32, Type::kB32}),
                  .variant = decoder.expect_any({"add", "min", "max", "and", "or", "xor"})};
  define_collective(decoder, reduce, mode, {mode.type}, false);
}

void define_match(Decoder& decoder) {
  const Mode mode{.type = decoder.type({Type::kB32, Type::kB64}),
                  .variant = decoder.expect_any({"any", "all"})};
  define_collective(decoder, match, mode, {mode.type}, true);
}

void elect(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  broadcast(warp, instruction, lanes, first_lane(lanes), 0);
  fill(warp.row(instruction.output(1)), 0, lanes);
  warp.row(instruction.output(1))[first_lane(lanes)] = ~0U;
  warp.define(instruction.output(1), lanes);
}

void active_mask(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  fill(warp.row(instruction.output()), lanes, lanes);
}

constexpr InstructionDef kInstructions[] = {
    {"shfl", define_shfl},
    {"vote", define_vote},
    {"redux", define_redux},
    {"match", define_match},
    {"elect", [](Decoder& d) { define_collective(d, elect, {}, {}, true); }},
    {"activemask", [](Decoder& d) { define_with(d, active_mask, d.type({Type::kB32}), {}); }},
};

}  // namespace

Family warp_instructions() { return kInstructions; }

Instruction& emit_warp_sync(Decoder& decoder, const Operand& mask) {
  Instruction& instruction = decoder.emit(warp_sync, {}, {mask}, Dataflow::kCustom);
  instruction.flow = Flow::kCollective;
  return instruction;
}

}  // namespace smemkit::sim::isa
