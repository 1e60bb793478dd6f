#include "check/driver/staging.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "check/driver/errors.hpp"
#include "check/driver/scratch_folder.hpp"
#include "check/report/source_files.hpp"

namespace smemkit::driver {
namespace {

namespace fs = std::filesystem;

// nvcc resolves links, so the path must be plain on both sides of them.
bool can_pass_as_it_is(const fs::path& absolute) {
  return is_plain(absolute.native()) && is_plain(fs::canonical(absolute).native());
}

// nvcc knows extensions in lower case only.
std::string plain_name(const fs::path& file) {
  std::string extension = file.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  std::string name = file.stem().string() + extension;
  std::ranges::replace_if(name, [](char c) { return !is_plain({&c, 1}); }, '_');
  return name;
}

}  // namespace

fs::path Staging::new_stand_in() { return scratch_ / fmt::format("input{}", stand_in_count_++); }

Staging::Source Staging::stage_source(const std::string& given) {
  const auto source = report::read_source(given);
  if (!source) {
    throw CannotCheck(fmt::format("cannot read {}: expected a readable file of at most {} MiB",
                                  given, report::kMaxSourceBytes >> 20));
  }
  // Editors and crashes leave a few zero bytes at a file's end, which the compiler passes over.
  if (source->text.find('\0') < source->text.find_last_not_of('\0') + 1) {
    throw CannotCheck(fmt::format("{} holds binary data; expected source text", given));
  }
  const fs::path file = fs::absolute(given);
  Source staged{.file = file};
  if (source->was_utf16 || !can_pass_as_it_is(file) || plain_name(file) != file.filename()) {
    const fs::path folder = fs::path(given).parent_path();
    staged.include_folder = stage_folder(folder.empty() ? "." : folder);
    // Two levels down, so that #include "../x.h" finds nothing beside the scratch folder's files.
    staged.file = new_stand_in() / "source" / plain_name(file);
    fs::create_directories(staged.file.parent_path());
    if (!(std::ofstream(staged.file, std::ios::binary) << source->text << std::flush))
      throw CannotCheck(fmt::format("cannot write {}", staged.file.string()));
  }
  given_[staged.file] = given;
  return staged;
}

fs::path Staging::stage_folder(const std::string& given) {
  std::error_code error;
  if (!fs::is_directory(given, error))
    throw CannotCheck(fmt::format("cannot include from {}: no such folder", given));
  fs::path folder = fs::canonical(given);
  if (is_plain(folder.native())) return folder;
  fs::path link = new_stand_in();
  fs::create_directory_symlink(folder, link);
  given_[link / ""] = given == "." ? "" : (fs::path(given) / "").string();
  return link;
}

void Staging::add_stand_in(const fs::path& stand_in, const fs::path& folder) {
  given_[stand_in / ""] = folder / "";
}

std::string Staging::user_path(const std::string& compiler_path) const {
  if (compiler_path.empty()) return {};
  if (const auto found = given_.find(compiler_path); found != given_.end()) return found->second;
  const fs::path path = restore_paths(compiler_path);
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  if (error) return path;
  const fs::path relative = resolved.lexically_relative(fs::current_path(error));
  if (!relative.empty() && *relative.begin() != "..") return relative;
  return path.is_absolute() ? resolved : path;
}

std::string Staging::restore_paths(std::string text) const {
  for (const auto& [staged, given] : given_) {
    for (size_t at = text.find(staged); at != std::string::npos;
         at = text.find(staged, at + given.size()))
      text.replace(at, staged.size(), given);
  }
  return text;
}

}  // namespace smemkit::driver
