#include "engines/scan/join.hpp"

#include "backend/cuda_device.hpp"
#include "engines/common/grid.hpp"
#include "operators/table.hpp"
#include "smemkit/device/launch.cuh"

namespace smemkit {
namespace {

constexpr int kJoinThreads = 256;

template <class Op>
struct Join {
  using State = typename Op::State;

  SMEMKIT_INLINE void operator()(int64_t line) const {
    static_cast<State*>(joined)[line] =
        op.combine(static_cast<const State*>(first)[line], static_cast<const State*>(second)[line]);
  }

  Op op;
  const void* first;
  const void* second;
  void* joined;
};

template <class Op>
__global__ void join_kernel(Join<Op> join, int64_t lines) {
  const int64_t line = int64_t{blockIdx.x} * kJoinThreads + threadIdx.x;
  if (line < lines) join(line);
}

}  // namespace

void join_carries(const operators::Choice& op, Device device, const void* first, const void* second,
                  void* joined, int64_t lines, Stream stream) {
  using operators::Backend;
  if (!device.is_cuda()) {
    return operators::visit_scan_operator<Backend::kCpu>(op, [&]<class Op>(const Op& chosen) {
      const Join<Op> join{chosen, first, second, joined};
      for (int64_t line = 0; line < lines; ++line) join(line);
    });
  }
  const CurrentGpu gpu(device);
  const device::LaunchConfig config{.grid = grid_of((lines - 1) / kJoinThreads + 1),
                                    .block = kJoinThreads,
                                    .stream = stream.handle};
  operators::visit_scan_operator<Backend::kGpu>(op, [&]<class Op>(const Op& chosen) {
    device::launch(join_kernel<Op>, config, {chosen, first, second, joined}, lines);
  });
}

}  // namespace smemkit
