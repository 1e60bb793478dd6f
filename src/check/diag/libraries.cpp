#include "check/diag/libraries.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

#include "check/diag/system_headers.hpp"

namespace smemkit::diag {
namespace {

struct KnownLibrary {
  std::string_view name;
  std::string_view folder;
  std::array<std::string_view, 6> deciding_parts;  // how the paths within the folder start
};

constexpr std::array<std::string_view, 6> kCubAlgorithms = {"block/", "warp/", "agent/", "device/",
                                                            "detail/"};

constexpr KnownLibrary kKnownLibraries[] = {
    {"CUTLASS",
     "/include/cutlass/",
     {"gemm/", "epilogue/", "conv/", "transform/", "reduction/", "pipeline/"}},
    {"CuTe", "/include/cute/", {}},
    {"CUB", "/include/cub/", kCubAlgorithms},
    {"CUB", "/cccl/cub/", kCubAlgorithms},
    {"CUB", "/cub/cub/", kCubAlgorithms},
    {"Thrust", "/include/thrust/", {}},
    {"Thrust", "/cccl/thrust/", {}},
    {"Thrust", "/thrust/thrust/", {}},
    {"libcu++", "/libcudacxx/include/", {}},
    {"Triton", "/triton/language/", {"standard.py"}},
    {"PyTorch", "/torch/include/", {"ATen/native/"}},
    {"smemkit", "/include/smemkit/", {}},
};

// Each folder within these is a library.
constexpr std::string_view kPackageFolders[] = {"/site-packages/", "/dist-packages/"};
constexpr std::string_view kVendorFolders[] = {"/third_party/", "/third-party/", "/thirdparty/",
                                               "/3rdparty/", "/_deps/"};

void add_known(const std::string& path, std::vector<Library>& found) {
  for (const auto& [name, folder, deciding_parts] : kKnownLibraries) {
    const size_t at = path.rfind(folder);
    if (at == std::string::npos) continue;
    const std::string_view rest = std::string_view(path).substr(at + folder.size());
    found.push_back({std::string(name), path.substr(0, at + folder.size()),
                     std::ranges::any_of(deciding_parts, [&](std::string_view part) {
                       return !part.empty() && rest.starts_with(part);
                     })});
  }
}

// Its folder may have any name.
void add_thunderkittens(const std::string& path, std::vector<Library>& found) {
  constexpr std::string_view kInclude = "/include/";
  const size_t at = path.rfind(kInclude);
  if (at == std::string::npos) return;
  const std::string root = path.substr(0, at + kInclude.size());
  if (std::error_code error; std::filesystem::exists(root + "kittens.cuh", error))
    found.push_back({"ThunderKittens", root, path.starts_with(root + "ops/")});
}

void add_member_of(std::string_view folder, bool decides_accesses, const std::string& path,
                   std::vector<Library>& found) {
  const size_t at = path.rfind(folder);
  if (at == std::string::npos) return;
  const size_t begin = at + folder.size(), end = std::min(path.find('/', begin), path.size());
  found.push_back({path.substr(begin, end - begin), path.substr(0, end + 1), decides_accesses});
}

}  // namespace

std::vector<Library> libraries_of(const std::string& path) {
  const std::string normal = std::filesystem::path(path).lexically_normal();
  std::vector<Library> found;
  add_known(normal, found);
  add_thunderkittens(normal, found);
  if (is_system_header(path)) found.push_back({"CUDA", normal});
  // The headers in Python packages, and numba's own Python, are types and accessors.
  const bool has_kernels = normal.ends_with(".py") && normal.find("/numba/") == std::string::npos;
  for (const std::string_view folder : kPackageFolders)
    add_member_of(folder, has_kernels, normal, found);
  for (const std::string_view folder : kVendorFolders) add_member_of(folder, true, normal, found);
  return found;
}

}  // namespace smemkit::diag
