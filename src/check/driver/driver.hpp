// `smemkit check` from end to end: compile, run, collect, report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/diag/settings.hpp"
#include "check/driver/compiler.hpp"
#include "check/driver/process.hpp"
#include "check/report/authorship.hpp"
#include "check/report/report.hpp"

namespace smemkit::driver {

struct Options {
  std::vector<std::string> inputs;  // source files, or one built program or Python script
  bool is_command = false;  // the one input is a command's first word, to be found as a shell would
  std::vector<std::string> program_arguments;
  CompileOptions compile;
  std::vector<std::string> launches;  // as `--launch` gives them
  report::CodeFolders code_folders;
  diag::Settings settings;  // but for findings_path, which the driver chooses
  std::optional<Seconds> timeout;
  report::Policy policy;
  std::vector<std::string> suppression_files;
  std::optional<uint64_t> max_conflicts;
  bool is_short = false;  // the text is for an editor
  std::optional<std::string> json_path;
  std::optional<std::string> sarif_path;
  std::optional<std::string> html_path;
};

// Writes the report, or the reason why there is none, to stderr. Returns the tool's exit code.
// For the length of the call it handles this process's termination signals and adopts its orphans.
int check(const Options& options);

}  // namespace smemkit::driver
