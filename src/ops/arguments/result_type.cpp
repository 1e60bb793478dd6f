#include "ops/arguments/result_type.hpp"

#include "backend/dtype_traits.hpp"
#include "backend/invalid_type.hpp"
#include "ops/arguments/validate.hpp"

namespace smemkit {
namespace {

bool is_integer(DType dtype) { return dtype >= DType::kInt8 && dtype <= DType::kUInt64; }

/// Whether every value of the integer or bool type `narrow` is one of `wide`.
bool holds(DType wide, DType narrow) {
  if (wide == narrow || (narrow == DType::kBool && is_integer(wide))) return true;
  return is_integer(wide) && is_integer(narrow) && size_of(wide) > size_of(narrow) &&
         (is_unsigned(narrow) || !is_unsigned(wide));
}

}  // namespace

DType result_type(std::string_view op, operators::Kind kind, DType in, std::optional<DType> asked) {
  using enum operators::Kind;
  if (asked) require_enumerator(op, "dtype", *asked, DType::kComplex128);
  const auto checked = [&](DType dtype, bool is_possible, std::string_view expected) {
    if (is_possible) return dtype;
    throw_invalid_type(op, "dtype is {} for an input of type {}; expected {}", name_of(dtype),
                       name_of(in), expected);
  };
  const auto floating = [&](DType dtype) {
    return checked(dtype, is_floating(dtype), "a float type");
  };
  if (kind == kMinIndex || kind == kMaxIndex) {
    const DType dtype = asked.value_or(DType::kInt64);
    return checked(dtype, is_integer(dtype) && !is_unsigned(dtype), "a signed integer type");
  }
  if (is_floating(in)) return floating(asked.value_or(in));
  if (kind == kSum || kind == kProduct) {
    const DType dtype = asked.value_or(sum_dtype(in));
    return checked(dtype, is_integer(dtype) || is_floating(dtype), "an integer or a float type");
  }
  if (kind == kMin || kind == kMax) {
    const DType dtype = asked.value_or(in);
    return checked(dtype, holds(dtype, in) || is_floating(dtype),
                   "a float type, or one that holds every element");
  }
  return floating(asked.value_or(DType::kFloat64));
}

}  // namespace smemkit
