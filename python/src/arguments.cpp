#include "arguments.hpp"

namespace smemkit::python {

Dims dims_of(const nb::tuple& values) {
  Dims dims;
  for (const nb::handle value : values) dims.push_back(nb::cast<int64_t>(value));
  return dims;
}

nb::object tuple_of(const Dims& dims) {
  nb::object values = nb::steal(PyTuple_New(dims.size()));
  for (int axis = 0; axis < dims.size(); ++axis) {
    PyTuple_SetItem(values.ptr(), axis, nb::int_(dims[axis]).release().ptr());
  }
  return values;
}

DType dtype_named(std::string_view name) {
  if (const std::optional<DType> dtype = dtype_from_name(name)) return *dtype;
  throw nb::type_error(fmt::format("smemkit has no type {}", name).c_str());
}

}  // namespace smemkit::python
