#include <algorithm>
#include <cmath>
#include <numeric>

#include "engines/cascade/encoding.hpp"
#include "engines/cascade/marching.hpp"
#include "engines/common/arithmetic.hpp"
#include "engines/common/sector.hpp"

namespace smemkit::cascade {
namespace {

bool sums_keys(const Sketch& sketch) {
  return sketch.cell_type == CellType::kKey && !takes_keys(sketch.rule.statistic);
}

/// Writes a program's passes, and counts a thread's instructions in them.
class StripWriter {
 public:
  StripWriter(StripProgram& program, const Sketch& sketch, const Cascade& cascade)
      : program_(program),
        sketch_(sketch),
        cascade_(cascade),
        bytes_(cell_bytes(sketch.cell_type)) {}

  /// `first` is the offset of the window's first cell. Returns false if strips lack such a pass.
  bool write(StripPass& pass, const PassSketch& sketched, int axis, int first, bool is_last) {
    const Stage& stage = *sketched.stage;
    const int first_chord = chords_;
    pass.rounding = rounding_of(sketch_.cell_type, sketch_.rule, cascade_.filter, stage, is_last);
    instructions_ += 30 + run() * (pass.rounding.divides ? 3 : 1);
    const bool fits = selects(sketch_.rule.statistic) ? write_median(pass, sketched, first)
                      : sketched.kind == Pass::Kind::kPairs
                          ? (sums_keys(sketch_) ? write_key_sums(pass, stage, first)
                                                : write_pairs(pass, stage, first))
                          : write_chords(pass, stage, axis, first);
    if (!fits || chords_ == first_chord) return false;
    end_pass(pass, first_chord);
    return true;
  }

  /// A pass that changes nothing.
  void write_copy(StripPass& pass, int first) {
    add_chord(first, 1, std::vector{1.0});
    end_pass(pass, chords_ - 1);
    instructions_ += 60 + 4 * run();
  }

  [[nodiscard]] double instructions() const { return instructions_; }

 private:
  using Kind = StripPass::Kind;

  [[nodiscard]] int run() const { return strip_run(bytes_); }

  void end_pass(StripPass& pass, int first_chord) const {
    pass.first_chord = program_.chords[first_chord];
    pass.other_chords = first_chord + 1;
    pass.end_chord = chords_;
  }

  bool add_chord(int64_t offset, int64_t length, std::span<const double> weights = {}) {
    const int first_weight = weights_ | 1;
    if (!takes_keys(sketch_.rule.statistic)) {
      weights_ = first_weight + static_cast<int>(weights.size());
      const CellType type = sums_keys(sketch_) ? CellType::kDouble : sketch_.cell_type;
      if (weights_ * cell_bytes(type) > StripProgram::kWeightBytes) return false;
      write_weights(program_.weights + static_cast<ptrdiff_t>(first_weight) * cell_bytes(type),
                    type, weights);
    }
    if (chords_ == StripProgram::kMostChords) return false;
    program_.chords[chords_++] = {static_cast<int>(offset), static_cast<int>(length), first_weight};
    return true;
  }

  bool write_median(StripPass& pass, const PassSketch& sketched, int first) {
    const Rule& rule = sketch_.rule;
    if (rule.statistic != Statistic::kRank || rule.rank != sketched.taps / 2) return false;
    const int side = sketched.halo[kRows] + 1;
    const double taps = sketched.taps;
    if (const auto kernel = square_median_kernel(side, bytes_);
        kernel && sketched.taps == side * side &&
        sketched.halo[kCols] == (side - 1) * sketch_.channels) {
      program_.kernel = *kernel;
      pass.kind = Kind::kSquareMedian;
      instructions_ += 1.05 * side * taps * run() * bytes_ / 4;
      return add_chord(first, side);
    }
    const auto kernel = tap_median_kernel(sketched.taps, bytes_);
    if (!kernel) return false;
    program_.kernel = *kernel;
    pass.kind = Kind::kTapMedian;
    instructions_ += 2.5 * std::log2(taps) * taps * run() * bytes_ / 4;
    for_each_offset(rule.statistic, *sketched.stage,
                    sketch_.pitches(cascade_.filter.out.rank(), kStripCells, 0),
                    [&](int64_t offset, double /*weight*/) { add_chord(first + offset, 1); });
    return true;
  }

