#include "engines/fold/problem.hpp"

#include "operators/table.hpp"

namespace smemkit {

std::size_t fold_state_bytes(const operators::Choice& op, Device device) {
  std::size_t bytes = 0;
  const auto measure = [&]<class Op>(const Op&) { bytes = sizeof(typename Op::State); };
  if (device.is_cuda()) {
    operators::visit_fold_operator<operators::Backend::kGpu>(op, measure);
  } else {
    operators::visit_fold_operator<operators::Backend::kCpu>(op, measure);
  }
  return bytes;
}

}  // namespace smemkit
