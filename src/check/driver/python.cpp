#include "check/driver/python.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

#include "check/driver/errors.hpp"
#include "check/driver/installation.hpp"
#include "check/driver/preload/follower.hpp"
#include "check/driver/process.hpp"

namespace smemkit::driver {
namespace {

bool has_shebang(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return file.get() == '#' && file.get() == '!';
}

}  // namespace

std::optional<std::filesystem::path> interpreter_for(const std::string& input) {
  std::error_code error;
  if (!input.ends_with(".py") || !std::filesystem::is_regular_file(input, error) ||
      (is_executable_file(input) && has_shebang(input)))
    return std::nullopt;
  if (auto python = find_on_path("python3")) return python;
  throw CannotCheck(fmt::format("cannot run {}: there is no python3 on PATH", input),
                    "name the interpreter, as in `smemkit check -- /path/to/python script.py`");
}

std::vector<std::string> python_environment(const std::filesystem::path& scratch) {
  const std::filesystem::path installed =
      installation_root() / SMEMKIT_CHECK_RUNTIME_SUBDIR / "python/startup";
  if (!std::filesystem::exists(installed)) {
    throw CannotCheck(
        fmt::format("the checker's Python adapters are missing: {}", installed.string()),
        "build or install smemkit again; its bin and lib folders must stay side by side");
  }
  // PYTHONPATH splits at colons, which the scratch folder's path never has.
  const std::string startup = scratch / "python";
  std::filesystem::create_directory_symlink(installed, startup);
  const char* const existing = std::getenv("PYTHONPATH");
  const bool has_more = existing != nullptr && *existing != '\0';
  return {fmt::format("PYTHONPATH={}{}{}", startup, has_more ? ":" : "", has_more ? existing : ""),
          fmt::format("{}={}", kPythonPathVariable, startup),
          "PYTORCH_NO_CUDA_MEMORY_CACHING=1",  // for C++ programs too, which have no adapter
          "PYTEST_CURRENT_TEST="};             // a test that runs smemkit is not the program's
}

}  // namespace smemkit::driver
