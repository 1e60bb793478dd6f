#include "check/driver/output_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "check/driver/compiler.hpp"
#include "check/driver/errors.hpp"

namespace smemkit::driver {
namespace {

namespace fs = std::filesystem;

CannotCheck cannot_write(const fs::path& path, std::string_view reason) {
  return CannotCheck(fmt::format("cannot write the report to {}: {}", path.string(), reason));
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const std::vector<std::string>& inputs)
    : path_(path == "/dev/stdout" ? "-" : path) {
  std::error_code error;
  is_stream_ = path_ == "-" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
               fs::is_other(path_, error);
  if (is_stream_) return;
  if (!path_.has_filename() || fs::is_directory(path_, error))
    throw cannot_write(path_, "expected the name of a file");
  if (is_source_file(path_)) throw cannot_write(path_, "that is the name of a source file");
  for (const std::string& input : inputs)
    if (fs::equivalent(input, path_, error)) throw cannot_write(path_, "it is an input");

  path_ = fs::weakly_canonical(fs::absolute(path_));  // so that a link is written through
  if (access((path_.parent_path() / "").c_str(), W_OK | X_OK) != 0)
    throw cannot_write(path, std::strerror(errno));
}

void OutputFile::write(const std::function<void(std::ostream&)>& contents) const {
  if (is_stream_) {
    std::ofstream device;
    if (path_ != "-") device.open(path_, std::ios::app);
    std::ostream& out = path_ == "-" ? std::cout : device;
    contents(out);
    if (!out.flush()) throw cannot_write(path_, std::strerror(errno));
    return;
  }
  const fs::path partial = path_.parent_path() / fmt::format(".smemkit-{}.partial", getpid());
  std::ofstream file(partial, std::ios::binary);
  contents(file);
  file.close();
  if (!file || std::rename(partial.c_str(), path_.c_str()) != 0) {
    const std::string reason = std::strerror(errno);
    unlink(partial.c_str());
    throw cannot_write(path_, reason);
  }
}

}  // namespace smemkit::driver