  bool write_key_sums(StripPass& pass, const Stage& stage, int first) {
    static_assert(kStripCells - kLeastStripResults < KeySums::kError, "it covers every tap");
    // SciPy looks only at the first half.
    std::vector<double> weights(stage.weights.size());
    for (std::size_t k = 0; k < weights.size(); ++k)
      weights[k] = stage.weights[std::min(k, weights.size() - 1 - k)] * KeySums::kScale;
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    const double zero_key = -IntegerRange(cascade_.filter.in.dtype).lowest;
    program_.kernel = StripKernel::kKeySums;
    pass.kind = Kind::kPairs;
    pass.key_sums = {
        static_cast<uint64_t>(std::llround(KeySums::kError + zero_key * (KeySums::kScale - total))),
        static_cast<int>(zero_key)};
    const std::size_t radius = weights.size() / 2;
    if (radius <= KeySums::kHeldRadius)
      std::copy_n(&weights[radius], radius + 1, pass.key_sums.held_weights);
    instructions_ += 3.4 * static_cast<double>(stage.volume() * run());
    return add_chord(first, stage.volume(), weights);
  }

  bool write_pairs(StripPass& pass, const Stage& stage, int first) {
    pass.kind = Kind::kPairs;
    pass.mirror = mirror_sign(stage.weights, cascade_.filter.out.dtype);
    instructions_ += 3.2 * static_cast<double>(stage.volume() * run());
    // Zero weights are not skipped, so every cell must be finite.
    return pass.mirror != 0 && can_share_trip(cascade_) &&
           add_chord(first, stage.volume(), stage.weights);
  }

  bool write_chords(StripPass& pass, const Stage& stage, int axis, int first) {
    const Statistic statistic = sketch_.rule.statistic;
    const int along = sketch_.axes[axis];
    const PerAxis pitches = sketch_.pitches(cascade_.filter.out.rank(), kStripCells, 0);
    const bool has_weights = !takes_keys(statistic) && !stage.weights.empty();
    pass.kind = Kind::kChords;
    const std::vector<Chord> chords = chords_of(statistic, stage, along, pitches);
    // The same chords, by where their weights lie.
    const std::vector<Chord> weighed =
        chords_of(statistic, stage, along, has_weights ? stage.weight_steps : pitches);
    for (std::size_t number = 0; number < chords.size(); ++number) {
      const auto [offset, length] = chords[number];
      if (!has_weights && length > run()) {
        instructions_ += 1.6 * static_cast<double>(length) + 20 + 6 * run() * bytes_ / 4.0;
        if (!add_chord(first + offset, -length)) return false;
        continue;
      }
      for (int64_t done = 0, taps = 0; done < length; done += taps) {
        taps = std::min<int64_t>((length - done - 1) | 1, kMostChordTaps);
        std::vector<double> weights(taps, 1);
        for (int64_t k = 0; has_weights && k < taps; ++k)
          weights[k] =
              stage.weights[weighed[number].offset + (done + k) * stage.weight_steps[along]];
        instructions_ += 10 + run() + 17.0 * static_cast<double>(taps);
        if (!add_chord(first + offset + done * pitches[along], taps, weights)) return false;
      }
    }
    return true;
  }

