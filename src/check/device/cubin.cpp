#include "check/device/cubin.hpp"

#include <gelf.h>

#include <cstring>
#include <memory>
#include <string_view>

namespace smemkit::device {
namespace {

// An entry of the section .nv.info. `cuobjdump -elf` calls these two kinds EIATTR_REGCOUNT and
// EIATTR_MIN_STACK_SIZE.
constexpr uint8_t kRegisterCount = 0x2F, kStackSize = 0x12;
constexpr uint8_t kSizedFormat = 4;  // in the other formats, `size` is itself the value
constexpr uint32_t kUnboundedStack = 0xFFFF'FFFF;

struct Attribute {
  uint8_t format, kind;
  uint16_t size;
};

struct FunctionValue {
  uint32_t symbol, value;
};

template <class T>
bool peek(std::string_view bytes, T& value) {
  if (bytes.size() < sizeof value) return false;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return true;
}

const char* symbol_name(Elf* elf, Elf_Scn* table, uint32_t index) {
  GElf_Shdr header;
  GElf_Sym symbol;
  if (gelf_getshdr(table, &header) == nullptr ||
      gelf_getsym(elf_getdata(table, nullptr), static_cast<int>(index), &symbol) == nullptr)
    return nullptr;
  return elf_strptr(elf, header.sh_link, symbol.st_name);
}

void read_attributes(Elf* elf, Elf_Scn* symbols, std::string_view bytes, ResourceTable& table) {
  for (Attribute attribute{}; peek(bytes, attribute);) {
    const size_t size = attribute.format == kSizedFormat ? attribute.size : 0;
    const std::string_view payload = bytes.substr(sizeof attribute, size);
    bytes.remove_prefix(sizeof attribute + payload.size());
    FunctionValue entry{};
    if ((attribute.kind != kRegisterCount && attribute.kind != kStackSize) || !peek(payload, entry))
      continue;
    const char* const name = symbol_name(elf, symbols, entry.symbol);
    if (name == nullptr || entry.value == kUnboundedStack) continue;
    KernelResources& resources = table[name];
    (attribute.kind == kRegisterCount ? resources.registers : resources.stack_bytes) = entry.value;
  }
}

}  // namespace

ResourceTable read_resources(std::string cubin) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(cubin.data(), cubin.size()),
                                                     elf_end);
  ResourceTable table;
  size_t names = 0;
  if (elf_getshdrstrndx(elf.get(), &names) != 0) return table;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* const name = elf_strptr(elf.get(), names, header.sh_name);
    if (name == nullptr || std::string_view(name) != ".nv.info") continue;
    const Elf_Data* const data = elf_rawdata(section, nullptr);
    if (data == nullptr || data->d_buf == nullptr) continue;
    read_attributes(elf.get(), elf_getscn(elf.get(), header.sh_link),
                    {static_cast<const char*>(data->d_buf), data->d_size}, table);
  }
  return table;
}

}  // namespace smemkit::device
