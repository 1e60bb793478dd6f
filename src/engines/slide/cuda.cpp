#include <algorithm>
#include <utility>

#include "engines/slide/launch.hpp"

namespace smemkit {
namespace {

SlidePlan plan_of(const SlideProblem& problem) {
  return plan_slide(layout_of(problem), gpu_limits(problem.out.device()));
}

/// Of one of the three arrays from which gaps are made.
std::size_t spans_bytes(const SlidePlan& plan) {
  if (plan.gap_tiles == 0) return 0;
  return (plan.tiles + plan.gap_tiles - 1) * plan.layout.line_count * plan.layout.state_bytes;
}

/// Totals whole tiles, and combines those into each tile's gap. Returns the gaps.
void* make_gaps(const SlideProblem& problem, const SlidePlan& plan, const SlideLauncher& launcher,
                char* scratch) {
  char* gaps = scratch;
  char* spans = gaps + spans_bytes(plan);
  char* wider = spans + spans_bytes(plan);
  SlideJob job = totals_job(problem, plan);
  job.tile_totals = spans;
  launcher.slide(job);
  const int64_t lines = plan.layout.line_count;
  bool is_first = true;
  for (const auto& level : TileWidening::levels(plan.tiles * lines, plan.gap_tiles, lines)) {
    launcher.widen(level, std::exchange(is_first, false), spans, wider, gaps);
    std::swap(spans, wider);
  }
  return gaps;
}

/// A problem's launches. Scratch memory holds the laps' totals, and then the gaps.
class GpuSlide {
 public:
  explicit GpuSlide(const SlideProblem& problem)
      : problem_(problem), laps_(take_laps(problem_, kLongestSlideRun)), plan_(plan_of(problem_)) {}

  [[nodiscard]] std::size_t scratch_bytes() const {
    std::size_t bytes = spans_bytes(plan_);
    for (const Lap& lap : laps_) {
      double anywhere = 0;  // Planning needs an address, and does not use it.
      bytes = std::max(bytes,
                       spans_bytes(plan_of(lap_problem(problem_, plan_.layout, lap, &anywhere))));
    }
    return laps_.size() * lap_bytes() + 3 * bytes;
  }

  void run(char* scratch, Stream stream) const {
    char* for_gaps = scratch + laps_.size() * lap_bytes();
    SlideJob job = results_job(problem_, plan_);
    job.lap_totals = scratch;
    for (const Lap& lap : laps_) {
      const SlideProblem once =
          lap_problem(problem_, plan_.layout, lap, scratch + job.lap_count * lap_bytes());
      const SlidePlan plan = plan_of(once);
      launch(once, plan, results_job(once, plan), for_gaps, stream);
      job.lap_times[job.lap_count++] = static_cast<double>(lap.times);
    }
    launch(problem_, plan_, job, for_gaps, stream);
  }

 private:
  [[nodiscard]] std::size_t lap_bytes() const {
    return plan_.layout.line_count * plan_.layout.element_bytes;
  }

  static void launch(const SlideProblem& problem, const SlidePlan& plan, SlideJob job,
                     char* scratch, Stream stream) {
    const SlideLauncher launcher{problem.choice, plan.layout.working, stream};
    if (plan.gap_tiles > 0) job.gaps = make_gaps(problem, plan, launcher, scratch);
    launcher.slide(job);
  }

  SlideProblem problem_;
  std::vector<Lap> laps_;
  SlidePlan plan_;
};

}  // namespace

const SlideBackend kSlideCuda{
    [](const SlideProblem& problem) { return GpuSlide(problem).scratch_bytes(); },
    [](const SlideProblem& problem, void* scratch, Stream stream) {
      GpuSlide(problem).run(static_cast<char*>(scratch), stream);
    }};

}  // namespace smemkit
