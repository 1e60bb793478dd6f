// As it loads, OpenBLAS starts a thread with a large buffer for each further core that it may use,
// and those hang if address space is limited. `smemkit check` never calls it, and so lets the
// libraries see one core until they have loaded.
#include <sched.h>

#include <string_view>

namespace smemkit::cli {
namespace {

cpu_set_t usable_cores;
bool has_hidden_cores = false;

void hide_cores(int argc, char** argv, char** /*environment*/) {
  const int core = sched_getcpu();
  if (argc < 2 || std::string_view(argv[1]) != "check" || core < 0 ||
      sched_getaffinity(0, sizeof usable_cores, &usable_cores) != 0)
    return;
  cpu_set_t one{};
  CPU_SET(core, &one);
  has_hidden_cores = sched_setaffinity(0, sizeof one, &one) == 0;
}

// A program's pre-initialisers run before its libraries' constructors, and its own run after them.
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kBeforeLibraries = hide_cores;

[[gnu::constructor]] void restore_cores() {
  if (has_hidden_cores) sched_setaffinity(0, sizeof usable_cores, &usable_cores);
}

}  // namespace
}  // namespace smemkit::cli