  StripProgram& program_;
  const Sketch& sketch_;
  const Cascade& cascade_;
  int bytes_;
  int chords_ = 0;
  int weights_ = 0;
  double instructions_ = 0;
};

/// A group's passes as a strip runs them. Either may be null.
struct StripPasses {
  const PassSketch* down = nullptr;
  const PassSketch* across = nullptr;
};

std::optional<StripPasses> strip_passes(const Sketch& sketch, const Filter& filter) {
  StripPasses passes;
  for (const PassSketch& pass : sketch.passes) {
    const bool is_across =
        pass.halo[kRows] == 0 && pass.halo[kCols] > 0 && !selects(sketch.rule.statistic);
    const PassSketch*& place = is_across ? passes.across : passes.down;
    if (place != nullptr || pass.halo[kPlanes] > 0) return std::nullopt;
    place = &pass;
  }
  if (!can_run_in_order(sketch, filter, {1, 0, 2})) return std::nullopt;
  return passes;
}

/// The results of each strip, if there is room for enough. Strips start on a sector of the output.
std::optional<int> strip_width(const Sketch& sketch, const Filter& filter,
                               const StripProgram& program) {
  const int run = strip_run(cell_bytes(sketch.cell_type));
  const int room = kStripCells - program.margin - sketch.halo[kCols] + sketch.before[kCols];
  const int in_runs =
      program.has_across ? program.runs_per_channel.value() * sketch.channels * run : room;
  const int unit = std::clamp(static_cast<int>(kSectorBytes / size_of(filter.out.dtype)), 8, 16);
  const int most = std::min({room, in_runs, kMostStripResults}) / unit * unit;
  if (most < kLeastStripResults) return std::nullopt;
  const int64_t cols = sketch.extents[kCols];
  return static_cast<int>(round_up(ceil_div(cols, ceil_div(cols, most)), unit));
}

/// Pairs, where small elements keep their type.
CellType strip_cell_type(const Sketch& sketch, const Filter& filter, const GpuLimits& gpu) {
  static_assert(kStripCells - kLeastStripResults < 0xffff / 0xff,
                "a sum of bytes fits half a cell");
  const DType dtype = filter.in.dtype;
  if (dtype != filter.out.dtype || size_of(dtype) > 2) return sketch.cell_type;
  if (sums_keys(sketch)) return CellType::kKeyPair;
  // Earlier GPUs take several instructions for the least of each half.
  if (sketch.cell_type == CellType::kKey && gpu.compute_capability >= 90) return CellType::kKeyPair;
  const auto is_byte = [](const AxisBoundary& boundary) {
    return boundary.mode != Mode::kConstant || (boundary.cval >= 0 && boundary.cval <= 255);
  };
  const bool sums_bytes = dtype == DType::kUInt8 && sketch.cell_type == CellType::kFloat &&
                          sketch.rule.statistic == Statistic::kMean &&
                          std::ranges::all_of(filter.boundaries, is_byte);
  return sums_bytes ? CellType::kSumPair : sketch.cell_type;
}

}  // namespace

std::optional<MarchPlan<StripProgram>> plan_strips(const Sketch& sketch, const Cascade& cascade,
                                                   const GpuLimits& gpu) {
  constexpr int kLeastCols = 96;
  // More would leave an H100 one block for each SM.
  constexpr int kMostKeptRows = 64;
  constexpr int kLineBytes = 128;
  const Filter& filter = cascade.filter;
  const int bytes = cell_bytes(sketch.cell_type);
  const int run = strip_run(bytes);
  const std::optional<StripPasses> passes = strip_passes(sketch, filter);
  if (!passes || sketch.extents[kCols] < kLeastCols || sketch.extents[kRows] < 2 * run)
    return std::nullopt;

  MarchPlan<StripProgram> plan{};
  StripProgram& program = plan.program;
  program.margin = round_up(sketch.before[kCols], sketch.chunk());
  program.first_cell = static_cast<int>(floor_mod(-program.margin, kLineBytes / bytes));
  program.kept_rows = round_up(sketch.halo[kRows], strip_rows_at_once(bytes));
  program.has_constants = std::ranges::any_of(filter.boundaries, [](const AxisBoundary& boundary) {
    return boundary.mode == Mode::kConstant;
  });
  program.has_across = passes->across != nullptr;
  program.cols_take_corners = filter.boundaries[sketch.axes[kCols]].precedence >
                              filter.boundaries[sketch.axes[kRows]].precedence;
  // On an H100 it gains up to 6% for one pass, but loses as much for two, or for bytes.
  program.prefetches = !program.has_across && size_of(filter.in.dtype) > 1;
  program.has_missing = is_floating(filter.in.dtype);
  program.runs_per_channel = SmallDivisor(std::max(kMostStripResults / run / sketch.channels, 1));
  const std::optional<int> width = strip_width(sketch, filter, program);
  const int shared_bytes = strip_cells(program, bytes) * bytes;
  if (!width || program.kept_rows > kMostKeptRows || sketch.channels * run > kMostStripResults ||
      shared_bytes > gpu.shared_bytes_per_block)
    return std::nullopt;

  StripWriter writer(program, sketch, cascade);
  const int first = program.first_cell + (program.kept_rows - sketch.halo[kRows]) * kStripCells +
                    program.margin - sketch.before[kCols];
  if (passes->down == nullptr)
    writer.write_copy(program.down, first);
  else if (!writer.write(program.down, *passes->down, kRows, first, !program.has_across))
    return std::nullopt;
  if (program.has_across && !writer.write(program.across, *passes->across, kCols, 0, true))
    return std::nullopt;

  const int blocks = std::min(strip_blocks_per_sm(program.kernel),
                              gpu.shared_bytes_per_sm / (shared_bytes + kReservedSharedBytes));
  const double warps = ceil_div(*width + sketch.halo[kCols] / 2, 32);
  // A thread's instructions in a turn beside the passes, as profiled.
  const bool converts = size_of(filter.in.dtype) < 4 || takes_keys(sketch.rule.statistic);
  const double moves = 120 + (converts ? 7 * run : 0) + 3 * program.kept_rows;
  const double idling = blocks < 3 ? 1.2 : 1;
  plan.grid = {2, {*width}, strip_cell_type(sketch, filter, gpu)};
  const int parts = cell_parts(plan.grid.cell_type);
  const MarchWork work{
      .blocks_per_sm = blocks,
      .unit = parts * run,
      .early = parts * (2 + sketch.halo[kRows] / 2.0),
      .loaded_cells = 1.0 * *width + sketch.halo[kCols],
      .instructions = warps * (moves + writer.instructions()) / (parts * run) * idling};
  plan.cost = choose_leg(plan.grid, work, sketch, filter, gpu);
  program.part_rows = plan.grid.steps[kRows] / parts;
  return plan;
}

}  // namespace smemkit::cascade
