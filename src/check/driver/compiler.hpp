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

struct Compilation {
  bool failed = false;
  std::string messages;  // with the paths that the compiler was given
};

// Its functions throw CannotCheck or Interrupted.
class Compiler {
 public:
  Compiler(const CompileOptions& options, const diag::Architecture& architecture,
           std::filesystem::path scratch, Staging& staging);

  // Returns the path under which the compiler is to get that source.
  std::filesystem::path add_source(const std::string& source);

  std::string preprocess(const std::filesystem::path& file);
  Compilation build(const std::vector<std::filesystem::path>& files,
                    const std::vector<std::string>& flags);
  // Prints a build's messages to stderr, and returns its program, which lies in the scratch folder.
  std::filesystem::path accept(const Compilation& build) const;

  const std::filesystem::path& scratch() const { return scratch_; }
  const Staging& staging() const { return staging_; }

 private:
  Compilation run(std::vector<std::string> arguments);
  // Prints the messages, and throws if it failed.
  void show(const Compilation& result) const;

  std::filesystem::path scratch_;
  Staging& staging_;
  std::string version_;                 // "90a"
  std::vector<std::string> arguments_;  // those of every run
  std::vector<std::string> source_flags_;
};

}  // namespace smemkit::driver
