// What a checked program's adapters know about it, and the checker cannot see for itself.
#pragma once

#include <cstdint>
#include <string>

#include "check/diag/finding.hpp"

namespace smemkit::diag {

// What a process is doing. It holds until the process gives another.
struct Context {
  std::string test;          // "tests/test_norm.py::test_rows[64]"; empty outside a test
  SourceLocation host_line;  // the user's line that launches kernels now; may be unknown

  bool operator==(const Context&) const = default;
};

// Code that the user cannot change: whatever agrees with every field below `library` that is set.
struct LibraryCode {
  std::string library;   // "CuPy"
  std::string kernel;    // its whole name
  std::string variable;  // an array that the library lays out
  std::string folder;    // absolute

  bool operator==(const LibraryCode&) const = default;
};

// Work for the GPU that ran on the CPU instead, unchecked.
struct HostWork {
  std::string library;    // "PyTorch"
  std::string operation;  // "aten::add"
  uint64_t count = 1;
};

}  // namespace smemkit::diag
