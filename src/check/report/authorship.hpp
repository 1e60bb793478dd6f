// Which of a report's files are the user's own.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "check/report/report.hpp"

namespace smemkit::report {

// What the user has said. Both hold files or folders, and the longest match wins.
struct CodeFolders {
  std::vector<std::string> own;
  std::vector<std::string> libraries;
};

struct Author {
  // In rising order of what a line tells the user.
  enum class Role : uint8_t {
    kAccessor,   // a library's, but it does only what its caller says
    kAlgorithm,  // a library's, which lays out and orders its own accesses
    kOutsider,   // a header from outside the user's project, which they may yet own
    kUser,
  };
  Role role = Role::kUser;
  std::string library;  // set for the first two roles
};

class Authorship {
 public:
  Authorship(const Report& report, const CodeFolders& folders);

  // `file` is as the report names it.
  const Author& of(const std::string& file);

 private:
  Author find(const std::filesystem::path& path) const;
  bool is_in_project(const std::filesystem::path& path) const;

  std::map<std::filesystem::path, Author> declared_;
  std::vector<std::filesystem::path> homes_;  // the working folder and the main file
  std::set<std::filesystem::path> projects_;
  std::map<std::string, Author> known_;
};

}  // namespace smemkit::report
