#include "check/diag/system_headers.hpp"

#include <algorithm>

namespace smemkit::diag {

bool is_system_header(std::string_view path) {
  // The toolkit's own layout, then those of Debian, of conda and of the Python wheels.
  // The last holds what `--launch` generates.
  static constexpr std::string_view kMarks[] = {"-linux/include/",
                                                "/bin/../include/",
                                                "/bin/..//include/",
                                                "/usr/include/",
                                                "/usr/lib/gcc/",
                                                "/usr/local/cuda/include/",
                                                "/include/cccl/",
                                                "/include/c++/",
                                                "/include/crt/",
                                                "/nvidia/cu13/include/",
                                                "/nvidia/cuda_runtime/include/",
                                                "/smemkit-launcher/"};
  return std::ranges::any_of(
      kMarks, [&](std::string_view mark) { return path.find(mark) != std::string_view::npos; });
}

}  // namespace smemkit::diag
