#pragma once

#include <nanobind/nanobind.h>

namespace smemkit::python {

/// The classes that run an op and describe its split.
void bind_calls(nanobind::module_& module);

/// For each op, the function from its options to an `Op`.
void bind_ops(nanobind::module_& module);
void bind_array_calls(nanobind::module_& module);
void bind_tensors(nanobind::module_& module);
void bind_xla(nanobind::module_& module);

}  // namespace smemkit::python
