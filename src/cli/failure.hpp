#pragma once

#include <string_view>

namespace smemkit::cli {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitWrongCall = 2;

/// Prints `message` to stderr as one line, with control characters escaped.
void print_error(std::string_view message);

/// Prints the exception being handled and returns its exit code: `kExitWrongCall` for a
/// `std::invalid_argument` or the library's equivalent, else `kExitFailure`.
int report_failure();

}  // namespace smemkit::cli
