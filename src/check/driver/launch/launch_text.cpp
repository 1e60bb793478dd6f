#include "check/driver/launch/launch_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "check/driver/errors.hpp"
#include "check/report/terminal_text.hpp"

namespace smemkit::driver {
namespace {

using Kind = LaunchArgument::Kind;

constexpr size_t kMaxLaunchBytes = 20'000;
constexpr size_t kNone = std::string_view::npos;

bool is_word_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; }

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Whether the '<' at `at` starts a template's arguments, unlike those of `n << 2` and `n < 3`.
bool opens_template(std::string_view text, size_t at) {
  return at > 0 && is_word_character(text[at - 1]) && text.find('>', at) != kNone &&
         text[at + 1] != '<' && text[at + 1] != '=';
}

class LaunchParser {
 public:
  explicit LaunchParser(std::string_view text) : text_(trimmed(text)) {}

  LaunchText parse() const {
    if (text_.size() > kMaxLaunchBytes) fail(fmt::format("it has over {} bytes", kMaxLaunchBytes));
    const size_t open = text_.find("<<<");
    if (open == kNone) fail("it has no `<<<`");
    size_t close = text_.find(">>>", open);
    while (close != kNone && !trimmed(text_.substr(close + 3)).starts_with('('))
      close = text_.find(">>>", close + 1);
    if (close == kNone) fail("it has no `>>>(`");

    LaunchText launch{.whole = std::string(text_)};
    read_name(trimmed(text_.substr(0, open)), launch);
    const std::vector<std::string_view> shape = split(text_.substr(open + 3, close - open - 3));
    if (shape.size() < 2 || shape.size() > 3)
      fail(fmt::format("`<<<...>>>` holds {}", report::counted(shape.size(), "value")));
    launch.grid = extents(shape[0]);
    launch.block = extents(shape[1]);
    if (shape.size() == 3) launch.shared_bytes = code(shape[2]);

    std::string_view list = trimmed(text_.substr(close + 3));
    if (list.ends_with(';')) list = trimmed(list.substr(0, list.size() - 1));
    if (!list.ends_with(')')) fail("it does not end in `)`");
    for (const std::string_view item : split(list.substr(1, list.size() - 2)))
      launch.arguments.push_back(argument(item));
    return launch;
  }

 private:
  [[noreturn]] void fail(std::string_view why) const {
    throw CannotCheck(
        fmt::format("cannot read --launch '{}': {}", report::shorten(report::printable(text_), 300),
                    report::printable(why)),
        "expected 'NAME<<<GRID, BLOCK[, BYTES]>>>(ARGUMENT, ...)', where an argument is a number, "
        "`float[1024]`, `out float[1024]` or a .npy file");
  }

  // The end of the item that `text` starts with: a comma outside brackets, or the end of the text.
  size_t item_end(std::string_view text) const {
    constexpr std::string_view kOpening = "([{<", kClosing = ")]}>";
    std::string awaited;
    for (size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      if (c == ',' && awaited.empty()) return at;
      if (kOpening.find(c) != kNone && (c != '<' || opens_template(text, at))) {
        awaited += kClosing[kOpening.find(c)];
      } else if (awaited.ends_with(c)) {
        awaited.pop_back();
      } else if (c != '>' && kClosing.find(c) != kNone) {
        fail(fmt::format("a `{}` closes nothing", c));
      }
    }
    if (!awaited.empty()) fail(fmt::format("a `{}` is missing", awaited.back()));
    return text.size();
  }

  // A path may hold brackets, and commas if it is in quotes.
  static std::optional<size_t> path_end(std::string_view text) {
    const bool is_quoted = text.starts_with('"') || text.starts_with('\'');
    const size_t end = std::min(text.find(',', is_quoted ? text.find(text[0], 1) : 0), text.size());
    return path_in(trimmed(text.substr(0, end))) ? std::optional(end) : std::nullopt;
  }

  static std::optional<std::string_view> path_in(std::string_view item) {
    if (item.size() > 2 && item.front() == item.back() && (item[0] == '"' || item[0] == '\''))
      item = item.substr(1, item.size() - 2);
    return item.ends_with(".npy") ? std::optional(item) : std::nullopt;
  }

