#include "check/analysis/host_symbols.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "check/ptx/names.hpp"

namespace smemkit::analysis {
namespace {

namespace fs = std::filesystem;

// libdw's own search for separate debug files may go to the network.
int no_separate_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                     GElf_Word, char**) {
  return -1;
}

constexpr Dwfl_Callbacks kCallbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                       .find_debuginfo = no_separate_file};

struct LoadedFile {
  fs::path path;
  Dwarf_Addr start = 0;
};

LoadedFile file_of(Dwfl_Module* module) {
  LoadedFile file;
  if (module == nullptr) return file;
  file.path =
      dwfl_module_info(module, nullptr, &file.start, nullptr, nullptr, nullptr, nullptr, nullptr);
  return file;
}

// The checker's libraries have a folder to themselves.
CodeOwner owner_of(const fs::path& file, Dwfl* session) {
  const fs::path own =
      file_of(dwfl_addrmodule(session, reinterpret_cast<uintptr_t>(&file_of))).path;
  if (file.parent_path() == own.parent_path()) return CodeOwner::kChecker;
  constexpr std::string_view kSystemLibraries[] = {"libc.so", "libstdc++.so", "libgomp.so", "ld-"};
  const bool is_system = std::ranges::any_of(
      kSystemLibraries, [&](auto name) { return file.filename().native().starts_with(name); });
  return is_system ? CodeOwner::kSystem : CodeOwner::kProgram;
}

std::string symbol_at(Dwfl_Module* module, uintptr_t address) {
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* name =
      dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name == nullptr || offset >= symbol.st_size) {
    const LoadedFile file = file_of(module);
    return fmt::format("{}+{:#x}", file.path.filename().string(), address - file.start);
  }
  const std::string_view versioned = name;
  return ptx::function_name(versioned.substr(0, versioned.find_first_of(".@")));
}

Dwarf_Word number_of(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
  return value;
}

diag::SourceLocation place_in(Dwarf_Die* unit, const char* file, Dwarf_Word line) {
  if (file == nullptr) return {};
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  return {fs::path(folder == nullptr ? "" : folder) / file, static_cast<uint32_t>(line)};
}

// Adds the functions whose code holds `address`, outermost first. Those of local classes, such as
// lambdas, lie within functions that do not hold it.
bool find_functions(Dwarf_Die parent, Dwarf_Addr address, std::vector<Dwarf_Die>& functions) {
  Dwarf_Die die;
  for (int end = dwarf_child(&parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
    const bool holds = dwarf_haspc(&die, address) > 0;
    const int tag = dwarf_tag(&die);
    if (holds && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
      functions.push_back(die);
    if (find_functions(die, address, functions) || holds) return true;
  }
  return false;
}

std::vector<HostFrame> frames_in(Dwarf_Die* unit, Dwarf_Addr address) {
  std::vector<Dwarf_Die> functions;
  find_functions(*unit, address, functions);
  Dwarf_Line* row = dwarf_getsrc_die(unit, address);
  Dwarf_Files* files = nullptr;
  int line = 0;
  if (dwarf_lineno(row, &line) != 0 || dwarf_getsrcfiles(unit, &files, nullptr) != 0) return {};

  std::vector<HostFrame> frames;
  diag::SourceLocation where = place_in(unit, dwarf_linesrc(row, nullptr, nullptr), line);
  for (auto function = functions.rbegin(); function != functions.rend(); ++function) {
    const char* name = dwarf_diename(&*function);
    frames.push_back({.function = name == nullptr ? "?" : name, .where = where});
    const Dwarf_Word file = number_of(&*function, DW_AT_call_file);
    where = place_in(unit, dwarf_filesrc(files, file, nullptr, nullptr),
                     number_of(&*function, DW_AT_call_line));
  }
  return frames;
}

std::vector<HostFrame> frames_at(Dwfl* session, uintptr_t address) {
  Dwfl_Module* module = dwfl_addrmodule(session, address);
  if (module == nullptr) return {};
  const CodeOwner owner = owner_of(file_of(module).path, session);
  // Clang leaves out the index of units by address, so each is asked.
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr;
       owner == CodeOwner::kProgram && (unit = dwfl_module_nextcu(module, unit, &bias));) {
    if (dwarf_haspc(unit, address - bias) <= 0) continue;
    if (auto frames = frames_in(unit, address - bias); !frames.empty()) return frames;
  }
  return {{owner, symbol_at(module, address), {}}};
}

}  // namespace

std::vector<HostFrame> HostSymbols::frames_of(std::span<const uintptr_t> stack) {
  if (!session_) session_.reset(dwfl_begin(&kCallbacks), dwfl_end);
  // Libraries may have come and gone. Those that remain keep what was read from them.
  dwfl_report_begin(session_.get());
  dwfl_linux_proc_report(session_.get(), getpid());
  dwfl_report_end(session_.get(), nullptr, nullptr);
  std::vector<HostFrame> frames;
  for (const uintptr_t address : stack)
    std::ranges::move(frames_at(session_.get(), address), std::back_inserter(frames));
  return frames;
}

}  // namespace smemkit::analysis
