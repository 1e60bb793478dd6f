// The `check` subcommand.
#pragma once

#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace smemkit::cli {

/// For `smemkit check ... -- ARGUMENTS`, returns ARGUMENTS and shortens `argc` to end before the
/// `--`. The parser must not see them: it would take them for more files, and split some.
std::vector<std::string> take_program_arguments(int& argc, char** argv);

/// Parsing a `check` command line runs the check and sets `exit_code`.
void add_check_command(CLI::App& app, int& exit_code, std::vector<std::string> program_arguments);

}  // namespace smemkit::cli
