#include "check/report/authorship.hpp"

#include <algorithm>
#include <optional>
#include <ranges>

#include "check/diag/libraries.hpp"
#include "check/report/call_chain.hpp"

namespace smemkit::report {
namespace {

namespace fs = std::filesystem;

fs::path real_path(const fs::path& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error).lexically_normal();
  fs::path real = fs::weakly_canonical(absolute, error);
  if (error) real = absolute;
  return real.has_filename() ? real : real.parent_path();
}

bool holds(const fs::path& folder, const fs::path& path) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::optional<fs::path> repository_of(fs::path path) {
  for (std::error_code error; path.has_relative_path(); path = path.parent_path())
    if (fs::exists(path / ".git", error)) return path;
  return std::nullopt;
}

bool is_header(const fs::path& path) {
  constexpr std::string_view kExtensions[] = {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc"};
  return std::ranges::count(kExtensions, path.extension().native()) != 0;
}

}  // namespace

Authorship::Authorship(const Report& report, const CodeFolders& folders)
    : homes_{real_path("."), real_path(report.main_file)} {
  for (const diag::LibraryCode& code : report.library_code)
    if (!code.folder.empty() && code.kernel.empty() && code.variable.empty())
      declared_[real_path(code.folder)] = {Author::Role::kAlgorithm, code.library};
  for (const std::string& folder : folders.libraries)
    declared_[real_path(folder)] = {Author::Role::kAlgorithm, folder};
  for (const std::string& folder : folders.own) declared_[real_path(folder)] = {};
  declared_[homes_[1]] = {};

  // A built program may lie far from its project, but its sources do not.
  std::set<std::string> sources = {report.main_file};
  for (const diag::Finding& finding : report.findings)
    for (const diag::LabelledLocation& location : finding.locations)
      for (const diag::SourceLocation& line : whole_chain(location))
        if (line.known() && !is_header(line.file)) sources.insert(line.file);
  projects_.insert(repository_of(homes_[0]).value_or(homes_[0]));
  for (const std::string& source : sources) {
    const fs::path folder = real_path(source).parent_path();
    projects_.insert(repository_of(folder).value_or(folder));
  }
}

const Author& Authorship::of(const std::string& file) {
  const auto [entry, is_new] = known_.try_emplace(file);
  if (is_new) entry->second = find(real_path(file));
  return entry->second;
}

Author Authorship::find(const fs::path& path) const {
  for (const auto& [folder, author] : declared_ | std::views::reverse)
    if (holds(folder, path)) return author;
  for (const diag::Library& library : diag::libraries_of(path)) {
    // Whoever works inside a library's folder can change it.
    const fs::path root = real_path(library.root);
    if (std::ranges::none_of(homes_, [&](const fs::path& home) { return holds(root, home); }))
      return {library.decides_accesses ? Author::Role::kAlgorithm : Author::Role::kAccessor,
              library.name};
  }
  return {is_header(path) && !is_in_project(path) ? Author::Role::kOutsider : Author::Role::kUser};
}

// A repository within a project's folder, such as a submodule, is another project.
bool Authorship::is_in_project(const fs::path& path) const {
  const std::optional<fs::path> repository = repository_of(path);
  return std::ranges::any_of(projects_, [&](const fs::path& project) {
    return holds(project, path) && (!repository || holds(*repository, project));
  });
}

}  // namespace smemkit::report
