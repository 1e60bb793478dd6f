// The value of `--launch`: NAME<<<GRID, BLOCK[, BYTES]>>>(ARGUMENT, ...).
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace smemkit::driver {

// Types and expressions are C++ that holds no statement, comment, string or directive.
struct LaunchArgument {
  enum class Kind : uint8_t { kValue, kSeededArray, kOutputArray, kFile };

  Kind kind = Kind::kValue;
  std::string text;                // a value, the type of an array's elements, or a path
  std::vector<std::string> parts;  // the expressions within a value's braces, or an array's extents

  bool is_array() const { return kind != Kind::kValue; }
};

struct LaunchText {
  std::string whole;
  std::string name;                // "blas::axpy"
  std::string template_arguments;  // "<float, 16>"; may be empty
  std::string grid;                // one to three expressions, with commas between
  std::string block;
  std::string shared_bytes = "0";
  std::vector<LaunchArgument> arguments;
};

// Throws CannotCheck.
LaunchText parse_launch(std::string_view text);

}  // namespace smemkit::driver
