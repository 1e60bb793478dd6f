// What a check of Python code needs: an interpreter for a script, and the frameworks' adapters.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace smemkit::driver {

// The `python3` on PATH if `input` is a Python script that cannot run through a shebang.
// Throws CannotCheck.
std::optional<std::filesystem::path> interpreter_for(const std::string& input);

// "NAME=value" entries that make every Python under the check load the adapters.
std::vector<std::string> python_environment(const std::filesystem::path& scratch);

}  // namespace smemkit::driver
