// smemkit._core, which smemkit/_core.pyi describes.

#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "arguments.hpp"
#include "backend/invalid_type.hpp"
#include "backend/on_gpu.hpp"
#include "bindings.hpp"
#include "fence.hpp"
#include "gil.hpp"
#include "operand.hpp"
#include "streaming/gpu_slots.hpp"
#include "streaming/streaming.hpp"

namespace smemkit::python {
namespace {

PyObject* exception_for(const Error& error) {
  if (error.kind() == Error::Kind::kDevice) return PyExc_RuntimeError;
  if (error.kind() == Error::Kind::kOutOfMemory) return PyExc_MemoryError;
  return dynamic_cast<const InvalidType*>(&error) != nullptr ? PyExc_TypeError : PyExc_ValueError;
}

/// The library calls an op's only input `in`, which Python cannot.
void raise_in_python(const Error& error) {
  std::string message = error.what();
  for (const std::string_view phrase : {": in ", "overlaps in;"}) {
    const std::size_t at = message.find(phrase);
    if (at == std::string::npos) continue;
    const std::size_t name = at + phrase.size() - 3;
    message = fmt::format("{}a{}", message.substr(0, name), message.substr(name + 2));
  }
  PyErr_SetString(exception_for(error), message.c_str());
}

void bind_arrays(nb::module_& module) {
  nb::class_<ArraySpec>(module, "Spec")
      .def("__init__",
           [](ArraySpec* self, const nb::tuple& shape, std::string_view dtype) {
             new (self) ArraySpec{dtype_named(dtype), dims_of(shape)};
           })
      .def_prop_ro("shape", [](const ArraySpec& self) { return tuple_of(self.shape); })
      .def_prop_ro("dtype", [](const ArraySpec& self) { return name_of(self.dtype); });

  nb::class_<Operand, ArraySpec>(module, "Operand")
      .def_prop_ro("device", [](const Operand& self) { return index_of(self.view.device()); })
      .def_prop_ro("nbytes",
                   [](const Operand& self) { return self.view.size() * size_of(self.dtype); })
      .def_ro("stream", &Operand::stream)
      .def("reinterpreted", [](const Operand& self, std::string_view dtype, bool is_writable) {
        return self.reinterpreted(dtype_named(dtype), is_writable);
      });
  module.def("from_capsule", &Operand::from_capsule);
  module.def("from_exchange", &Operand::from_exchange);

  nb::class_<Fence>(module, "Fence")
      .def(nb::init<int, uintptr_t>())
      .def("is_reached", &Fence::is_reached)
      .def("wait", &Fence::wait, nb::call_guard<WithoutGil>())
      .def("hold_back", &Fence::hold_back);
}

void bind_machine(nb::module_& module) {
  module.attr("version") = version();
  module.def("default_device", [] { return index_of(default_device()); });
  module.def("why_gpu_unusable", &why_gpu_unusable);
  module.def("parse_size", &streaming::parse_size);
  module.def(
      "release_memory",
      [](std::optional<int> index) {
        streaming::release_slots();
        for (const Device device : index ? std::vector{device_at(*index)} : started_gpus()) {
          synchronize(device);
          release_scratch(device);
        }
      },
      nb::arg().none(), nb::call_guard<WithoutGil>());
}

}  // namespace
}  // namespace smemkit::python

NB_MODULE(_core, module) {
  using namespace smemkit::python;
  // Calls may still be pending on the GPU at exit, with their operands.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& exception, void* /*payload*/) {
    try {
      std::rethrow_exception(exception);
    } catch (const smemkit::Error& error) {
      raise_in_python(error);
    } catch (const std::system_error& error) {
      PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), error.what()).ptr());
    }
  });
  wait_for_calls_at_exit();
  bind_arrays(module);
  bind_calls(module);
  bind_ops(module);
  bind_array_calls(module);
  bind_tensors(module);
  bind_xla(module);
  bind_machine(module);
}
