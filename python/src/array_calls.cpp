// Keys and quick runs for the calls on NumPy's arrays that smemkit/ndimage/_replay.py remembers.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arguments.hpp"
#include "bindings.hpp"
#include "call_key.hpp"
#include "gil.hpp"
#include "operand.hpp"
#include "ops/bound_op.hpp"

namespace smemkit::python {
namespace {

constexpr Py_ssize_t kMostValueBytes = 1 << 15;

class Buffer {
 public:
  explicit Buffer(nb::handle array) {
    if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&buffer_); }

  /// None for a complex type, another byte order or a misaligned array, whose formats are longer.
  [[nodiscard]] std::optional<DType> dtype() const {
    using enum DType;
    constexpr std::string_view kCodes = "?bBhHiIlLefd";
    constexpr DType kTypes[] = {kBool,   kInt8,  kUInt8,  kInt16,   kUInt16,  kInt32,
                                kUInt32, kInt64, kUInt64, kFloat16, kFloat32, kFloat64};
    const std::size_t place = kCodes.find(buffer_.format[0]);
    if (place == std::string_view::npos || buffer_.format[1] != 0) return {};
    return kTypes[place];
  }

  [[nodiscard]] View view() const {
    const std::optional<DType> type = dtype();
    if (!type) throw nb::type_error("the array is not of plain real numbers");
    Dims shape;
    Dims strides;
    for (int axis = 0; axis < buffer_.ndim; ++axis) {
      shape.push_back(buffer_.shape[axis]);
      strides.push_back(buffer_.strides[axis] / buffer_.itemsize);
    }
    return buffer_.readonly != 0
               ? View(static_cast<const void*>(buffer_.buf), *type, shape, Device::cpu(), strides)
               : View(buffer_.buf, *type, shape, Device::cpu(), strides);
  }

  /// Appends the type and rank to `key`, and if asked the shape and values. Gives false if it
  /// cannot.
  bool describe(bool with_values, std::string& key) {
    if (!dtype() || buffer_.ndim > kMaxRank) return false;
    key += {buffer_.format[0], static_cast<char>(buffer_.ndim)};
    if (!with_values) return true;
    if (buffer_.len > kMostValueBytes) return false;
    key.append(reinterpret_cast<const char*>(buffer_.shape), buffer_.ndim * sizeof(Py_ssize_t));
    key.resize(key.size() + buffer_.len);
    return PyBuffer_ToContiguous(&key[key.size() - buffer_.len], &buffer_, buffer_.len, 'C') == 0;
  }

 private:
  Py_buffer buffer_{};
};

/// `arrays` are the inputs but for the weights, and then the output.
void run_on_buffers(const ops::BoundOp& op, const Operand* weights, const nb::args& arrays) {
  std::vector<View> views;
  views.reserve(arrays.size());
  // The caller holds NumPy's arrays, so their memory outlives the buffers.
  for (const nb::handle array : arrays) views.push_back(Buffer(array).view());
  const View out = views.at(views.size() - 1);
  require_writable(op.name, out);
  views.pop_back();
  if (weights != nullptr) views.push_back(weights->view);
  const WithoutGil released(WithoutGil::for_call(op.name, out.device()));
  op.apply(views, out, {});
}

class ArrayCalls {
 public:
  /// `dtypes` are the objects that a key may know by their address.
  explicit ArrayCalls(nb::tuple dtypes) : dtypes_(std::move(dtypes)) {}

  /// Bytes that are equal only for calls that differ in no more than the shapes and values of
  /// `images`, which are among the arguments. None if an argument has no such description.
  [[nodiscard]] nb::object key(nb::handle function, const nb::tuple& arguments,
                               const nb::dict& options, const nb::list& images) const {
    std::string arrays;
    const CallKey call(function, arguments, options, [&](nb::handle value) {
      using enum CallKey::Kind;
      if (is_dtype(value)) return kConstant;
      if (!value.type().is(array_type_) && !is_instance(value, scalar_type_)) return kUnknown;
      char number = 0;
      for (const nb::handle image : images) {
        if (image.is(value)) break;
        ++number;
      }
      const bool is_image = static_cast<std::size_t>(number) < images.size();
      arrays += {number, is_image ? 'I' : value.type().is(array_type_) ? 'A' : 'S'};
      try {
        return Buffer(value).describe(!is_image, arrays) ? kArray : kUnknown;
      } catch (const nb::python_error&) {
        return kUnknown;
      }
    });
    if (!call.is_complete()) return nb::none();
    const std::size_t length = arrays.size();
    arrays += call.bytes();
    arrays.append(reinterpret_cast<const char*>(&length), sizeof(length));
    return nb::bytes(arrays.data(), arrays.size());
  }

 private:
  static bool is_instance(nb::handle value, nb::handle type) {
    return PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
  }

  [[nodiscard]] bool is_dtype(nb::handle value) const {
    if (!value.is_type() && !is_instance(value, dtype_type_)) return false;
    for (const nb::handle dtype : dtypes_) {
      if (dtype.is(value)) return true;
    }
    return false;
  }

  nb::tuple dtypes_;
  nb::module_ numpy_ = nb::module_::import_("numpy");
  nb::object array_type_ = numpy_.attr("ndarray");
  nb::object scalar_type_ = numpy_.attr("number");
  nb::object dtype_type_ = numpy_.attr("dtype");
};

}  // namespace

void bind_array_calls(nb::module_& module) {
  module.def("run_on_buffers", &run_on_buffers, nb::arg("op"), nb::arg("weights").none(),
             nb::arg("arrays"));
  nb::class_<ArrayCalls>(module, "ArrayCalls")
      .def(nb::init<nb::tuple>())
      .def("key", &ArrayCalls::key);
}

}  // namespace smemkit::python
