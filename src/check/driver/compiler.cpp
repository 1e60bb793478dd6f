#include "check/driver/compiler.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

#include "check/driver/errors.hpp"
#include "check/driver/installation.hpp"
#include "check/driver/process.hpp"
#include "check/driver/scratch_folder.hpp"
#include "check/report/source_files.hpp"
#include "check/report/terminal_text.hpp"

namespace smemkit::driver {
namespace {

namespace fs = std::filesystem;

// nvcc removes its intermediate files when it fails, so a full disk does not look full afterwards.
constexpr uintmax_t kCompilerBytes = uintmax_t{64} << 20;

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path find_nvcc() {
  const std::string help =
      "install the CUDA 13 toolkit (it needs no GPU), then put nvcc on PATH or name it in CUDACXX";
  if (const std::string chosen = environment_value("CUDACXX"); !chosen.empty()) {
    if (is_executable_file(chosen)) return chosen;
    if (const auto found = find_on_path(chosen)) return *found;
    throw CannotCheck(
        fmt::format("cannot find nvcc: CUDACXX is {}, which is not a program", chosen), help);
  }
  if (const auto found = find_on_path("nvcc")) return *found;
  for (const std::string& toolkit :
       {environment_value("CUDA_HOME"), environment_value("CUDA_PATH")}) {
    if (!toolkit.empty() && is_executable_file(toolkit + "/bin/nvcc")) return toolkit + "/bin/nvcc";
  }
  for (const char* nvcc : {SMEMKIT_BUILD_NVCC, "/usr/local/cuda/bin/nvcc"})
    if (is_executable_file(nvcc)) return nvcc;
  throw CannotCheck("cannot find nvcc, which is needed to check source files", help);
}

// A definition that is not plain goes into a header, out of the shell's sight.
void add_definitions(const std::vector<std::string>& definitions, const fs::path& scratch,
                     std::vector<std::string>& arguments) {
  std::string header;
  for (const std::string& definition : definitions) {
    const size_t equals = definition.find('=');
    if (definition.empty() || equals == 0 || definition.find_first_of("\r\n") != std::string::npos)
      throw CannotCheck(
          fmt::format("-D '{}': expected NAME or NAME=VALUE, on one line", definition));
    if (is_plain(definition)) {
      arguments.push_back("-D" + definition);
    } else {
      header += fmt::format("#define {} {}\n", definition.substr(0, equals),
                            equals == std::string::npos ? "1" : definition.substr(equals + 1));
    }
  }
  if (header.empty()) return;
  const fs::path path = scratch / "definitions.h";
  if (!(std::ofstream(path) << header << std::flush))
    throw CannotCheck(fmt::format("cannot write {}", path.string()));
  arguments.insert(arguments.end(), {"--pre-include", path});
}

// Machine code is built too: it tells each kernel's registers, and whatever the assembler refuses
// fails here as it would in the user's own build. The host's flags give each CUDA call its line.
std::vector<std::string> target_arguments(const diag::Architecture& architecture,
                                          const std::vector<std::string>& nvcc_flags) {
  const std::string_view version = architecture.name.substr(std::string_view("sm_").size());
  std::vector<std::string> arguments = {
      "-cudart",    "shared",
      "-Xcompiler", "-g1,-fno-optimize-sibling-calls",
      "-gencode",   fmt::format("arch=compute_{0},code=[sm_{0},compute_{0}]", version)};
  const auto is_debug = [](const std::string& flag) {
    return flag == "-G" || flag == "--device-debug";
  };
  if (std::ranges::none_of(nvcc_flags, is_debug)) arguments.emplace_back("-lineinfo");
  return arguments;
}

bool lacks_main(std::string_view messages) {
  return messages.find("undefined reference to `main'") != std::string_view::npos ||
         messages.find("undefined reference to 'main'") != std::string_view::npos ||
         messages.find("undefined symbol: main\n") != std::string_view::npos;
}

struct Compilation {
  bool failed = false;
  std::string messages;
};

Compilation run_nvcc(const std::vector<std::string>& arguments, const fs::path& scratch) {
  const fs::path log = scratch / "nvcc.log";
  const Outcome outcome = run({.program = find_nvcc(),
                               .arguments = arguments,
                               .environment = {"TMPDIR=" + scratch.string(), "LC_ALL=C"},
                               .log = log});
  if (const auto signal = SignalTrap::caught()) throw Interrupted{*signal};
  return {outcome.end.exit_code != 0, report::read_source(log).value_or(report::SourceText{}).text};
}

// smemkit's own headers come last in the search. They need C++20, which is not nvcc's default.
Compilation run_nvcc_with_own_headers(std::vector<std::string> arguments, const fs::path& scratch,
                                      Staging& staging) {
  const fs::path folder = installation_root() / "include";
  if (!fs::is_directory(folder / "smemkit")) return run_nvcc(arguments, scratch);
  // Through a link, since an installation's folder also holds other projects' headers.
  const fs::path headers = scratch / "include" / "smemkit";
  fs::create_directory(headers.parent_path());
  fs::create_directory_symlink(folder / "smemkit", headers);
  staging.add_stand_in(headers, fs::canonical(headers));
  arguments.push_back("-I" + headers.parent_path().string());

  Compilation first = run_nvcc(arguments, scratch);
  const bool names_standard = std::ranges::any_of(arguments, [](const std::string& argument) {
    return argument.starts_with("-std") || argument.starts_with("--std");
  });
  if (names_standard || first.messages.find(headers) == std::string::npos) return first;
  arguments.emplace_back("-std=c++20");
  return run_nvcc(arguments, scratch);
}

}  // namespace

std::optional<fs::path> find_ptxas() {
  try {
    const fs::path beside = fs::canonical(find_nvcc()).parent_path() / "ptxas";
    return is_executable_file(beside) ? beside : find_on_path("ptxas");
  } catch (const CannotCheck&) {
    return std::nullopt;
  }
}

bool is_source_file(const fs::path& path) {
  constexpr const char* kExtensions[] = {".cu", ".cpp", ".cc", ".cxx", ".c"};
  return std::ranges::any_of(kExtensions, [extension = path.extension()](const char* known) {
    return strcasecmp(extension.c_str(), known) == 0;
  });
}

fs::path compile(const std::vector<std::string>& sources, const CompileOptions& options,
                 const diag::Architecture& architecture, const fs::path& scratch,
                 Staging& staging) {
  require_executable_folder(scratch);
  fs::path program = scratch / "program";
  std::vector<std::string> arguments = target_arguments(architecture, options.nvcc_flags);
  for (const std::string& source : sources) {
    const auto [file, include_folder] = staging.stage_source(source);
    arguments.push_back(file);
    if (!include_folder.empty())
      arguments.insert(arguments.end(), {"-Xcompiler", "-iquote" + include_folder.string()});
  }
  for (const std::string& folder : options.include_folders)
    arguments.push_back("-I" + staging.stage_folder(folder).string());
  add_definitions(options.definitions, scratch, arguments);
  arguments.insert(arguments.end(), options.nvcc_flags.begin(), options.nvcc_flags.end());
  arguments.insert(arguments.end(), {"-o", program});

  const auto [failed, log] = run_nvcc_with_own_headers(std::move(arguments), scratch, staging);
  const std::string messages = staging.restore_paths(log);
  if (failed && lacks_main(messages)) {
    throw CannotCheck(fmt::format("no `main` function in {}{}", sources[0],
                                  sources.size() > 1 ? " or the other files" : ""),
                      "the checker runs a whole program: add a `main` that launches the kernels on "
                      "a small input, "
                      "or list the file that has one too");
  }
  std::istringstream lines(messages);
  for (std::string line; std::getline(lines, line);) std::cerr << report::printable(line) + "\n";
  if (const auto lack = lack_of_space(scratch, kCompilerBytes); failed && lack)
    throw CannotCheck("nvcc could not build the program, and " + *lack, kMoreSpaceHelp);
  if (failed) throw CannotCheck("nvcc could not build the program");
  if (!is_executable_file(program))
    throw CannotCheck("nvcc built no program",
                      "leave out any --nvcc-flag that stops before linking");
  return program;
}

}  // namespace smemkit::driver
