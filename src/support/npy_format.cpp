#include "support/npy_format.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <string_view>
#include <vector>

namespace smemkit::support {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kLongestHeaderBytes = std::size_t{1} << 20;
constexpr int64_t kMostElements = int64_t{1} << 56;

/// A short piece of the file that is safe to show.
std::string excerpt(std::string_view text) {
  std::string shown(text.substr(0, 24));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return shown;
}

std::string_view what_type_holds(std::string_view code) {
  switch (code.empty() ? ' ' : code[0]) {
    case 'O':
      return "pickled Python objects";
    case 'S':
    case 'U':
      return "strings";
    case 'M':
    case 'm':
      return "dates or durations";
    case 'V':
      return "raw bytes";
    default:
      return code == "f12" || code == "f16" || code == "c24" || code == "c32" ? "long doubles"
                                                                              : "an unknown type";
  }
}

std::string_view what_file_is(std::string_view start) {
  if (start.empty()) return "it is empty";
  if (start.starts_with("PK")) return "it is a zip archive, such as .npz; unzip it first";
  if (start.starts_with("\x1f\x8b")) return "it is compressed with gzip; unpack it first";
  if (start.starts_with('\x80')) return "it looks like a pickle; write it with numpy.save";
  return "it does not start with \\x93NUMPY";
}

/// Parses the Python literal `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class DictionaryParser {
 public:
  DictionaryParser(std::string_view text, const File& file) : rest_(text), file_(file) {}

  NpyFormat parse() {
    std::set missing{"descr"sv, "fortran_order"sv, "shape"sv};
    expect("{");
    parse_items("}", [&] {
      const std::string_view key = parse_string();
      if (missing.erase(key) == 0) {
        file_.refuse(fmt::format("bad .npy header: unknown or repeated key '{}'", excerpt(key)));
      }
      expect(":");
      if (key == "descr") parse_type();
      if (key == "fortran_order") header_.fortran_order = parse_bool();
      if (key == "shape") parse_shape();
    });
    skip_spaces();
    if (!rest_.empty()) fail("the header's end");
    if (!missing.empty()) file_.refuse(fmt::format("bad .npy header: no '{}'", *missing.begin()));
    return header_;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    file_.refuse(fmt::format("bad .npy header: expected {} at \"{}\"", expected, excerpt(rest_)));
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("'{}'", token));
  }

  template <class ParseItem>
  void parse_items(std::string_view closer, ParseItem parse_item) {
    while (!accept(closer)) {
      parse_item();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string_view parse_string() {
    accept("u");  // Python 2 marked Unicode strings.
    const bool quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = quoted ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) fail("a quoted string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool parse_bool() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  void parse_type() {
    if (accept("[") || accept("(") || accept("{")) {
      file_.refuse("holds a structured array; expected plain numbers, so save one field of it");
    }
    const std::string_view descr = parse_string();
    const bool has_order = descr.find_first_of("<>=|") == 0;
    const std::string_view code = descr.substr(has_order ? 1 : 0);
    const auto* type = std::ranges::find_if(kNpyTypes, [&](const NpyType& known) {
      return known.code == (code == "?" ? "b1" : code) || known.name == descr;
    });
    if (type == kNpyTypes.end()) {
      file_.refuse(fmt::format("holds {} ('{}'); expected bool, or numbers of up to 64 bits",
                               what_type_holds(code), excerpt(descr)));
    }
    header_.type = *type;
    header_.swapped =
        descr.find_first_of("<>") == 0 && descr[0] != kNpyNativeOrder && type->bytes > 1;
  }

  int64_t parse_extent() {
    skip_spaces();
    int64_t extent = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (error != std::errc{} || extent < 0) fail("an extent from 0 to 2^56");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 marked long integers.
    return extent;
  }

  void parse_shape() {
    std::vector<int64_t>& extents = header_.shape;
    expect("(");
    parse_items(")", [&] { extents.push_back(parse_extent()); });
    int64_t room = kMostElements;
    for (const int64_t extent : extents) {
      if (extent > room) {
        file_.refuse(fmt::format("the header claims shape ({}); expected at most 2^56 elements",
                                 fmt::join(extents, ", ")));
      }
      room /= std::max<int64_t>(extent, 1);
      header_.size *= extent;
    }
  }

  std::string_view rest_;
  const File& file_;
  NpyFormat header_;
};

std::string read_header_bytes(File& file, std::size_t count) {
  std::string bytes(count, '\0');
  if (file.read(bytes.data(), count) < count) file.refuse("truncated inside the .npy header");
  return bytes;
}

}  // namespace

NpyFormat read_npy_format(File& file) {
  std::string start(kNpyMagic.size(), '\0');
  start.resize(file.read(start.data(), start.size()));
  if (start.empty() || !kNpyMagic.starts_with(start)) {
    file.refuse(fmt::format("not a .npy file: {}", what_file_is(start)));
  }
  const std::string version = read_header_bytes(file, 2);
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    file.refuse(fmt::format("has .npy format {}.{}; expected 1.0, 2.0 or 3.0", major, minor));
  }
  std::size_t length = 0;
  int shift = 0;
  for (const char byte : read_header_bytes(file, major == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  if (length > kLongestHeaderBytes) {
    file.refuse(fmt::format("the header claims to be {} bytes; expected at most 1 MiB", length));
  }
  return DictionaryParser(read_header_bytes(file, length), file).parse();
}

}  // namespace smemkit::support
