#include "io/npy_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <set>
#include <string_view>
#include <vector>

namespace smemkit::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLongestHeaderBytes = std::size_t{1} << 20;
constexpr int64_t kMostElements = int64_t{1} << 56;
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

struct TypeCode {
  DType dtype;
  std::string_view code;
};
constexpr std::array<TypeCode, 14> kTypeCodes{{
    {DType::kBool, "b1"},
    {DType::kInt8, "i1"},
    {DType::kInt16, "i2"},
    {DType::kInt32, "i4"},
    {DType::kInt64, "i8"},
    {DType::kUInt8, "u1"},
    {DType::kUInt16, "u2"},
    {DType::kUInt32, "u4"},
    {DType::kUInt64, "u8"},
    {DType::kFloat16, "f2"},
    {DType::kFloat32, "f4"},
    {DType::kFloat64, "f8"},
    {DType::kComplex64, "c8"},
    {DType::kComplex128, "c16"},
}};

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
  DictionaryParser(std::string_view text, const support::File& file) : rest_(text), file_(file) {}

  NpyHeader parse() {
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
    const auto* type = std::ranges::find_if(kTypeCodes, [&](const TypeCode& known) {
      return known.code == (code == "?" ? "b1" : code) || name_of(known.dtype) == descr;
    });
    if (type == kTypeCodes.end()) {
      file_.refuse(fmt::format("holds {} ('{}'); expected bool, or numbers of up to 64 bits",
                               what_type_holds(code), excerpt(descr)));
    }
    header_.spec.dtype = type->dtype;
    header_.swapped =
        descr.find_first_of("<>") == 0 && descr[0] != kNativeOrder && size_of(type->dtype) > 1;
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
    std::vector<int64_t> extents;
    expect("(");
    parse_items(")", [&] { extents.push_back(parse_extent()); });
    if (extents.size() > kMaxRank) {
      file_.refuse(fmt::format("has {} axes; expected at most {}", extents.size(), kMaxRank));
    }
    header_.spec.shape = Dims(extents);
    int64_t room = kMostElements;
    for (const int64_t extent : extents) {
      if (extent > room) {
        file_.refuse(fmt::format("the header claims shape {}; expected at most 2^56 elements",
                                 to_string(header_.spec.shape)));
      }
      room /= std::max<int64_t>(extent, 1);
      header_.size *= extent;
    }
  }

  std::string_view rest_;
  const support::File& file_;
  NpyHeader header_;
};

std::string read_header_bytes(support::File& file, std::size_t count) {
  std::string bytes(count, '\0');
  if (file.read(bytes.data(), count) < count) file.refuse("truncated inside the .npy header");
  return bytes;
}

}  // namespace

NpyHeader read_npy_header(support::File& file) {
  std::string start(kMagic.size(), '\0');
  start.resize(file.read(start.data(), start.size()));
  if (start.empty() || !kMagic.starts_with(start)) {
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

std::string format_npy_header(const ArraySpec& spec) {
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                                 size_of(spec.dtype) == 1 ? '|' : kNativeOrder,
                                 std::ranges::find(kTypeCodes, spec.dtype, &TypeCode::dtype)->code,
                                 to_string(spec.shape));
  constexpr std::size_t kPrefixBytes = kMagic.size() + 4;  // With the version and the length.
  while ((kPrefixBytes + text.size() + 1) % kNpyAlignmentBytes != 0) text += ' ';
  text += '\n';
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size() & 0xff) +
         static_cast<char>(text.size() >> 8) + text;
}

}  // namespace smemkit::io
