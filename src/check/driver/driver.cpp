#include "check/driver/driver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "check/advice/wording.hpp"
#include "check/driver/collect.hpp"
#include "check/driver/drop_in_runtime.hpp"
#include "check/driver/errors.hpp"
#include "check/driver/launch/launch_program.hpp"
#include "check/driver/progress_display.hpp"
#include "check/driver/python.hpp"
#include "check/driver/report_file.hpp"
#include "check/driver/scratch_folder.hpp"
#include "check/report/gates.hpp"
#include "check/report/grouping.hpp"
#include "check/report/html/html.hpp"
#include "check/report/json.hpp"
#include "check/report/library_code.hpp"
#include "check/report/sarif.hpp"
#include "check/report/short_text.hpp"
#include "check/report/source_files.hpp"
#include "check/report/text.hpp"
#include "support/status_line.hpp"

namespace smemkit::driver {
namespace {

namespace fs = std::filesystem;

constexpr int kLoaderFailure = 127;  // the dynamic loader's exit code

void require_file(const std::string& input) {
  std::error_code error;
  const fs::file_status status = fs::status(input, error);
  if (error) throw CannotCheck(fmt::format("cannot open {}: {}", input, error.message()));
  if (fs::is_directory(status))
    throw CannotCheck(fmt::format("{} is a folder; expected .cu files or a built program", input));
}

// A file in the working folder wins over a program of the same name on PATH.
fs::path find_program(const Options& options) {
  const std::string& name = options.inputs[0];
  if (options.inputs.size() > 1) {
    throw CannotCheck(
        fmt::format("{} is not a source file; expected .cu files, or one built program",
                    *std::ranges::find_if_not(options.inputs, is_source_file)),
        "the program's own arguments go after `--`, and headers are found with -I");
  }
  const bool has_folder = name.find('/') != std::string::npos;
  if (const auto python = interpreter_for(name)) return *python;
  if (std::error_code error; !has_folder && (options.is_command || !fs::exists(name, error))) {
    if (const auto found = find_on_path(name)) return *found;
    if (options.is_command) throw CannotCheck(fmt::format("cannot find {} on PATH", name));
  }
  require_file(name);
  if (!is_executable_file(name)) {
    throw CannotCheck(
        fmt::format("{} is neither a source file nor an executable program", name),
        "CUDA sources end in .cu; to check the kernels of a header, say how to --launch them");
  }
  return has_folder ? name : "./" + name;
}

fs::path compile(const Options& options, const fs::path& scratch, Staging& staging) {
  std::vector<LaunchText> launches;
  std::ranges::transform(options.launches, std::back_inserter(launches), parse_launch);
  if (!launches.empty() && !options.program_arguments.empty())
    throw CannotCheck("--launch runs no `main`, so nothing takes the arguments after `--`");
  for (const std::string& input : options.inputs) {
    if (!is_source_file(input) && !is_header_file(input))
      throw CannotCheck(
          fmt::format("--launch needs CUDA sources or headers, and {} is neither", input));
    require_file(input);
  }
  Compiler compiler(options.compile, *options.settings.architecture, scratch, staging);
  return build_program(options.inputs, launches, compiler);
}

fs::path prepare_program(const Options& options, const fs::path& scratch, Staging& staging) {
  if (!options.launches.empty()) return compile(options, scratch, staging);
  if (options.inputs.empty())
    throw CannotCheck("nothing to check; expected .cu files or a built program");
  if (!options.is_command && std::ranges::all_of(options.inputs, is_source_file))
    return compile(options, scratch, staging);
  fs::path program = find_program(options);
  if (!options.compile.empty()) {
    throw CannotCheck(
        fmt::format("-I, -D and --nvcc-flag apply to source files, but {} is already built",
                    options.inputs[0]));
  }
  return program;
}

Outcome run_checked(const fs::path& program, const Options& options, const DropInRuntime& runtime,
                    const diag::Settings& settings, const fs::path& scratch,
                    diag::FindingsReader& reader) {
  ProgressDisplay progress;
  Command command{.program = program,
                  .arguments = options.program_arguments,
                  .environment = runtime.environment(),
                  .timeout = options.timeout,
                  .while_running =
                      [&](Seconds elapsed) {
                        reader.poll();
                        progress.update(reader.run(), elapsed);
                      },
                  .awaits_descendants = true};
  if (const std::string& script = options.inputs[0]; interpreter_for(script))
    command.arguments.insert(command.arguments.begin(), {"--", script});
  std::ranges::move(settings.to_environment(), std::back_inserter(command.environment));
  std::ranges::move(python_environment(scratch), std::back_inserter(command.environment));
  return run(command);
}

report::Report make_report(const Options& options) {
  const ScratchFolder scratch;
  DropInRuntime runtime(scratch.path());
  Staging staging(scratch.path());
  const fs::path program = prepare_program(options, scratch.path(), staging);
  const std::optional<ElfFile> elf = read_elf_file(program);
  if (elf) require_replaceable_runtime(*elf, options.inputs[0]);

  diag::Settings settings = options.settings;
  settings.findings_path = scratch.path() / "findings";
  settings.ptxas_path = find_ptxas().value_or("");
  settings.trace |= options.html_path.has_value();
  diag::FindingsReader reader(settings.findings_path);
  const Outcome outcome = run_checked(program, options, runtime, settings, scratch.path(), reader);

  Ending ending{.program = outcome.end, .interrupted_by = SignalTrap::caught()};
  if (outcome.timed_out) ending.timed_out_after = options.timeout;
  ending.stopped_descendants = outcome.stopped_descendants;
  if (elf && !elf->needed_libraries.empty() && outcome.end.exit_code == kLoaderFailure)
    ending.known_gaps = runtime.loading_failures(program);
  if (const auto lack = lack_of_space(scratch.path(), kLeastFreeBytes)) {
    ending.known_gaps.push_back({.cause = diag::Cause::kLimit,
                                 .message = *lack + ", so findings may have been lost",
                                 .help = {kMoreSpaceHelp}});
  }

  report::Report report = collect(std::move(reader).finish(), std::move(ending));
  show_user_paths(report, staging);
  report.architecture = *settings.architecture;
  report.policy = options.policy;
  report.main_file = options.inputs[0];
  for (const std::string& input : options.inputs)
    report.subject += (report.subject.empty() ? "" : " ") + input;
  if (options.settings.trace) report.traced_block = settings.trace_block;
  return report;
}

std::vector<report::Suppression> read_suppressions(const std::vector<std::string>& paths) {
  std::vector<report::Suppression> all;
  for (const std::string& path : paths) {
    try {
      std::error_code error;
      if (!fs::exists(fs::status(path, error))) throw report::BadSuppressions(error.message());
      const auto file = report::read_source(path);
      if (!file) {
        throw report::BadSuppressions(fmt::format("expected a readable file of at most {} MiB",
                                                  report::kMaxSuppressionBytes >> 20));
      }
      std::ranges::move(report::parse_suppressions(file->text), std::back_inserter(all));
    } catch (const report::BadSuppressions& error) {
      throw CannotCheck(fmt::format("cannot read suppressions from {}: {}", path, error.what()));
    }
  }
  return all;
}

// Suppressions and advice take each finding alone, and at its innermost line.
void edit_findings(report::Report& report, std::span<const report::Suppression> suppressions,
                   const report::CodeFolders& folders) {
  report::Authorship authorship(report, folders);
  report::suppress(report, suppressions);
  report::fold_library_warnings(report, authorship);
  report.advice = advice::advise(report.findings, report.array_uses);
  report::lead_with_own_lines(report, authorship);
  report::group_by_cause(report.findings);
  report::group_by_cause(report.folded);
}

struct Output {
  ReportFile file;
  void (*write)(const report::Report&, std::ostream&);
};

std::vector<Output> open_outputs(const Options& options) {
  std::vector<std::string> inputs = options.inputs;
  std::ranges::copy(options.suppression_files, std::back_inserter(inputs));
  std::vector<Output> outputs;
  const auto open = [&](const std::optional<std::string>& path, decltype(Output::write) write) {
    if (!path) return;
    const ReportFile file(*path, inputs);
    if (std::ranges::any_of(outputs,
                            [&](const Output& each) { return each.file.is_same_as(file); }))
      throw CannotCheck(fmt::format("two reports cannot both be written to {}", *path));
    outputs.push_back({file, write});
  };
  open(options.json_path, report::write_json);
  open(options.sarif_path, report::write_sarif);
  open(options.html_path, report::write_html);
  return outputs;
}

report::Palette stderr_palette() {
  const char* no_colour = std::getenv("NO_COLOR");
  return {.colour = support::stderr_is_terminal() && (no_colour == nullptr || *no_colour == '\0')};
}

}  // namespace

int check(const Options& options) {
  const report::Palette palette = stderr_palette();
  try {
    const std::vector<report::Suppression> suppressions =
        read_suppressions(options.suppression_files);
    const std::vector<Output> outputs = open_outputs(options);
    const SignalTrap trap;
    report::Report report = make_report(options);
    edit_findings(report, suppressions, options.code_folders);
    if (options.max_conflicts) report::limit_conflicts(report, *options.max_conflicts);
    std::cerr << (options.is_short ? report::to_short_text : report::to_text)(report, palette);
    for (const Output& output : outputs)
      output.file.write([&](std::ostream& out) { output.write(report, out); });
    return report::exit_code(report);
  } catch (const Interrupted& interrupted) {
    std::cerr << "smemkit: interrupted while compiling; nothing was checked\n";
    return report::kExitSignalBase + interrupted.signal;
  } catch (const std::runtime_error& error) {  // CannotCheck, or the file system's refusal
    std::cerr << fmt::format("smemkit: {}: {}\n", palette.paint(report::Tone::kError, "error"),
                             error.what());
    return report::kExitWrongCall;
  }
}

}  // namespace smemkit::driver
