#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/guarded_array.hpp"
#include "support/reference.hpp"

namespace smemkit::test {

struct Operand {
  ArraySpec spec;
  Values values;
  Layout layout{};
  /// On the CPU, wherever the op runs.
  bool on_host = false;
};

/// One call of an op, for any device.
struct Case {
  /// The op and its options, as text.
  std::string call_text;
  std::vector<Operand> inputs;
  ArraySpec result;
  std::function<void(const std::vector<View>& inputs, const View& out, Stream stream)> call;
  std::function<Expected(const std::vector<Dense>& inputs)> expect;
  Layout out_layout{};
  /// The input that is also the output.
  std::optional<int> in_place{};
  /// The data are such that a sound implementation rounds only the result.
  bool exact = false;
  /// Scratch memory that is allowed beyond 2% of the inputs.
  int64_t extra_scratch_bytes = 0;
  /// The same call made in parts that pass states on, for the ops that have them.
  std::function<void(const std::vector<View>& inputs, const View& out)> call_in_parts{};
};

using OperandOrNumber = std::variant<double, Operand>;

template <class... Operands>
std::vector<Operand> list_of(Operands&... operands) {
  std::vector<Operand> list;
  (list.push_back(std::move(operands)), ...);
  return list;
}

Dims broadcast(const Dims& a, const Dims& b);
int64_t bytes_of(const ArraySpec& spec);

std::string boundary_text(const Dims& axes, const AxisList<Mode>& modes,
                          const AxisList<double>& cvals);

template <class Options>
std::string boundary_text(const Options& options) {
  return boundary_text(options.axes, options.modes.empty() ? AxisList{options.mode} : options.modes,
                       options.cvals.empty() ? AxisList{options.cval} : options.cvals);
}

Case add_case(Operand a, Operand b);
Case transpose_case(Operand in, const TransposeOptions& options = {});
Case scan_case(Operand in, const ScanOptions& options = {});
Case reduce_case(Operand in, const ReduceOptions& options = {});
/// `initial` stands in for that of `options`.
Case recurrence_case(OperandOrNumber a, Operand b, const RecurrenceOptions& options = {},
                     OperandOrNumber initial = 0.0);
Case ewma_case(Operand in, const EwmaOptions& options);
Case matmul_case(Operand a, Operand b, const MatmulOptions& options = {});
Case moving_average_case(Operand in, const MovingAverageOptions& options);
Case stencil_case(Operand in, Operand weights, const StencilOptions& options = {},
                  std::optional<Operand> source = {});

/// The case with `call_in_parts` as its call. No array may be empty.
Case in_parts(Case whole);

/// The call, with the type, shape and layout of each array.
std::string describe(const Case& test_case);

/// A case's arrays on a device, with the output poisoned. The case must outlive it.
class Trial {
 public:
  Trial(const Case& test_case, Device device);

  /// Queues the op, whose inputs are read-only views.
  void call(Stream stream = {}) const;
  /// Puts every array back as it was before `call`.
  void restore() const;

  [[nodiscard]] const GuardedArray& input(int number) const { return arrays_[number]; }
  [[nodiscard]] const GuardedArray& out() const { return arrays_[out_number_]; }
  [[nodiscard]] Expected expected() const;

  /// Describes wrong results, writes outside the output, changed inputs, and a tolerance that zeros
  /// would meet; empty if there are none.
  [[nodiscard]] std::string faults(const Expected& expected) const;

 private:
  const Case& case_;
  std::vector<GuardedArray> arrays_;
  std::size_t out_number_;
};

/// Runs a case once. Returns its faults, or what it threw, with its description; empty if it
/// passed.
std::string faults_of(const Case& test_case, Device device);

}  // namespace smemkit::test
