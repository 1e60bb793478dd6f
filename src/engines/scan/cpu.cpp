#include <utility>

#include "engines/scan/cpu_staging.hpp"
#include "operators/table.hpp"

// A few long lines are cut into segments, by their shape alone, so that threads can share them. A
// segment's carry is the one before it combined with that segment's own total, whatever the number
// of threads, so the bits are always the same.
namespace smemkit {
namespace cpu {
namespace {

constexpr int64_t kSegmentElements = 32 * 1024;
constexpr int64_t kEnoughLineGroups = 8;

template <class Op>
class Scan {
 public:
  Scan(const ScanProblem& problem, const Op& op)
      : problem_(problem),
        op_(op),
        staging_(problem, dtype_of<typename Op::Element>()),
        groups_(staging_.lines().groups()),
        length_(staging_.lines().along().extent),
        segment_rows_(groups_.count() >= kEnoughLineGroups
                          ? length_
                          : kSegmentElements / staging_.lines().width()),
        segments_(ceil_div(length_, segment_rows_)) {}

  void run() const {
    const int64_t tasks = groups_.count() * segments_;
    const int threads = threads_for(tasks, problem_.in.size());
    if (segments_ > 1 && threads > 1) return run_in_segments(tasks, threads);
    parallel_for(groups_.count(), threads, [&](int64_t begin, int64_t end, int) {
      States states;
      groups_.for_each(begin, end, [&](const Tile& group) {
        start_lines(group, states);
        for (int64_t segment = 0; segment < segments_; ++segment) {
          needs_total(segment) ? pass_segment(group, segment, states)
                               : walk(group, segment, nullptr, &states);
        }
        end_lines(group, states);
      });
    });
  }

 private:
  using State = typename Op::State;
  using States = std::array<State, kMostScannedLines>;

  /// A pass that writes a recurrence's results drops its factor, which a stretch's own total needs.
  [[nodiscard]] bool needs_total(int64_t segment) const {
    const Carry& carry = problem_.carry;
    return segment + 1 < segments_ ||
           (operators::TakesTwoInputs<Op> && carry.before == nullptr && carry.after != nullptr);
  }

  /// Scans and totals a segment in one pass, and leaves the carry that threads would find.
  void pass_segment(const Tile& group, int64_t segment, States& carry) const {
    States totals;
    States states;
    std::fill_n(totals.data(), group.cols, op_.identity());
    std::copy_n(carry.data(), group.cols, states.data());
    walk(group, segment, &totals, &states);
    for (int64_t col = 0; col < group.cols; ++col)
      carry[col] = op_.combine(carry[col], totals[col]);
  }

  /// Each thread totals a segment, takes its turn with the carry, and scans the segment while it is
  /// still in the cache.
  void run_in_segments(int64_t tasks, int threads) const {
    States passed_on;
    Progress turns;
    parallel_in_order(tasks, threads, [&](int64_t task) {
      const Tile group = groups_.tile(task / segments_);
      const int64_t segment = task % segments_;
      const bool is_last = segment == segments_ - 1;
      States states;
      std::fill_n(states.data(), group.cols, op_.identity());
      if (needs_total(segment)) walk(group, segment, &states, nullptr);
      turns.wait_for(task);
      if (segment == 0) start_lines(group, passed_on);
      for (int64_t col = 0; col < group.cols; ++col)
        states[col] = std::exchange(passed_on[col], op_.combine(passed_on[col], states[col]));
      if (is_last && needs_total(segment)) end_lines(group, passed_on);
      turns.advance();
      walk(group, segment, nullptr, &states);
      if (!needs_total(segment)) end_lines(group, states);
    });
  }

  /// Moves `totals` and `states` on past a segment, and writes the results that follow from
  /// `states`. Either may be null.
  void walk(const Tile& group, int64_t segment, States* totals, States* states) const {
    const auto scan = [&](const ScanPlanes& tile) {
      if (totals != nullptr) scan_tile<Writes::kNothing>(op_, tile, totals->data());
      if (states == nullptr) return;
      if constexpr (!operators::TakesTwoInputs<Op>) {
        if (problem_.exclusive) return scan_tile<Writes::kExclusive>(op_, tile, states->data());
      }
      scan_tile<Writes::kInclusive>(op_, tile, states->data());
    };
    const int64_t first = segment * segment_rows_;
    staging_.for_each_tile(group, first, std::min(first + segment_rows_, length_),
                           states != nullptr, std::ref(scan));
  }

  [[nodiscard]] int64_t carry_offset(const Tile& group, int64_t col) const {
    return group.offsets[ScanProblem::kCarry] + col * groups_.cols().strides[ScanProblem::kCarry];
  }

  void start_lines(const Tile& group, States& states) const {
    std::array<double, kMostScannedLines> initial;
    if (const auto* before = static_cast<const State*>(problem_.carry.before)) {
      for (int64_t col = 0; col < group.cols; ++col) states[col] = before[carry_offset(group, col)];
    } else if (staging_.read_initial(group, initial.data())) {
      for (int64_t col = 0; col < group.cols; ++col)
        states[col] = operators::start(op_, initial[col]);
    } else {
      std::fill_n(states.data(), group.cols, operators::start(op_, problem_.initial.number()));
    }
  }

  void end_lines(const Tile& group, const States& states) const {
    if (auto* after = static_cast<State*>(problem_.carry.after)) {
      for (int64_t col = 0; col < group.cols; ++col) after[carry_offset(group, col)] = states[col];
    }
  }

  const ScanProblem& problem_;
  Op op_;
  ScanStaging staging_;
  const Tiling& groups_;
  int64_t length_;
  int64_t segment_rows_;
  int64_t segments_;
};

}  // namespace
}  // namespace cpu

void scan_cpu(const ScanProblem& problem, Stream /*stream*/) {
  operators::visit_scan_operator<operators::Backend::kCpu>(problem.op, [&](const auto& op) {
    cpu::visit_settled(op, [&](const auto& settled) { cpu::Scan(problem, settled).run(); });
  });
}

}  // namespace smemkit
