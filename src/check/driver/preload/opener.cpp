// Gives the checker's library to a program that opens one of NVIDIA's by its path, or by a name
// without the version. The loader itself only matches the full name.
#include <dlfcn.h>

#include <string_view>

#include "check/driver/preload/follower.hpp"

namespace smemkit::driver {
namespace {

[[gnu::noinline]] const char* stand_in_or_same(const char* path) {
  std::string_view name = path == nullptr ? "" : path;
  name.remove_prefix(name.rfind('/') + 1);
  // The runtimes of other CUDA versions have this name too, and other structures.
  if (name == "libcudart.so") return path;
  for (const std::string_view stand_in : kStandIns) {
    const bool lacks_version = name == stand_in.substr(0, stand_in.rfind('.'));
    const bool has_full_version =
        name.starts_with(stand_in) && name.substr(stand_in.size()).starts_with('.');
    if (name == stand_in || lacks_version || has_full_version) return stand_in.data();
  }
  return path;
}

}  // namespace
}  // namespace smemkit::driver

// The C library searches the RPATH of whoever it will return to, so this must end in a jump. The
// file is compiled to that end.
extern "C" [[gnu::visibility("default")]] void* dlopen(const char* path, int mode) noexcept {
  const auto next = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"));
  return next(smemkit::driver::stand_in_or_same(path), mode);
}
