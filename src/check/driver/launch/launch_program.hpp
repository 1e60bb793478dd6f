// Builds a program from the user's sources: around their `main`, or around each `--launch`.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "check/driver/compiler.hpp"
#include "check/driver/launch/launch_text.hpp"

namespace smemkit::driver {

// With launches, a `main` of the user's does not run, and a source may be a header.
// Throws CannotCheck or Interrupted.
std::filesystem::path build_program(const std::vector<std::string>& sources,
                                    const std::vector<LaunchText>& launches, Compiler& compiler);

bool is_header_file(const std::filesystem::path& path);

}  // namespace smemkit::driver
