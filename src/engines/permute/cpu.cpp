#include "engines/common/cpu_elementwise.hpp"
#include "engines/permute/problem.hpp"

namespace smemkit {

void transpose_cpu(const TransposeProblem& problem, Stream /*stream*/) {
  using namespace cpu;
  const Elementwise plan({&problem.out, &problem.in});
  const Tiling& tiling = plan.tiling();
  const Convert copy = converter(problem.in.dtype(), problem.out.dtype());
  const auto in = readable(problem.in);
  const auto out = writable(problem.out);
  const int threads = threads_for(tiling.count(), problem.out.size());
  parallel_for(tiling.count(), threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    Elementwise::Stage stage;
    tiling.for_each(begin, end, [&](const Tile& tile) {
      copy(plan.input(in, 1, tile, stage), tiling.plane(out, 0, tile), tile.rows, tile.cols);
    });
  });
}

}  // namespace smemkit
