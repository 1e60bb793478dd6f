#include <algorithm>

#include "engines/common/arithmetic.hpp"
#include "engines/slide/launch.hpp"

namespace smemkit {
namespace {

SlidePlan plan_of(const SlideProblem& problem) {
  return plan_slide(layout_of(problem), gpu_limits(problem.out.device()));
}

std::size_t gaps_bytes(const SlidePlan& plan) { return plan.gaps.bytes(plan.layout.state_bytes); }

/// A problem's launches. Scratch memory holds the laps' totals, and then the gaps.
class GpuSlide {
 public:
  explicit GpuSlide(const SlideProblem& problem)
      : problem_(problem),
        laps_(take_laps(problem_, kLongestSlideRun)),
        plan_(plan_of(problem_)),
        columns_(laps_.empty() ? cheaper_columns(problem_, plan_) : std::nullopt) {}

  [[nodiscard]] std::size_t scratch_bytes() const {
    if (columns_) return columns_->gaps.bytes(plan_.layout.state_bytes);
    std::size_t bytes = gaps_bytes(plan_);
    for (const Lap& lap : laps_) {
      double anywhere = 0;  // Planning needs an address, and does not use it.
      bytes =
          std::max(bytes, gaps_bytes(plan_of(lap_problem(problem_, plan_.layout, lap, &anywhere))));
    }
    return laps_bytes() + bytes;
  }

  void run(char* scratch, Stream stream) const {
    if (columns_) {
      ColumnsJob job = columns_job(problem_, plan_.layout, *columns_);
      job.plan.gaps.slots = scratch;
      return launch_slide(job, problem_.choice, plan_.layout.working, stream);
    }
    char* for_gaps = scratch + laps_bytes();
    SlideJob job = slide_job(problem_, plan_);
    job.lap_totals = scratch;
    for (const Lap& lap : laps_) {
      const SlideProblem once =
          lap_problem(problem_, plan_.layout, lap, scratch + job.lap_count * lap_bytes());
      const SlidePlan plan = plan_of(once);
      launch(once, plan, slide_job(once, plan), for_gaps, stream);
      job.lap_times[job.lap_count++] = static_cast<double>(lap.times);
    }
    launch(problem_, plan_, job, for_gaps, stream);
  }

 private:
  [[nodiscard]] std::size_t lap_bytes() const {
    return plan_.layout.line_count * plan_.layout.element_bytes;
  }

  /// Rounded, since the gaps that follow are 64-bit words.
  [[nodiscard]] std::size_t laps_bytes() const { return round_up(laps_.size() * lap_bytes(), 8); }

  static void launch(const SlideProblem& problem, const SlidePlan& plan, SlideJob job,
                     char* scratch, Stream stream) {
    job.gaps.slots = scratch;
    launch_slide(job, problem.choice, plan.layout.working, stream);
  }

  SlideProblem problem_;
  std::vector<Lap> laps_;
  SlidePlan plan_;
  std::optional<ColumnsPlan> columns_;
};

}  // namespace

const SlideBackend kSlideCuda{
    [](const SlideProblem& problem) { return GpuSlide(problem).scratch_bytes(); },
    [](const SlideProblem& problem, void* scratch, Stream stream) {
      GpuSlide(problem).run(static_cast<char*>(scratch), stream);
    }};

}  // namespace smemkit
