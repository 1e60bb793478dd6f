#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness.hpp"

namespace smemkit::bench {

/// A rival's way to do a job, from the job's input to its output.
struct Peer {
  std::string name;
  std::function<void(const View& in, const View& out)> run;
};

/// Checks one call of a memory-bound op on random data, then times it beside a device copy of as
/// many bytes, and beside `peers`, which are checked too.
class Jobs {
 public:
  explicit Jobs(Report& report) : report_(report) {}

  void add(const ArraySpec& a, const Dims& b_shape, const std::vector<Peer>& peers = {});
  void transpose(const ArraySpec& in, const Dims& axes, const std::vector<Peer>& peers = {});
  void scan(const ArraySpec& in, int axis, ScanOp op = ScanOp::kSum,
            const std::vector<Peer>& peers = {});
  void reduce(const ArraySpec& in, const Dims& axes, ReduceOp op = ReduceOp::kSum,
              const std::vector<Peer>& peers = {});
  void moving_average(const ArraySpec& in, const Dims& window, const Dims& axes,
                      Mode mode = Mode::kReflect, const std::vector<Peer>& peers = {});
  /// With random weights of shape `window`.
  void dense_stencil(const ArraySpec& in, const Dims& window, const Dims& axes,
                     Mode mode = Mode::kReflect);
  /// Diffusion on float32 of rank 2 or 3, by the 5- or 7-point stencil. The rate is per step.
  void star_stencil(const Dims& shape, int steps);

 private:
  struct Job;
  void measure(const Job& job, const std::vector<Peer>& peers);

  Report& report_;
};

}  // namespace smemkit::bench
