#pragma once

#include <optional>

#include "smemkit/api.hpp"
#include "smemkit/array.hpp"
#include "smemkit/stream.hpp"
#include "smemkit/view.hpp"

namespace smemkit {

/// An array, or one number for all its elements. A number is not rounded to an array's type, and
/// has no say in the result's.
class ArrayOrNumber {
 public:
  ArrayOrNumber(double number = 0) : number_(number) {}
  ArrayOrNumber(const View& array) : array_(array) {}
  ArrayOrNumber(const Array& array) : array_(array.view()) {}

  /// Null for a number.
  [[nodiscard]] const View* array() const { return array_ ? &*array_ : nullptr; }
  [[nodiscard]] double number() const { return number_; }

 private:
  std::optional<View> array_;
  double number_ = 0;
};

struct RecurrenceOptions {
  /// An axis of the result.
  int64_t axis = -1;
  /// What comes before each line. An array has any real type, is on the result's device, and
  /// broadcasts to the result's shape without the axis.
  ArrayOrNumber initial{};
  /// Runs from the end of each line: h[t] = a[t] * h[t+1] + b[t].
  bool reverse = false;
};

/// `a` and `b` broadcast against each other; `a` is empty for a number. The type is the narrowest
/// float that holds both, where integers of 16 bits or fewer need float32 and wider ones float64.
SMEMKIT_API ArraySpec recurrence_result(const std::optional<ArraySpec>& a, const ArraySpec& b,
                                        const RecurrenceOptions& options = {});

/// h[t] = a[t] * h[t-1] + b[t] along one axis. `out` may be exactly `a` or `b`. Where `a` exceeds 1
/// in size, products of many factors may overflow though h does not; a zero h still stays zero.
SMEMKIT_API void recurrence(const ArrayOrNumber& a, const View& b, const View& out,
                            const RecurrenceOptions& options = {}, Stream stream = {});

}  // namespace smemkit
