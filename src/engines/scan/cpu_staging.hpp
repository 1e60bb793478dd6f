#pragma once

#include <array>
#include <functional>
#include <optional>

#include "engines/common/cpu_lines.hpp"
#include "engines/scan/cpu_tile.hpp"
#include "engines/scan/problem.hpp"

namespace smemkit::cpu {

inline constexpr int64_t kMostScannedLines = 512;

/// Presents a scan's arrays as tiles of an 8-byte working type, in the order of the scan.
class ScanStaging {
 public:
  ScanStaging(const ScanProblem& problem, DType working);

  [[nodiscard]] const Lines& lines() const { return lines_; }

  /// Calls `scan` for each tile of `group` from `first_row` to before `end_row`. With `stores`, it
  /// then takes the tile's results to the output.
  void for_each_tile(const Tile& group, int64_t first_row, int64_t end_row, bool stores,
                     const std::function<void(const ScanPlanes&)>& scan) const;

  /// Reads what each line of `group` starts from, if that is an array.
  bool read_initial(const Tile& group, double* values) const;

 private:
  /// An array, from the first element in the scan's order.
  struct Operand {
    Elements<void> elements;
    Convert convert;  ///< Null for an array that is used where it lies.
  };

  [[nodiscard]] Operand operand(const View& view, ScanProblem::Operand which) const;

  const ScanProblem& problem_;
  DType working_;
  Lines lines_;
  Operand in_;
  Operand out_;
  std::optional<Operand> factor_;
};

}  // namespace smemkit::cpu
