#pragma once

#include <functional>
#include <optional>
#include <regex>
#include <string>
#include <vector>

#include "smemkit/smemkit.hpp"

namespace smemkit::bench {

/// One way to do a job. `run` queues it on the default stream.
struct Contender {
  std::string name;
  std::function<void()> run;
};

struct Timing {
  std::string name;
  double milliseconds;
};

/// Median times of the contenders, after a warm-up. They take turns, so that a card which slows
/// under load slows them all.
std::vector<Timing> race(const std::vector<Contender>& contenders, int rounds = 9);

/// One case's results. The first timing is smemkit's, and the rest are what it is held against.
struct Row {
  std::string group;
  std::string name;
  std::string unit;  ///< "GB/s" or "TFLOP/s".
  double work;       ///< Bytes, counting each input and output once; or floating-point operations.
  std::vector<Timing> timings;
  /// Further figures, such as errors, by name.
  std::vector<std::pair<std::string, double>> figures{};

  [[nodiscard]] double rate(const Timing& timing) const;
  /// smemkit's speed over that of timing `index`.
  [[nodiscard]] double ratio(std::size_t index) const;
};

/// Collects rows, printing each as it comes.
class Report {
 public:
  explicit Report(const std::string& filter) : filter_(filter) {}

  /// Whether the user asked for the case "<group> <name>".
  [[nodiscard]] bool wants(const std::string& group, const std::string& name) const;
  void add(Row row);
  /// Records a wrong result, in place of a timing.
  void fail(const std::string& group, const std::string& name, const std::string& why);

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] const std::vector<std::string>& failures() const { return failures_; }

 private:
  std::regex filter_;
  std::vector<Row> rows_;
  std::vector<std::string> failures_;
};

/// What floats are drawn from. Integers are always normal values times 20, rounded.
enum class Fill {
  kNormal,   ///< Standard normal values.
  kGaps,     ///< The same, with 1% NaN.
  kFactors,  ///< From 0.9 to 1.
};

/// On the GPU.
Array random_array(const ArraySpec& spec, uint64_t seed, Fill fill = Fill::kNormal);

enum class Spread {
  kNormal,
  kPositive,
  kScaledRows,     ///< Each by a factor from 1e-15 to 1e15.
  kScaledColumns,  ///< Likewise.
  kScaledEntries,  ///< Each by a factor from 1e-6 to 1e6.
};

/// Changes the values of a contiguous float32 matrix on the GPU.
void spread_values(const View& matrix, Spread spread);

// The suites.
void run_memory_cases(Report& report);
void run_operator_cases(Report& report);
void run_filter_cases(Report& report);
void run_sweep(Report& report, int cases, uint64_t seed);
void run_matmul_cases(Report& report);

}  // namespace smemkit::bench
