#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <system_error>

#include "cli/command.hpp"
#include "cli/failure.hpp"

#if SMEMKIT_BUILD_LIBRARY
#include "cli/commands.hpp"
#endif
#if SMEMKIT_BUILD_CHECKER
#include "cli/check.hpp"
#endif

namespace smemkit::cli {
namespace {

constexpr const char* kFooter =
    "Examples:\n"
#if SMEMKIT_BUILD_LIBRARY
    "  smemkit moving-average signal.npy --window 31 -o smooth.npy\n"
    "  smemkit reduce image.npy --op mean --axis 0,1\n"
#endif
#if SMEMKIT_BUILD_CHECKER
    "  smemkit check kernel.cu\n"
#endif
    "\nRun `smemkit SUBCOMMAND --help` for a subcommand's options and examples.";

void add_parameter(CLI::App& app, const Parameter& parameter) {
  const bool positional = !parameter.name.starts_with('-');
  const std::string names =
      parameter.short_name.empty() ? parameter.name : parameter.short_name + "," + parameter.name;
  if (!positional && parameter.value_name.empty()) {
    app.add_flag(names)->description(parameter.help)->disable_flag_override();
    return;
  }
  app.add_option(names, CLI::callback_t{}, parameter.help)
      ->type_name(parameter.value_name)
      ->required(positional || parameter.required);
}

[[maybe_unused]] void add_subcommand(CLI::App& tool, const Command& command) {
  CLI::App* app = tool.add_subcommand(command.name, command.summary);
  for (const Parameter& parameter : command.parameters) add_parameter(*app, parameter);
  std::string footer = "Examples:";
  for (const std::string& example : command.examples) {
    footer += fmt::format("\n  smemkit {}{}{}", command.name, example.empty() ? "" : " ", example);
  }
  app->footer(footer);
  app->callback([app, command] {
    Arguments arguments;
    for (const Parameter& parameter : command.parameters) {
      const CLI::Option* option = app->get_option(parameter.name);
      if (option->count() > 0) arguments[parameter.name] = option->results().back();
    }
    command.run(arguments);
  });
}

/// The parser would only say that a subcommand is required.
void require_known_subcommand(CLI::App& tool, const std::string& word) {
  if (word.starts_with('-')) return;
  std::string names;
  for (const CLI::App* app : tool.get_subcommands({})) {
    if (app->get_name() == word) return;
    names += (names.empty() ? "" : ", ") + app->get_name();
  }
  throw std::invalid_argument(fmt::format("no subcommand '{}'; expected one of {}", word, names));
}

int run(int argc, char** argv) {
  CLI::App tool("Tiled GPU kernels for arrays, and a CUDA checker that needs no GPU.", "smemkit");
  tool.set_version_flag("--version", "smemkit " SMEMKIT_VERSION, "Print the version and exit");
  tool.require_subcommand(0, 1);
  int exit_code = 0;
#if SMEMKIT_BUILD_LIBRARY
  for (const Command& command : library_commands()) add_subcommand(tool, command);
#endif
#if SMEMKIT_BUILD_CHECKER
  add_check_command(tool, exit_code, take_program_arguments(argc, argv));
#endif
  tool.footer(kFooter);  // Last, or the subcommands would inherit it.

  if (argc > 1) require_known_subcommand(tool, argv[1]);
  try {
    tool.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return tool.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = tool.get_subcommands();
    throw std::invalid_argument(fmt::format("{}; see `smemkit {}--help`", error.what(),
                                            chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  if (!tool.get_subcommands().empty()) return exit_code;
  std::fputs(tool.help().c_str(), stderr);
  return kExitWrongCall;
}

}  // namespace
}  // namespace smemkit::cli

int main(int argc, char** argv) {
  try {
    const int exit_code = smemkit::cli::run(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
    return exit_code;
  } catch (...) {
    return smemkit::cli::report_failure();
  }
}
