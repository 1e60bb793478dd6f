#pragma once

// Conversions between Python's values and the library's. Numbers arrive checked.

#include <fmt/core.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <string>
#include <string_view>

#include "backend/invalid_argument.hpp"
#include "ops/words.hpp"
#include "smemkit/view.hpp"

namespace smemkit::python {

namespace nb = nanobind;

/// A device is a GPU's index, or this.
inline constexpr int kHost = -1;

inline int index_of(Device device) { return device.is_cuda() ? device.index : kHost; }
inline Device device_at(int index) { return index == kHost ? Device::cpu() : Device::cuda(index); }

Dims dims_of(const nb::tuple& values);
nb::object tuple_of(const Dims& dims);

DType dtype_named(std::string_view name);

/// The library's own refusal speaks of pointers.
inline void require_writable(std::string_view function, const View& out) {
  if (out.is_read_only()) throw_invalid(function, "out is read-only; expected a writable array");
}

/// The enumerator that the argument `name` of `function` names.
template <class Enum>
Enum chosen(std::string_view function, std::string_view name, nb::handle value) {
  std::string_view word;
  if (nb::try_cast(value, word)) {
    if (const std::optional<Enum> found = ops::enumerator_named<Enum>(word)) return *found;
  }
  std::string expected;
  for (const ops::Word<Enum>& known : ops::Words<Enum>::kAll) {
    expected += fmt::format("{}'{}'", expected.empty() ? "" : ", ", known.first);
  }
  throw_invalid(function, "{} is {}; expected one of {}", name, nb::repr(value).c_str(), expected);
}

}  // namespace smemkit::python
