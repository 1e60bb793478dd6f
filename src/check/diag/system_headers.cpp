#include "check/diag/system_headers.hpp"

#include <algorithm>
#include <filesystem>

namespace smemkit::diag {
namespace {

namespace fs = std::filesystem;

// The path alone must do where a program was built on another machine.
bool has_known_layout(std::string_view path) {
  // The toolkit's own layout, then those of Arch, of Debian, of conda and of the Python wheels.
  // The last holds what `--launch` generates.
  static constexpr std::string_view kMarks[] = {
      "-linux/include/",       "/bin/../include/",
      "/bin/..//include/",     "/usr/local/cuda/include/",
      "/opt/cuda/include/",    "/usr/include/",
      "/usr/lib/gcc/",         "/include/cccl/",
      "/include/c++/",         "/include/crt/",
      "/nvidia/cu13/include/", "/nvidia/cuda_runtime/include/",
      "/smemkit-launcher/"};
  return std::ranges::any_of(
      kMarks, [&](std::string_view mark) { return path.find(mark) != std::string_view::npos; });
}

// As in /usr/local/cuda-13.0/include, or a cluster's /apps/CUDA/13.0.1/include.
bool is_in_numbered_toolkit(std::string_view path) {
  const std::string_view root = path.substr(0, path.rfind("/include/"));
  const std::string_view name = root.substr(0, root.find_last_not_of("0123456789.") + 1);
  constexpr std::string_view kNames[] = {"/cuda-", "/cuda/", "/CUDA/"};
  return root != path && name != root &&
         std::ranges::any_of(kNames, [&](std::string_view each) { return name.ends_with(each); });
}

// A toolkit may lie anywhere, and behind links. A folder that only links to its headers, as
// /usr/local/include may, holds other projects' too.
bool lies_with_the_runtime_header(std::string_view path) {
  std::error_code error;
  fs::path folder = fs::canonical(path, error).parent_path();
  while (folder.has_filename() && folder.filename() != "include") folder = folder.parent_path();
  return folder.has_filename() &&
         fs::is_regular_file(fs::symlink_status(folder / "cuda_runtime_api.h", error));
}

}  // namespace

bool is_system_header(std::string_view path) {
  return has_known_layout(path) || is_in_numbered_toolkit(path) ||
         lies_with_the_runtime_header(path);
}

}  // namespace smemkit::diag
