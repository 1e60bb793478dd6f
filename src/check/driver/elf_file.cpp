#include "check/driver/elf_file.hpp"

#include <elf.h>

#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string_view>

namespace smemkit::driver {
namespace {

// Every read is checked against the file's size, and throws std::out_of_range.
class Reader {
 public:
  Reader(const std::filesystem::path& path, uint64_t size)
      : file_(path, std::ios::binary), size_(size) {}

  template <class T>
  std::vector<T> array(uint64_t offset, uint64_t count) {
    if (offset > size_ || count > (size_ - offset) / sizeof(T)) throw std::out_of_range("ELF");
    std::vector<T> values(count);
    file_.seekg(static_cast<std::streamoff>(offset));
    if (!file_.read(reinterpret_cast<char*>(values.data()), count * sizeof(T)))
      throw std::out_of_range("ELF");
    return values;
  }

  template <class T>
  std::vector<T> contents(const Elf64_Shdr& section) {
    return array<T>(section.sh_offset, section.sh_size / sizeof(T));
  }

 private:
  std::ifstream file_;
  uint64_t size_;
};

std::string_view string_at(const std::vector<char>& table, uint64_t offset) {
  const char* start = &table.at(offset);
  return {start, strnlen(start, table.size() - offset)};
}

std::optional<ElfFile> parse(Reader reader) {
  const Elf64_Ehdr header = reader.array<Elf64_Ehdr>(0, 1)[0];
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
    return std::nullopt;
  const auto sections = reader.array<Elf64_Shdr>(header.e_shoff, header.e_shnum);
  const auto section_names = reader.contents<char>(sections.at(header.e_shstrndx));

  ElfFile elf;
  for (const Elf64_Shdr& section : sections) {
    if (string_at(section_names, section.sh_name) == ".nvFatBinSegment") elf.has_device_code = true;
    if (section.sh_type == SHT_DYNAMIC) {
      const auto names = reader.contents<char>(sections.at(section.sh_link));
      for (const Elf64_Dyn& entry : reader.contents<Elf64_Dyn>(section)) {
        if (entry.d_tag == DT_NEEDED)
          elf.needed_libraries.emplace_back(string_at(names, entry.d_un.d_val));
      }
    } else if (section.sh_type == SHT_DYNSYM) {
      const auto names = reader.contents<char>(sections.at(section.sh_link));
      for (const Elf64_Sym& symbol : reader.contents<Elf64_Sym>(section)) {
        // When nvcc links host code alone, it adds device code that is never registered.
        const std::string_view name = string_at(names, symbol.st_name);
        if (symbol.st_shndx == SHN_UNDEF &&
            (name == "__cudaRegisterFatBinary" || name == "__cudaUnregisterFatBinary"))
          elf.imports_cuda_runtime = true;
      }
    }
  }
  return elf;
}

}  // namespace

std::optional<ElfFile> read_elf_file(const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) return std::nullopt;
  try {
    return parse(Reader(path, size));
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

}  // namespace smemkit::driver
