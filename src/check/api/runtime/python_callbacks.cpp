// C functions that call Python functions, for adapters that replace a Cython module's exports.
// Those of ctypes cannot serve, since they swallow exceptions.
#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "check/api/exports.hpp"

// From Python's stable ABI. They are weak, since most checked programs have no interpreter.
extern "C" {
struct PyObject;
#define SMEMKIT_FROM_PYTHON __attribute__((weak, visibility("default")))
SMEMKIT_FROM_PYTHON int PyGILState_Ensure();
SMEMKIT_FROM_PYTHON void PyGILState_Release(int state);
SMEMKIT_FROM_PYTHON PyObject* PyObject_CallFunction(PyObject* function, const char* format, ...);
SMEMKIT_FROM_PYTHON double PyFloat_AsDouble(PyObject* number);
SMEMKIT_FROM_PYTHON uint64_t PyLong_AsUnsignedLongLongMask(PyObject* number);
SMEMKIT_FROM_PYTHON void Py_IncRef(PyObject* object);
SMEMKIT_FROM_PYTHON void Py_DecRef(PyObject* object);
}

namespace {

using Word = uint64_t;

struct PythonCallback {
  PyObject* function = nullptr;
  int64_t on_exception = 0;
};

constexpr size_t kMaxCallbacks = 160;
std::array<PythonCallback, kMaxCallbacks> python_callbacks;
size_t python_callback_count = 0;

// An exception stays set for the caller.
template <class Result>
[[gnu::noinline]] Result call_python(const PythonCallback& callback, const std::array<Word, 8>& a) {
  const int state = PyGILState_Ensure();
  auto result = static_cast<Result>(callback.on_exception);
  if (PyObject* const value = PyObject_CallFunction(callback.function, "KKKKKKKK", a[0], a[1], a[2],
                                                    a[3], a[4], a[5], a[6], a[7])) {
    if constexpr (std::is_same_v<Result, float>)
      result = static_cast<float>(PyFloat_AsDouble(value));
    else
      result = PyLong_AsUnsignedLongLongMask(value);
    Py_DecRef(value);
  }
  PyGILState_Release(state);
  return result;
}

template <class Result, size_t kIndex>
Result enter_python(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) {
  return call_python<Result>(python_callbacks[kIndex], {a, b, c, d, e, f, g, h});
}

template <class Result, size_t... kIndices>
void* entry_point(size_t index, std::index_sequence<kIndices...>) {
  constexpr std::array kEntries = {enter_python<Result, kIndices>...};
  return reinterpret_cast<void*>(kEntries[index]);
}

}  // namespace

// A C function whose parameters are integers or pointers, and whose result is one too, or a float.
// It calls `function` with its first eight arguments as words, of which those that the caller did
// not pass are arbitrary. Null if there are too many. The caller holds the interpreter's lock.
SMEMKIT_EXPORT void* smemkit_check_python_callback(PyObject* function, bool returns_float,
                                                   int64_t on_exception) {
  if (python_callback_count == kMaxCallbacks) return nullptr;
  const size_t index = python_callback_count++;
  Py_IncRef(function);
  python_callbacks[index] = {function, on_exception};
  constexpr auto kIndices = std::make_index_sequence<kMaxCallbacks>();
  return returns_float ? entry_point<float>(index, kIndices) : entry_point<Word>(index, kIndices);
}
