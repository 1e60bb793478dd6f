// Puts the checker's CUDA libraries in the place of NVIDIA's, and tells when that cannot work.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "check/diag/finding.hpp"
#include "check/driver/elf_file.hpp"

namespace smemkit::driver {

class DropInRuntime {
 public:
  // Finds the library relative to the running tool. Throws CannotCheck.
  explicit DropInRuntime(const std::filesystem::path& scratch);

  // "NAME=value" entries that make a program and its children load it.
  std::vector<std::string> environment() const;

  // Asks the dynamic loader, without running `program`, which libraries and CUDA functions it
  // lacks.
  std::vector<diag::Incomplete> loading_failures(const std::filesystem::path& program) const;

 private:
  void preload(std::string_view library);

  std::filesystem::path scratch_;
  std::string preloaded_;
};

// Throws CannotCheck, saying how to rebuild, if the program's runtime cannot be replaced.
void require_replaceable_runtime(const ElfFile& program, const std::string& name);

}  // namespace smemkit::driver
