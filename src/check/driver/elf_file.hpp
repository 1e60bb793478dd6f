// The few facts about a program file that tell whether its CUDA runtime can be replaced.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace smemkit::driver {

struct ElfFile {
  std::vector<std::string> needed_libraries;
  bool has_device_code = false;
  bool imports_cuda_runtime = false;  // its device code is registered with a shared library
};

// Nothing for a file that is not well-formed 64-bit ELF, such as a script.
std::optional<ElfFile> read_elf_file(const std::filesystem::path& path);

}  // namespace smemkit::driver
