#include <algorithm>

#include "engines/common/arithmetic.hpp"
#include "engines/common/grid.hpp"
#include "engines/slide/kernel.cuh"
#include "engines/slide/launch.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

template <class Visitor>
void visit_operator(const SlideLauncher& launcher, Visitor visitor) {
  if (launcher.working == DType::kFloat64) {
    operators::visit_window_operator<double>(launcher.choice, visitor);
  } else {
    operators::visit_window_operator<float>(launcher.choice, visitor);
  }
}

}  // namespace

void SlideLauncher::slide(const SlideJob& job) const {
  visit_operator(*this, [&]<class Op>(const Op& op) {
    const int totals = job.total_runs.count;
    const SlideArena<Op> arena{job.cells.count, totals, totals, job.levels[0].wider_spans};
    device::launch(slide_kernel<Op>, {job.blocks, job.threads, arena.bytes(), stream.handle}, job,
                   op, arena);
  });
}

void SlideLauncher::widen(const TileWidening& level, bool is_first, const void* spans, void* wider,
                          void* gaps) const {
  constexpr int kThreads = 128;
  visit_operator(*this, [&]<class Op>(const Op& op) {
    using Entry = Stored<typename Op::State>;
    device::launch(gaps_kernel<Op>,
                   {grid_of(ceil_div(std::max(level.middles, level.wider_spans), kThreads)),
                    kThreads, 0, stream.handle},
                   level, is_first, op, static_cast<const Entry*>(spans),
                   static_cast<Entry*>(wider), static_cast<Entry*>(gaps));
  });
}

}  // namespace smemkit
