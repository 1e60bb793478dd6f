#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

#include "smemkit/view.hpp"

namespace smemkit::python {

/// An array that was borrowed through DLPack. Its memory lives as long as this object.
struct Operand : ArraySpec {
  /// From what `__dlpack__` returned. The capsule is not consumed: it frees the tensor itself.
  static Operand from_capsule(nanobind::handle capsule, uintptr_t stream);

  /// Through the table of C functions in `type(array).__dlpack_c_exchange_api__`, which also
  /// names the library's current stream.
  static Operand from_exchange(nanobind::handle table, nanobind::handle array);

  /// The same memory, as a type of the same size, or writable whatever its library said.
  [[nodiscard]] Operand reinterpreted(DType new_dtype, bool is_writable) const;

  View view;
  uintptr_t stream;
  nanobind::object owner;
};

}  // namespace smemkit::python
