#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace smemkit::cli {

/// One positional argument, option or flag of a subcommand.
struct Parameter {
  /// "IN" for a positional argument, which is always required, or "--axis".
  std::string name;
  std::string help;
  /// How the help shows an option's value. An option without one is a flag.
  std::string value_name{};
  std::string short_name{};
  bool required = false;
};

/// The text of each parameter that the user gave, by its name; a flag's text is empty.
using Arguments = std::map<std::string, std::string, std::less<>>;

/// A subcommand as plain data, so that only main.cpp compiles the command-line parser.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  /// What follows "smemkit <name> " in each example of the help.
  std::vector<std::string> examples;
  /// Fails by throwing; `report_failure` turns that into a message and an exit code.
  std::function<void(const Arguments&)> run;
};

}  // namespace smemkit::cli
