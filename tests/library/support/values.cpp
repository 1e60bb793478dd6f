#include "support/values.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <cstring>

#include "backend/dtype_traits.hpp"
#include "backend/visit_dtype.hpp"

namespace smemkit::test {
namespace {

template <class T>
using Arithmetic = std::conditional_t<std::is_arithmetic_v<T>, T, float>;

DType part_of(DType complex) {
  return complex == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}

bool agrees(Real got, Real expected, Real error, DType dtype, const TypeFacts& facts) {
  if (std::isnan(expected)) return std::isnan(got);
  if (got == expected) return true;
  if (std::isinf(expected) || !facts.is_float()) return false;
  if (error == 0) return got == rounded(expected, dtype);
  const Real allowed = error + facts.roundoff * (std::abs(expected) + error) + facts.tiniest;
  if (std::isinf(got)) return (got > 0 ? expected : -expected) + allowed > facts.highest;
  return std::abs(got - expected) <= allowed;
}

std::string position_text(int64_t number, const Dims& shape) {
  Dims index = shape;
  int64_t rest = number;
  for (int axis = shape.size() - 1; axis >= 0; rest /= shape[axis--]) {
    index[axis] = rest % shape[axis];
  }
  return fmt::format("element {} at {}", number, to_string(index));
}

}  // namespace

TypeFacts facts_of(DType dtype) {
  if (is_complex(dtype)) return facts_of(part_of(dtype));
  if (dtype == DType::kBool) return {0, 1, 0, 1};
  if (dtype == DType::kFloat16) return {-65504, 65504, 0x1p-11L, 0x1p-24L};
  if (dtype == DType::kBFloat16) return {-0x1.fep127L, 0x1.fep127L, 0x1p-8L, 0x1p-133L};
  return visit_real<float, float>(dtype, []<class T>(std::type_identity<T>) {
    using Limits = std::numeric_limits<T>;
    return TypeFacts{static_cast<Real>(Limits::lowest()), static_cast<Real>(Limits::max()),
                     static_cast<Real>(Limits::epsilon()) / 2,
                     Limits::is_integer ? 1 : static_cast<Real>(Limits::denorm_min())};
  });
}

Real accumulator_roundoff(DType result) { return result == DType::kFloat64 ? 0x1p-53L : 0x1p-24L; }

void encode(Real value, DType dtype, void* element) {
  if (is_complex(dtype)) {
    encode(value, part_of(dtype), element);
    encode(-value, part_of(dtype), static_cast<std::byte*>(element) + size_of(part_of(dtype)));
    return;
  }
  visit_real<Float16, BFloat16>(dtype, [&]<class T>(std::type_identity<T>) {
    const auto typed = static_cast<T>(static_cast<Arithmetic<T>>(value));
    std::memcpy(element, &typed, sizeof(T));
  });
}

Real decode(const void* element, DType dtype) {
  if (is_complex(dtype)) {
    const DType part = part_of(dtype);
    const Real real = decode(element, part);
    const Real imaginary = decode(static_cast<const std::byte*>(element) + size_of(part), part);
    return imaginary == -real ? real : kNan;
  }
  return visit_real<Float16, BFloat16>(dtype, [&]<class T>(std::type_identity<T>) {
    T typed;
    std::memcpy(&typed, element, sizeof(T));
    return static_cast<Real>(static_cast<Arithmetic<T>>(typed));
  });
}

uint64_t bits_of(Real integer) {
  return integer < 0 ? static_cast<int64_t>(integer) : static_cast<uint64_t>(integer);
}

Real wrapped(uint64_t bits, DType dtype) {
  if (dtype == DType::kBool) return bits != 0 ? 1 : 0;
  return visit_real<float, float>(dtype, [&]<class T>(std::type_identity<T>) {
    return static_cast<Real>(static_cast<T>(bits));
  });
}

Real truncated(Real value, DType dtype) { return wrapped(bits_of(std::trunc(value)), dtype); }

Real rounded(Real value, DType dtype) {
  alignas(double) std::array<std::byte, 2 * sizeof(double)> element{};
  encode(value, dtype, element.data());
  return decode(element.data(), dtype);
}

int64_t count_of(const Dims& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

std::vector<int64_t> offsets_of(const Dims& shape, const Dims& strides) {
  std::vector<int64_t> offsets(count_of(shape));
  if (offsets.empty()) return offsets;
  int64_t known = 1;
  for (int axis = shape.size() - 1; axis >= 0; known *= shape[axis--]) {
    for (int64_t number = known; number < known * shape[axis]; ++number) {
      offsets[number] = offsets[number - known] + strides[axis];
    }
  }
  return offsets;
}

Dims dense_strides(const Dims& shape) {
  Dims strides = shape;
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; stride *= shape[axis--]) strides[axis] = stride;
  return strides;
}

std::string looseness(const Expected& expected, DType dtype) {
  const Real tiniest = facts_of(dtype).tiniest;
  int64_t answers = 0;
  int64_t swamped = 0;
  for (std::size_t number = 0; number < expected.errors.size(); ++number) {
    const Real size = std::abs(expected.values[number]);
    if (!std::isfinite(size) || size < tiniest) continue;
    ++answers;
    if (!(expected.errors[number] < size)) ++swamped;
  }
  if (2 * swamped <= answers) return {};
  return fmt::format("the case proves nothing: the tolerance is larger than {} of its {} answers\n",
                     swamped, answers);
}

std::string differences(const Values& got, const Expected& expected, const ArraySpec& spec) {
  if (got.size() != expected.values.size()) {
    return fmt::format("{} elements; expected {}\n", got.size(), expected.values.size());
  }
  constexpr int64_t kMostShown = 6;
  const TypeFacts facts = facts_of(spec.dtype);
  std::string shown;
  int64_t count = 0;
  int64_t last = 0;
  for (int64_t number = 0; number < std::ssize(got); ++number) {
    const double error = expected.errors.empty() ? 0 : expected.errors[number];
    if (agrees(got[number], expected.values[number], error, spec.dtype, facts)) continue;
    last = number;
    if (++count > kMostShown) continue;
    shown +=
        fmt::format("  {} is {:.20g}; expected {:.20g}, within {:.2g} and a rounding\n",
                    position_text(number, spec.shape), got[number], expected.values[number], error);
  }
  if (count == 0) return {};
  return fmt::format("{} of {} results are wrong (an unwritten one has all its bits set):\n{}",
                     count, got.size(), shown) +
         fmt::format("  the last is {}\n", position_text(last, spec.shape));
}

}  // namespace smemkit::test