  std::vector<std::string_view> split(std::string_view list) const {
    std::vector<std::string_view> items;
    if (trimmed(list).empty()) return items;
    while (true) {
      list = trimmed(list);
      const std::optional<size_t> path = path_end(list);
      const size_t end = path ? *path : item_end(list);
      items.push_back(trimmed(list.substr(0, end)));
      if (end == list.size()) return items;
      list.remove_prefix(end + 1);
    }
  }

  // It goes into the generated source, where it must stay one expression or type.
  std::string code(std::string_view text) const {
    if (trimmed(text).empty()) fail("a value is missing");
    std::string code(trimmed(text));
    std::ranges::replace_if(code, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
    constexpr std::string_view kMarks = " +-*/%&|^~!?:.,=<>()[]{}";
    for (const char c : code)
      if (!is_word_character(c) && kMarks.find(c) == kNone)
        fail(fmt::format("`{}` holds a `{}`", code, c));
    if (code.find("//") != kNone || code.find("/*") != kNone)
      fail(fmt::format("`{}` holds a comment", code));
    if (item_end(code) != code.size()) fail(fmt::format("`{}` is more than one value", code));
    return code;
  }

  void read_name(std::string_view text, LaunchText& launch) const {
    if (text.starts_with("::")) text.remove_prefix(2);
    const std::string_view name = trimmed(text.substr(0, text.find('<')));
    launch.name = name;
    if (name.empty()) fail("the kernel's name is missing");
    if (!std::ranges::all_of(name, [](char c) { return is_word_character(c) || c == ':'; }))
      fail(fmt::format("`{}` is not a name", name));
    if (name.size() == text.size()) return;
    if (!text.ends_with('>')) fail("a `>` is missing");
    launch.template_arguments =
        code(launch.name + std::string(text.substr(text.find('<')))).substr(name.size());
  }

  // "64", "dim3(8, 8)", "(8, 8)" or "{8, 8}"
  std::string extents(std::string_view text) const {
    const std::string_view list = text.starts_with("dim3") ? trimmed(text.substr(4)) : text;
    const bool is_bracketed = (list.starts_with('(') && list.ends_with(')')) ||
                              (list.starts_with('{') && list.ends_with('}'));
    if (!is_bracketed || (list == text && list.find(',') == kNone)) return code(text);
    const std::vector<std::string_view> sizes = split(list.substr(1, list.size() - 2));
    if (sizes.empty() || sizes.size() > 3) fail(fmt::format("`{}` is not 1 to 3 sizes", text));
    std::string joined;
    for (const std::string_view size : sizes) joined += (joined.empty() ? "" : ", ") + code(size);
    return joined;
  }

  void add_expressions(std::string_view value, std::vector<std::string>& expressions,
                       int depth) const {
    constexpr int kMaxDepth = 16;
    if (depth > kMaxDepth) fail("its braces nest too deep");
    if (!value.starts_with('{') || !value.ends_with('}')) return expressions.push_back(code(value));
    for (const std::string_view item : split(value.substr(1, value.size() - 2)))
      add_expressions(item, expressions, depth + 1);
  }

  LaunchArgument argument(std::string_view item) const {
    constexpr std::string_view kOut = "out ", kConst = "const ";
    if (const auto path = path_in(item)) return {Kind::kFile, std::string(*path)};
    LaunchArgument argument{.text = code(item)};
    std::string_view rest = argument.text;
    if (!rest.ends_with(']')) {
      if (rest.starts_with(kOut)) fail(fmt::format("`{}` has no length in `[...]`", rest));
      add_expressions(rest, argument.parts, 0);
      return argument;
    }
    const bool is_output = rest.starts_with(kOut);
    if (is_output) rest.remove_prefix(kOut.size());
    LaunchArgument array{is_output ? Kind::kOutputArray : Kind::kSeededArray};
    while (rest.ends_with(']') && rest.rfind('[') != kNone) {
      const size_t open = rest.rfind('[');
      array.parts.insert(array.parts.begin(), code(rest.substr(open + 1, rest.size() - open - 2)));
      rest = trimmed(rest.substr(0, open));
    }
    if (rest.empty()) fail(fmt::format("`{}` has no type", item));
    if (rest.starts_with(kConst)) rest.remove_prefix(kConst.size());
    array.text = code(rest);
    return array;
  }

  std::string_view text_;
};

}  // namespace

LaunchText parse_launch(std::string_view text) { return LaunchParser(text).parse(); }

}  // namespace smemkit::driver
