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
  if (std::string chosen = environment_value("CUDACXX"); !chosen.empty()) {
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

bool has_flag(const std::vector<std::string>& arguments,
              std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(arguments, [&](const std::string& argument) {
    return std::ranges::any_of(starts, [&](auto start) { return argument.starts_with(start); });
  });
}

Compilation run_nvcc(const std::vector<std::string>& arguments, const fs::path& scratch) {
  const fs::path log = scratch / "nvcc.log";
  const Outcome outcome = run({.program = find_nvcc(),
                               .arguments = arguments,
                               .environment = {"TMPDIR=" + scratch.string(), "LC_ALL=C"},
                               .log = log});
  if (const auto signal = SignalTrap::caught()) throw Interrupted{*signal};
  return {outcome.end.exit_code != 0, report::read_source(log).value_or(report::SourceText{}).text};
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

Compiler::Compiler(const CompileOptions& options, const diag::Architecture& architecture,
                   fs::path scratch, Staging& staging)
    : scratch_(std::move(scratch)),
      staging_(staging),
      version_(architecture.name.substr(std::string_view("sm_").size())) {
  require_executable_folder(scratch_);
  for (const std::string& folder : options.include_folders)
    arguments_.push_back("-I" + staging.stage_folder(folder).string());
  add_definitions(options.definitions, scratch_, arguments_);
  arguments_.insert(arguments_.end(), options.nvcc_flags.begin(), options.nvcc_flags.end());

  // smemkit's own headers come last in the search, and through a link, since an installation's
  // folder also holds other projects' headers.
  const fs::path folder = installation_root() / "include" / "smemkit";
  if (!fs::is_directory(folder)) return;
  const fs::path headers = scratch_ / "include" / "smemkit";
  fs::create_directory(headers.parent_path());
  fs::create_directory_symlink(folder, headers);
  staging.add_stand_in(headers, fs::canonical(headers));
  arguments_.push_back("-I" + headers.parent_path().string());
}

fs::path Compiler::add_source(const std::string& source) {
  const auto [file, include_folder] = staging_.stage_source(source);
  if (!include_folder.empty())
    source_flags_.insert(source_flags_.end(), {"-Xcompiler", "-iquote" + include_folder.string()});
  return file;
}

// smemkit's own headers need C++20, which is not nvcc's default.
Compilation Compiler::run(std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), source_flags_.begin(), source_flags_.end());
  arguments.insert(arguments.end(), arguments_.begin(), arguments_.end());
  Compilation first = run_nvcc(arguments, scratch_);
  if (has_flag(arguments, {"-std", "--std"}) ||
      first.messages.find(scratch_ / "include" / "smemkit") == std::string::npos)
    return first;
  arguments.push_back(arguments_.emplace_back("-std=c++20"));
  return run_nvcc(arguments, scratch_);
}

std::string Compiler::preprocess(const fs::path& file) {
  const fs::path output = scratch_ / "preprocessed.ii";
  std::vector<std::string> arguments = {"-E", file, "-o", output};
  if (!has_flag(arguments_, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"}))
    arguments.push_back("-arch=compute_" + version_);
  if (const Compilation result = run(std::move(arguments)); result.failed) show(result);
  std::ostringstream text;
  text << std::ifstream(output).rdbuf();
  return std::move(text).str();
}

// Machine code is built too: it tells each kernel's registers, and whatever the assembler refuses
// fails here as it would in the user's own build. The host's flags give each CUDA call its line.
Compilation Compiler::build(const std::vector<fs::path>& files,
                            const std::vector<std::string>& flags) {
  std::vector<std::string> arguments = {
      "-cudart",    "shared",
      "-Xcompiler", "-g1,-fno-optimize-sibling-calls",
      "-gencode",   fmt::format("arch=compute_{0},code=[sm_{0},compute_{0}]", version_),
      "-o",         scratch_ / "program"};
  if (std::ranges::count(arguments_, "-G") + std::ranges::count(arguments_, "--device-debug") == 0)
    arguments.emplace_back("-lineinfo");
  arguments.insert(arguments.end(), files.begin(), files.end());
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  return run(std::move(arguments));
}

void Compiler::show(const Compilation& result) const {
  std::istringstream lines(staging_.restore_paths(result.messages));
  for (std::string line; std::getline(lines, line);) std::cerr << report::printable(line) + "\n";
  if (const auto lack = lack_of_space(scratch_, kCompilerBytes); result.failed && lack)
    throw CannotCheck("nvcc could not build the program, and " + *lack, kMoreSpaceHelp);
  if (result.failed) throw CannotCheck("nvcc could not build the program");
}

fs::path Compiler::accept(const Compilation& build) const {
  show(build);
  fs::path program = scratch_ / "program";
  if (!is_executable_file(program))
    throw CannotCheck("nvcc built no program",
                      "leave out any --nvcc-flag that stops before linking");
  return program;
}

}  // namespace smemkit::driver
