#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "backend/cuda_device.hpp"
#include "smemkit/view.hpp"

// Argument checks that ops share. Each throws in the name of the public function `op`.
namespace smemkit {

struct NamedInput {
  std::string_view name;
  const View& view;
};

enum class InPlace : bool { kRefused, kAllowed };

/// Checks that `out` is a writable `result` that overlaps neither itself nor an input, and that
/// all arrays really are on one device. That device stays current while this object lives.
class CheckedCall {
 public:
  CheckedCall(std::string_view op, std::initializer_list<NamedInput> inputs, const View& out,
              const ArraySpec& result, InPlace in_place = InPlace::kRefused);

  [[nodiscard]] bool on_gpu() const { return gpu_.has_value(); }

 private:
  std::optional<CurrentGpu> gpu_;
};

/// Refuses complex types and impossible shapes.
void require_real(std::string_view op, std::string_view name, const ArraySpec& spec);

void require_same_dtype(std::string_view op, const ArraySpec& a, const ArraySpec& b);

/// Refuses an enum `value` that was cast from an integer outside 0 to `last`.
void require_enumerator(std::string_view op, std::string_view name, int value, int last);

template <class Enum>
void require_enumerator(std::string_view op, std::string_view name, Enum value, Enum last) {
  require_enumerator(op, name, static_cast<int>(value), static_cast<int>(last));
}

/// The shape that both broadcast to by NumPy's rule, if there is one.
std::optional<Dims> broadcast_shape(const Dims& a, const Dims& b);

/// A read-only view with stride 0 along the axes that `view` lacks or has only one element of.
View broadcast_to(const View& view, const Dims& shape);

}  // namespace smemkit
