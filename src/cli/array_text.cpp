#include "cli/array_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "backend/dtype_traits.hpp"
#include "cli/float_text.hpp"
#include "io/convert.hpp"
#include "io/npy_writer.hpp"

namespace smemkit::cli {
namespace {

constexpr int64_t kMostElementsInFull = 1000;
constexpr int64_t kEdgeElements = 3;
constexpr int kLineWidth = 75;
constexpr int64_t kGap = -1;

using Words = std::vector<std::string>;

/// The indices shown along `axis`, with `kGap` in place of those left out.
std::vector<int64_t> shown_indices(const View& array, int axis) {
  const int64_t extent = array.shape()[axis];
  const bool abridged = array.size() > kMostElementsInFull && extent > 2 * kEdgeElements;
  std::vector<int64_t> indices;
  for (int64_t index = 0; index < extent; ++index) {
    if (abridged && index == kEdgeElements) {
      indices.push_back(kGap);
      index = extent - kEdgeElements;
    }
    indices.push_back(index);
  }
  return indices;
}

/// The shown elements, in row-major order, converted to `T`.
template <class T>
std::vector<T> shown_values(const View& array) {
  std::vector<int64_t> offsets{0};
  for (int axis = 0; axis < array.rank(); ++axis) {
    const std::vector<int64_t> indices = shown_indices(array, axis);
    std::vector<int64_t> deeper;
    for (const int64_t offset : offsets) {
      for (const int64_t index : indices) {
        if (index != kGap) deeper.push_back(offset + index * array.strides()[axis]);
      }
    }
    offsets = std::move(deeper);
  }
  std::vector<T> values(offsets.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    io::convert(
        static_cast<const std::byte*>(array.data()) + offsets[index] * size_of(array.dtype()),
        array.dtype(), &values[index], dtype_of<T>(), 1);
  }
  return values;
}

template <class Integer>
Words integer_words(const View& array) {
  Words words;
  std::size_t width = array.dtype() == DType::kBool && array.rank() > 0 ? 5 : 0;
  for (const Integer value : shown_values<Integer>(array)) {
    const char* truth = value != 0 ? "True" : "False";
    words.push_back(array.dtype() == DType::kBool ? truth : std::to_string(value));
    width = std::max(width, words.back().size());
  }
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

Words float_words(const View& array) {
  const DType dtype = io::stored_dtype(array.dtype());
  const std::vector<double> values = shown_values<double>(array);
  if (array.rank() == 0) return {scalar_text(values[0], dtype)};
  const FloatFormat format(values, dtype);
  Words words(values.size());
  std::ranges::transform(values, words.begin(), format);
  return words;
}

std::string complex_scalar_text(double real, double imaginary, DType component) {
  std::string suffix = scalar_text(imaginary, component, "") + "j";
  if (real == 0 && !std::signbit(real)) return suffix;
  return fmt::format("({}{}{})", scalar_text(real, component, ""), suffix[0] == '-' ? "" : "+",
                     suffix);
}

Words complex_words(const View& array) {
  const DType component = io::component_of(array.dtype());
  std::vector<double> reals;
  std::vector<double> imaginaries;
  for (const std::complex<double> value : shown_values<std::complex<double>>(array)) {
    reals.push_back(value.real());
    imaginaries.push_back(value.imag());
  }
  if (array.rank() == 0) return {complex_scalar_text(reals[0], imaginaries[0], component)};
  const FloatFormat real_format(reals, component);
  const FloatFormat imaginary_format(imaginaries, component, /*always_signed=*/true);
  Words words;
  for (std::size_t index = 0; index < reals.size(); ++index) {
    std::string word = real_format(reals[index]) + imaginary_format(imaginaries[index]);
    words.push_back(word.insert(word.find_last_not_of(' ') + 1, "j"));
  }
  return words;
}

Words words_of(const View& array) {
  if (is_complex(array.dtype())) return complex_words(array);
  if (is_floating(array.dtype())) return float_words(array);
  return is_unsigned(array.dtype()) ? integer_words<uint64_t>(array)
                                    : integer_words<int64_t>(array);
}

/// Arranges the words in nested brackets.
class Layout {
 public:
  explicit Layout(const View& array) : array_(array), words_(words_of(array)) {}

  std::string text() && {
    if (array_.rank() == 0) return words_[0];
    append_axis(0);
    return std::move(text_);
  }

 private:
  void append_axis(int axis) {
    const int inner_axes = array_.rank() - 1 - axis;
    text_ += '[';
    for (const int64_t index : shown_indices(array_, axis)) {
      if (inner_axes == 0) {
        append_word(index == kGap ? "..." : words_[next_word_++], index == 0);
        continue;
      }
      if (index != 0) start_line(inner_axes, axis + 1);
      if (index == kGap) {
        text_ += "...";
      } else {
        append_axis(axis + 1);
      }
    }
    text_ += ']';
  }

  void append_word(const std::string& word, bool is_first) {
    // Each open bracket takes a column at either end of the line.
    const std::size_t columns = kLineWidth - array_.rank();
    if (!is_first) text_ += ' ';
    if (!is_first && text_.size() - line_start_ + word.size() > columns)
      start_line(1, array_.rank());
    text_ += word;
  }

  void start_line(int line_breaks, int indent) {
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_.append(line_breaks, '\n');
    line_start_ = text_.size();
    text_.append(indent, ' ');
  }

  const View& array_;
  Words words_;
  std::size_t next_word_ = 0;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

std::string to_text(const View& array) { return array.size() == 0 ? "[]" : Layout(array).text(); }

}  // namespace smemkit::cli
