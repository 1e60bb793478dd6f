#include "check/device/assembler.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

namespace smemkit::device {
namespace {

void run_silently(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t k = 0; k < command.size(); ++k) arguments[k] = command[k].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  if (posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0) {
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  posix_spawn_file_actions_destroy(&actions);
}

std::string run_ptxas(std::string_view ptx, const std::string& kernel,
                      const diag::Settings& settings) {
  // Beside the findings, so that the driver removes whatever a crash leaves.
  const std::string input = fmt::format("{}-{}.ptx", settings.findings_path, getpid());
  const std::string output = input + ".cubin";
  // sm_90a takes the PTX of sm_90 too, and sm_100a that of sm_100 and sm_100f.
  const diag::Architecture& device = *settings.architecture;
  const std::string target =
      fmt::format("sm_{}{}{}", device.major, device.minor, device.major >= 9 ? "a" : "");
  std::ofstream(input) << ptx;
  run_silently({settings.ptxas_path, "--gpu-name", target, "--entry", kernel, "--output-file",
                output, input});
  std::ifstream file(output, std::ios::binary);
  std::string cubin(std::istreambuf_iterator<char>(file), {});
  std::error_code ignored;
  std::filesystem::remove(input, ignored);
  std::filesystem::remove(output, ignored);
  return cubin;
}

}  // namespace

std::string assemble(std::string_view ptx, const std::string& kernel,
                     const diag::Settings& settings) {
  if (settings.ptxas_path.empty()) return {};
  std::string cubin = run_ptxas(ptx, kernel, settings);
  // ptxas refuses a later CUDA 13 release's version, although it may know every instruction.
  constexpr std::string_view kDirective = ".version 9.";
  const size_t version = ptx.find(kDirective);
  if (!cubin.empty() || version == std::string_view::npos) return cubin;
  const size_t minor = version + kDirective.size();
  return run_ptxas(std::string(ptx).replace(minor, 1, "0"), kernel, settings);
}

}  // namespace smemkit::device
