// Keeps a checked program's children under the checker, whatever environment it gives them.
#include "check/driver/preload/follower.hpp"

#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace smemkit::driver {
namespace {

// A variable that lists paths, of which the driver has put some first.
struct PathList {
  std::string_view entry;  // "LD_PRELOAD="
  std::string own;
};

std::span<char* const> entries_of(char* const* list) {
  size_t count = 0;
  while (list != nullptr && list[count] != nullptr) ++count;
  return {list, count};
}

// What the driver put in the environment, before the program can change it.
struct Inheritance {
  std::vector<std::string> entries;
  std::array<PathList, 2> lists = {{{"LD_PRELOAD=", ""}, {"PYTHONPATH=", ""}}};

  Inheritance() {
    for (const std::string_view entry : entries_of(environ))
      if (entry.starts_with(kVariablePrefix)) entries.emplace_back(entry);
    entries.emplace_back("ASAN_OPTIONS=").append(kSanitizerOptions);
    if (const char* value = std::getenv(kPreloadVariable)) lists[0].own = value;
    if (const char* value = std::getenv(kPythonPathVariable)) lists[1].own = value;
  }
};

// Never destroyed: a program may start another from its own destructors.
Inheritance& inheritance() {
  static auto* const inherited = new Inheritance;
  return *inherited;
}

[[gnu::constructor]] void on_load() { inheritance(); }

// Calls `start` with `given`, plus whatever it lacks of the inheritance. This may run after vfork,
// so it allocates only on the stack.
template <class Start>
auto with_inheritance(char* const* given, Start start) {
  Inheritance& inherited = inheritance();
  const std::span<char* const> entries = entries_of(given);
  const size_t most = entries.size() + inherited.entries.size() + inherited.lists.size();
  auto** const whole = static_cast<char**>(alloca((most + 1) * sizeof(char*)));
  char** end = whole;
  for (char* entry : entries) {
    const auto is_it = [&](auto& list) { return std::string_view(entry).starts_with(list.entry); };
    if (std::ranges::none_of(inherited.lists, is_it)) *end++ = entry;
  }
  for (std::string& own : inherited.entries) {
    const std::string_view name = std::string_view(own).substr(0, own.find('=') + 1);
    if (std::ranges::none_of(entries, [&](std::string_view has) { return has.starts_with(name); }))
      *end++ = own.data();
  }
  for (const auto& [name, own] : inherited.lists) {
    const char* paths = "";
    for (const char* entry : entries)
      if (std::string_view(entry).starts_with(name)) paths = entry + name.size();
    // A `sitecustomize` earlier on the path would hide the checker's.
    const char* const found = std::strstr(paths, own.c_str());
    const bool has_own = name == "PYTHONPATH=" ? found == paths : found != nullptr;
    const char* missing = has_own ? "" : own.c_str();
    const size_t size = name.size() + std::strlen(missing) + std::strlen(paths) + 2;
    *end = static_cast<char*>(alloca(size));
    std::snprintf(*end++, size, "%.*s%s%s%s", static_cast<int>(name.size()), name.data(), missing,
                  *missing != 0 && *paths != 0 ? ":" : "", paths);
  }
  *end = nullptr;
  return start(whole);
}

// The C library's function of that name.
template <auto kFunction>
auto next(const char* name) {
  return reinterpret_cast<decltype(kFunction)>(dlsym(RTLD_NEXT, name));
}

// For the functions that take no environment and do not go through the others.
template <class Start>
auto with_inheritance_in_environ(Start start) {
  return with_inheritance(environ, [&](char** whole) {
    const auto is_kept = [](std::string_view entry) {
      return std::ranges::count(entries_of(environ), entry) != 0;
    };
    if (std::ranges::all_of(entries_of(whole), is_kept)) return start();
    char** const own = std::exchange(environ, whole);
    const auto result = start();
    environ = own;
    return result;
  });
}

// Calls `start` with the arguments of an execl, and leaves `rest` just past them.
template <class Start>
int with_listed_arguments(const char* first, va_list& rest, Start start) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 0;
  for (const char* each = first; each != nullptr; each = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** const arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t k = 1; k <= count; ++k) arguments[k] = va_arg(rest, char*);
  return start(arguments);
}

}  // namespace
}  // namespace smemkit::driver

using namespace smemkit::driver;

#pragma GCC visibility push(default)
extern "C" {

int execve(const char* path, char* const* arguments, char* const* environment) noexcept {
  return with_inheritance(
      environment, [&](char** whole) { return next<execve>("execve")(path, arguments, whole); });
}

int execvpe(const char* file, char* const* arguments, char* const* environment) noexcept {
  return with_inheritance(
      environment, [&](char** whole) { return next<execvpe>("execvpe")(file, arguments, whole); });
}

int fexecve(int file, char* const* arguments, char* const* environment) noexcept {
  return with_inheritance(
      environment, [&](char** whole) { return next<fexecve>("fexecve")(file, arguments, whole); });
}

int execv(const char* path, char* const* arguments) noexcept {
  return execve(path, arguments, environ);
}
int execvp(const char* file, char* const* arguments) noexcept {
  return execvpe(file, arguments, environ);
}

int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      with_listed_arguments(first, rest, [&](char** all) { return execv(path, all); });
  va_end(rest);
  return result;
}

int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      with_listed_arguments(first, rest, [&](char** all) { return execvp(file, all); });
  va_end(rest);
  return result;
}

int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed_arguments(
      first, rest, [&](char** all) { return execve(path, all, va_arg(rest, char**)); });
  va_end(rest);
  return result;
}

int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const* arguments,
                char* const* environment) {
  return with_inheritance(environment, [&](char** whole) {
    return next<posix_spawn>("posix_spawn")(child, path, actions, attributes, arguments, whole);
  });
}

int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const* arguments,
                 char* const* environment) {
  return with_inheritance(environment, [&](char** whole) {
    return next<posix_spawnp>("posix_spawnp")(child, file, actions, attributes, arguments, whole);
  });
}

int system(const char* command) {
  return with_inheritance_in_environ([&] { return next<system>("system")(command); });
}

FILE* popen(const char* command, const char* mode) {
  return with_inheritance_in_environ([&] { return next<popen>("popen")(command, mode); });
}

}  // extern "C"
#pragma GCC visibility pop
