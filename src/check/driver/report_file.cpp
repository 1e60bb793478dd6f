#include "check/driver/report_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <sstream>

#include "check/driver/compiler.hpp"
#include "check/driver/errors.hpp"
#include "support/output_file.hpp"

namespace smemkit::driver {
namespace {

namespace fs = std::filesystem;

CannotCheck cannot_write(const fs::path& path, std::string_view reason) {
  return CannotCheck(fmt::format("cannot write the report to {}: {}", path.string(), reason));
}

}  // namespace

ReportFile::ReportFile(const std::string& path, const std::vector<std::string>& inputs)
    : path_(path == "/dev/stdout" ? "-" : path) {
  std::error_code error;
  const bool is_stream = path_ == "-" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
                         fs::is_other(path_, error);
  if (is_stream) return;
  if (!path_.has_filename() || fs::is_directory(path_, error))
    throw cannot_write(path_, "expected the name of a file");
  if (is_source_file(path_)) throw cannot_write(path_, "that is the name of a source file");
  for (const std::string& input : inputs)
    if (fs::equivalent(input, path_, error)) throw cannot_write(path_, "it is an input");

  path_ = fs::weakly_canonical(fs::absolute(path_));  // so that two spellings compare equal
  if (access((path_.parent_path() / "").c_str(), W_OK | X_OK) != 0)
    throw cannot_write(path, std::strerror(errno));
}

void ReportFile::write(const std::function<void(std::ostream&)>& contents) const {
  std::ostringstream text;
  contents(text);
  try {
    support::OutputFile output(path_);
    output.file().write(text.view().data(), text.view().size());
    output.commit();
  } catch (const std::exception& error) {  // which begins with the path
    throw CannotCheck(fmt::format("cannot write the report to {}", error.what()));
  }
}

}  // namespace smemkit::driver
