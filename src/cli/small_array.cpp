#include "cli/small_array.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "backend/dtype_traits.hpp"
#include "io/npy_reader.hpp"
#include "streaming/box.hpp"
#include "support/file.hpp"

namespace smemkit::cli {

SmallArray read_small_array(const std::string& path, int most_axes) {
  constexpr int64_t kMostElements = kMaxRank << 20;
  const io::LoadedArray loaded = io::read_npy(path);
  const View& view = loaded.view;
  if (view.rank() < 1 || view.rank() > most_axes || view.size() < 1 ||
      view.size() > kMostElements || is_complex(view.dtype())) {
    throw std::invalid_argument(fmt::format(
        "{}: has type {} and shape {}; expected 1 to {} real numbers, along 1 to {} axes",
        support::input_name(path), name_of(view.dtype()), to_string(view.shape()), kMostElements,
        most_axes));
  }
  SmallArray array{view.shape(), std::vector<double>(view.size())};
  streaming::copy_elements(view, View(array.values.data(), view.shape()));
  return array;
}

}  // namespace smemkit::cli
