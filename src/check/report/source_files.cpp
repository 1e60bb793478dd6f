#include "check/report/source_files.hpp"

#include <iconv.h>

#include <fstream>

namespace smemkit::report {
namespace {

// Without a byte-order mark, UTF-16 shows in the zero half of a source's first, ASCII character.
const char* utf16_encoding(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  return nullptr;
}

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

// Like the compiler, takes LF, CRLF and a lone CR as line endings.
std::vector<std::string> split_lines(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const size_t end = text.find_first_of("\r\n");
    lines.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) break;
    text.remove_prefix(end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  }
  return lines;
}

}  // namespace

std::optional<SourceText> read_source(const std::filesystem::path& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);  // fails unless it is regular
  if (error || size > kMaxSourceBytes) return std::nullopt;
  SourceText source{.text = std::string(size, '\0')};
  std::ifstream file(path, std::ios::binary);
  if (!file || !file.read(source.text.data(), static_cast<std::streamsize>(size)))
    return std::nullopt;

  if (const char* encoding = utf16_encoding(source.text)) {
    if (auto text = to_utf8(source.text, encoding)) source = {std::move(*text), true};
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (source.text.starts_with(kByteOrderMark)) source.text.erase(0, kByteOrderMark.size());
  return source;
}

std::optional<std::string_view> SourceFiles::line(const diag::SourceLocation& where) {
  if (!where.known()) return std::nullopt;
  const auto [file, is_new] = files_.try_emplace(where.file);
  std::vector<std::string>& lines = file->second;
  if (is_new) {
    if (const auto source = read_source(where.file)) lines = split_lines(source->text);
  }
  if (where.line > lines.size()) return std::nullopt;
  return lines[where.line - 1];
}

}  // namespace smemkit::report
