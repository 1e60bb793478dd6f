#include "check/driver/launch/npy_argument.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "check/driver/errors.hpp"
#include "check/report/terminal_text.hpp"
#include "support/npy_format.hpp"

namespace smemkit::driver {
namespace {

NpyArgument copy_elements(support::File& file, const std::filesystem::path& raw) {
  static const std::map<std::string_view, std::string_view> kTypes = {
      {"b1", "bool"},     {"i1", "int8_t"},  {"i2", "int16_t"},  {"i4", "int32_t"},
      {"i8", "int64_t"},  {"u1", "uint8_t"}, {"u2", "uint16_t"}, {"u4", "uint32_t"},
      {"u8", "uint64_t"}, {"f2", "__half"},  {"f4", "float"},    {"f8", "double"},
      {"c8", "float2"},   {"c16", "double2"}};
  constexpr size_t kPieceBytes = size_t{1} << 20;
  const support::NpyFormat format = support::read_npy_format(file);
  const size_t number_bytes = format.type.bytes / (format.type.code.starts_with('c') ? 2 : 1);
  std::ofstream out(raw, std::ios::binary);
  std::string piece;
  for (uint64_t left = format.size * format.type.bytes; left > 0; left -= piece.size()) {
    piece.resize(std::min(left, kPieceBytes));
    if (file.read(piece.data(), piece.size()) < piece.size())
      file.refuse(fmt::format("truncated: its header claims {} elements", format.size));
    for (size_t at = 0; format.swapped && at < piece.size(); at += number_bytes)
      std::reverse(&piece[at], &piece[at] + number_bytes);
    out << piece;
  }
  if (!out.flush()) throw CannotCheck(fmt::format("cannot write {}", raw.string()));
  return {std::string(kTypes.at(format.type.code)), format.size};
}

}  // namespace

NpyArgument unpack_npy(const std::string& path, const std::filesystem::path& raw) {
  try {
    support::File file = support::File::open_input(path);
    return copy_elements(file, raw);
  } catch (const std::invalid_argument& error) {
    throw CannotCheck(report::printable(error.what()));
  }
}

}  // namespace smemkit::driver
