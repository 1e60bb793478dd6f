// smemkit._core, which smemkit/_core.pyi describes. Arguments arrive checked and converted.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <chrono>
#include <string>
#include <system_error>

#include "backend/invalid_argument.hpp"
#include "fence.hpp"
#include "operand.hpp"
#include "streaming/gpu_lanes.hpp"
#include "streaming/streaming.hpp"

namespace nb = nanobind;

namespace smemkit::python {
namespace {

constexpr int kHost = -1;
constexpr std::chrono::milliseconds kSignalInterval{50};

struct BoundOp {
  streaming::Op op;
};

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

int index_of(Device device) { return device.is_cuda() ? device.index : kHost; }
Device device_at(int index) { return index == kHost ? Device::cpu() : Device::cuda(index); }

/// The library calls an op's only input `in`, which Python cannot.
void raise_in_python(const Error& error) {
  std::string message = error.what();
  for (const std::string_view phrase : {": in ", "overlaps in;"}) {
    const std::size_t at = message.find(phrase);
    if (at != std::string::npos) message.replace(at + phrase.size() - 3, 2, "a");
  }
  PyObject* type = error.kind() == Error::Kind::kDevice ? PyExc_RuntimeError : PyExc_MemoryError;
  if (error.kind() == Error::Kind::kInvalidArgument) {
    const bool is_about_type = message.find(" has type ") != std::string::npos ||
                               message.find(" have type ") != std::string::npos;
    type = is_about_type ? PyExc_TypeError : PyExc_ValueError;
  }
  PyErr_SetString(type, message.c_str());
}

void require_writable(const BoundOp& bound, const Operand& out) {
  if (!out.view.is_read_only()) return;
  throw_invalid(streaming::function_name(bound.op), "out is read-only; expected a writable array");
}

void run(const BoundOp& bound, const Operand& first, const Operand& second, const Operand& out) {
  require_writable(bound, out);
  const View inputs[] = {first.view, second.view};
  const nb::gil_scoped_release released;
  streaming::apply(bound.op, inputs, out.view, reinterpret_cast<CUstream_st*>(first.stream));
}

void run_in_pieces(const BoundOp& bound, const Operand& first, const Operand& second,
                   const Operand& out, int device, std::optional<std::size_t> limit_bytes) {
  require_writable(bound, out);
  const View inputs[] = {first.view, second.view};
  auto last_look = std::chrono::steady_clock::now();
  const auto look_for_signals = [&](double /*done*/) {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_look < kSignalInterval) return;
    last_look = now;
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  const nb::gil_scoped_release released;
  const Device place = device_at(device);
  streaming::run(bound.op, inputs, out.view,
                 {place, limit_bytes ? *limit_bytes : streaming::default_limit_bytes(place),
                  look_for_signals});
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
      .def("wait", &Fence::wait, nb::call_guard<nb::gil_scoped_release>())
      .def("hold_back", &Fence::hold_back);
}

void bind_ops(nb::module_& module) {
  nb::class_<BoundOp>(module, "Op")
      .def_prop_ro("name", [](const BoundOp& self) { return streaming::function_name(self.op); })
      .def("result",
           [](const BoundOp& self, const ArraySpec& first, const ArraySpec& second) {
             const ArraySpec result = streaming::result_of(self.op, first, second);
             return nb::make_tuple(tuple_of(result.shape), name_of(result.dtype));
           })
      .def("reach",
           [](const BoundOp& self, const ArraySpec& in, const ArraySpec& weights) {
             return tuple_of(streaming::reach_of(self.op, in, weights));
           })
      .def("run", &run)
      .def("run_in_pieces", &run_in_pieces, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none());

  using Tuple = const nb::tuple&;
  module.def("add", [] { return BoundOp{streaming::AddOptions{}}; });
  module.def("matmul", [](int precision) {
    return BoundOp{MatmulOptions{.precision = static_cast<Precision>(precision)}};
  });
  module.def("transpose", [](Tuple axes) { return BoundOp{TransposeOptions{dims_of(axes)}}; });
  module.def("scan", [](int64_t axis, int op, bool exclusive) {
    return BoundOp{ScanOptions{axis, static_cast<ScanOp>(op), exclusive}};
  });
  module.def("reduce", [](Tuple axes, int op, bool keepdims) {
    return BoundOp{ReduceOptions{dims_of(axes), static_cast<ReduceOp>(op), keepdims}};
  });
  module.def("moving_average", [](Tuple window, Tuple axes, Tuple origin, int mode, double cval) {
    return BoundOp{MovingAverageOptions{dims_of(window), dims_of(axes), dims_of(origin),
                                        static_cast<Mode>(mode), cval}};
  });
  module.def("stencil", [](int64_t steps, Tuple axes, Tuple origin, int mode, double cval) {
    return BoundOp{
        StencilOptions{steps, dims_of(axes), dims_of(origin), static_cast<Mode>(mode), cval}};
  });
}

void bind_machine(nb::module_& module) {
  module.attr("version") = version();
  module.def("default_device", [] { return index_of(default_device()); });
  module.def("why_gpu_unusable", &why_gpu_unusable);
  module.def("parse_size", &streaming::parse_size);
  module.def(
      "release_memory",
      [](int device) {
        streaming::release_lanes();
        synchronize(device_at(device));
        release_scratch(device_at(device));
      },
      nb::call_guard<nb::gil_scoped_release>());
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
  bind_arrays(module);
  bind_ops(module);
  bind_machine(module);
}
