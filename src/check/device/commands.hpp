// What a stream or a graph's node can be given to do. A command holds all that it needs, so that
// it can run later, and more than once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "check/device/library_memory.hpp"
#include "check/diag/launch.hpp"

namespace smemkit::device {

struct Kernel;

struct LaunchShape {
  diag::Dim3 grid = {1, 1, 1};
  diag::Dim3 block = {1, 1, 1};
  uint64_t shared_bytes = 0;
  bool is_cooperative = false;
  std::optional<diag::Dim3> cluster;
};

struct Launch {
  const Kernel* kernel;
  LaunchShape shape;
  std::vector<std::byte> arguments;
  bool may_start_early = false;  // programmatic stream serialization
};

struct Extent {
  uint64_t row_bytes = 0;
  uint64_t rows = 1;
  uint64_t slices = 1;

  bool empty() const { return row_bytes == 0 || rows == 0 || slices == 0; }
};

// Where the rows of an Extent lie.
struct Rows {
  uint64_t address = 0;
  uint64_t pitch = 0;
  uint64_t slice_pitch = 0;
  bool must_be_known = false;  // the call says that this is not ordinary host memory
};

struct Copy {
  Rows to, from;
  Extent extent;
  // The source's rows, packed, if they were taken from ordinary host memory before the copy's turn.
  std::vector<std::byte> staged;
  bool outlasts_its_call = false;  // although that is synchronous
};

struct Fill {
  Rows to;
  Extent extent;
  uint32_t value = 0;
  uint32_t value_bytes = 1;
};

// The point in a stream from which a stream-ordered allocation may be used.
struct Allocate {
  uint64_t address;
};

struct Free {
  uint64_t address;
};

// Runs on a thread of the device's.
struct HostCall {
  std::function<void()> function;
};

// The work of a library that is computed on the host, such as a cuBLAS product.
struct LibraryCall {
  std::string name;
  std::function<void(LibraryMemory&)> run;
};

// Only orders other work. In a graph it may also wait for an event or record one, by handle.
struct Marker {
  uintptr_t awaited_event = 0;
  uintptr_t recorded_event = 0;
};

using Command = std::variant<Launch, Copy, Fill, Allocate, Free, HostCall, LibraryCall, Marker>;

}  // namespace smemkit::device
