// Puts the checker's CUDA runtime in the place of NVIDIA's, and tells when that cannot work.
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

  // Adds the checker's stand-ins for the other libraries that `program` links.
  void stand_in_for(const ElfFile& program);

  // "NAME=value" entries that make a program and its children load it.
  std::vector<std::string> environment() const;

  // Asks the dynamic loader, without running `program`, which libraries and CUDA functions it
  // lacks.
  std::vector<diag::Incomplete> loading_failures(const std::filesystem::path& program) const;

  // One reason for each program or library, of all that the run loaded, that has its own way to a
  // GPU.
  std::vector<diag::Incomplete> unchecked_files() const;

 private:
  void preload(std::string_view library);

  std::filesystem::path scratch_;
  std::string preloaded_;
};

// Throws CannotCheck, saying how to rebuild, if the program's runtime cannot be replaced.
void require_replaceable_runtime(const ElfFile& program, const std::string& name);

// One reason for each linked library that drives the GPU itself and has no stand-in.
std::vector<diag::Incomplete> unchecked_libraries(const ElfFile& program);

}  // namespace smemkit::driver
