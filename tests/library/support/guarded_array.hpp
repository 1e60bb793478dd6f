#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "smemkit/array.hpp"
#include "support/values.hpp"

namespace smemkit::test {

/// How an array lies in its allocation.
struct Layout {
  /// Empty means row-major.
  Dims strides{};
  /// Spare elements before the lowest one, which misalign it.
  int64_t shift = 0;
  /// On each side. With none, a memory checker sees a stray read.
  int64_t guard_bytes = 256;
};

using Bytes = std::vector<uint8_t>;

/// An array on any device. Its gaps, its guard zones and, until `store`, its elements are poison:
/// every bit is set, which is a NaN in each float type.
class GuardedArray {
 public:
  GuardedArray(const ArraySpec& spec, Device device, const Layout& layout = {});
  GuardedArray(const ArraySpec& spec, Device device, const Values& values,
               const Layout& layout = {});

  [[nodiscard]] const View& view() const { return view_; }
  operator const View&() const { return view_; }

  void store(const Values& values);
  /// Undoes whatever has been written since `store`.
  void restore() const;
  /// What `store` left, after rounding and broadcasting.
  [[nodiscard]] Values stored() const { return decoded(stored_); }

  // These wait for the default stream.
  [[nodiscard]] Bytes allocation() const;
  [[nodiscard]] Values values() const { return decoded(allocation()); }
  [[nodiscard]] bool is_unchanged() const { return allocation() == stored_; }
  /// Describes the first change outside the elements; empty if there is none.
  [[nodiscard]] std::string stray_write() const;

 private:
  struct Placement {
    int64_t first_byte;  // Of the element whose indices are all zero.
    int64_t bytes;
  };

  static Placement place(const ArraySpec& spec, const Layout& layout);
  [[nodiscard]] Values decoded(const Bytes& bytes) const;
  [[nodiscard]] std::vector<int64_t> byte_offsets() const;

  Placement placement_;
  Bytes stored_;
  Array memory_;
  View view_;
};

}  // namespace smemkit::test
