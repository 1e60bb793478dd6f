// The user's Python code that has led to a CUDA call, if the checked program is a Python one.
#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "check/diag/finding.hpp"

namespace smemkit::analysis {

struct PythonFrame {
  std::string function;
  diag::SourceLocation where;

  auto operator<=>(const PythonFrame&) const = default;
};

// The calling thread's innermost few frames outside installed packages and hidden folders. Runs no
// Python code, so the device's lock may be held.
std::vector<PythonFrame> python_stack();

// As pytest names it: "tests/test_norm.py::test_rows[64]". Empty outside a test.
std::string running_test();

// One lives throughout each CUDA call. A thread that keeps the interpreter's lock during its call
// may be waiting for the device's, so python_stack() in another gives up at once.
class PythonCall {
 public:
  PythonCall();
  ~PythonCall();
  PythonCall(const PythonCall&) = delete;
  PythonCall& operator=(const PythonCall&) = delete;

 private:
  bool keeps_interpreter_;
};

// For the code of adapters, and code that a framework generates.
void hide_python_folder(std::string folder);

// Whether a file belongs to Python itself or to an installed package.
bool is_installed_with_python(std::string_view path);

bool is_python_process();
// Whether an address lies in the file that holds the interpreter.
bool is_in_python_interpreter(const void* address);

}  // namespace smemkit::analysis
