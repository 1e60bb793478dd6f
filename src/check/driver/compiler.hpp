// Builds the user's sources with nvcc, in the way that the checker needs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "check/diag/architecture.hpp"
#include "check/driver/staging.hpp"

namespace smemkit::driver {

struct CompileOptions {
  std::vector<std::string> include_folders;
  std::vector<std::string> definitions;  // "NAME" or "NAME=value"
  std::vector<std::string> nvcc_flags;   // handed to nvcc as they are

  bool empty() const {
    return include_folders.empty() && definitions.empty() && nvcc_flags.empty();
  }
};

// By its extension, in either case.
bool is_source_file(const std::filesystem::path& path);

// The assembler beside the nvcc that would be used, if there is one.
std::optional<std::filesystem::path> find_ptxas();

// Returns the program, which lies in `scratch`. nvcc's own messages go to stderr.
// Throws CannotCheck or Interrupted.
std::filesystem::path compile(const std::vector<std::string>& sources,
                              const CompileOptions& options, const diag::Architecture& architecture,
                              const std::filesystem::path& scratch, Staging& staging);

}  // namespace smemkit::driver
