#include "support/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <optional>
#include <system_error>

namespace smemkit::support {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDescriptorFolder = "/proc/self/fd/";

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// N, if `path` is /proc/self/fd/N under any spelling.
std::optional<int> descriptor_named_by(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(folder_of(path), kDescriptorFolder, ignored)) return {};
  const std::string name = path.filename();
  int descriptor = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), descriptor);
  if (error != std::errc{} || *end != '\0') return {};
  return descriptor;
}

/// Where `path` leads, which need not exist. Stops at a link that stands for an open descriptor.
fs::path follow_links(const std::string& path) {
  constexpr int kMostLinks = 40;  // Linux's own limit.
  fs::path target = path;
  for (int links = 0; links <= kMostLinks; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link || descriptor_named_by(target)) return target;
    target = folder_of(target) / next;
  }
  errno = ELOOP;
  throw_errno(path, "cannot open");
}

/// The owner and group carry over only as far as this user may give them away.
void inherit_permissions(const File& file, const struct stat& original) {
  [[maybe_unused]] const bool kept_group =
      fchown(file.descriptor(), original.st_uid, original.st_gid) == 0 ||
      fchown(file.descriptor(), static_cast<uid_t>(-1), original.st_gid) == 0;
  fchmod(file.descriptor(), original.st_mode & ACCESSPERMS);
}

}  // namespace

OutputFile::OutputFile(const std::string& path) {
  if (path == "-") {
    file_ = std::make_unique<File>(dup(STDOUT_FILENO), "standard output");
    return;
  }
  target_ = follow_links(path);
  if (const std::optional<int> descriptor = descriptor_named_by(target_)) {
    file_ = std::make_unique<File>(dup(*descriptor), path);  // Keeps its position, and `>>`.
    return;
  }
  struct stat existing{};
  if (stat(path.c_str(), &existing) != 0) {
    if (errno != ENOENT || !target_.has_filename()) throw_errno(path, "cannot open");
    open_replacement(path);
  } else if (S_ISREG(existing.st_mode)) {
    if (access(path.c_str(), W_OK) != 0) throw_errno(path, "cannot open");
    open_replacement(path);
    inherit_permissions(*file_, existing);
  } else {
    file_ = std::make_unique<File>(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY), path);
  }
}

void OutputFile::open_replacement(const std::string& name) {
  const fs::path folder = folder_of(target_);
  temporary_ = std::make_unique<TemporaryName>(folder);
  // A file with no name vanishes even after SIGKILL, but not every file system has them.
  int descriptor = access(kDescriptorFolder, F_OK) == 0
                       ? open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, DEFFILEMODE)
                       : -1;
  is_unnamed_ = descriptor >= 0;
  if (!is_unnamed_) {
    descriptor = open(temporary_->c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, DEFFILEMODE);
  }
  if (descriptor < 0) throw_errno(name, "cannot create a file in its folder");
  file_ = std::make_unique<File>(descriptor, name);
}

bool OutputFile::replaces(const std::string& path) const {
  std::error_code ignored;
  return temporary_ && fs::equivalent(target_, path, ignored);
}

void OutputFile::flush_to_disk() {
  if (fdatasync(file_->descriptor()) != 0) throw_errno(file_->name(), "cannot write");
}

void OutputFile::commit() {
  if (!temporary_) return;
  const std::string unnamed = kDescriptorFolder + std::to_string(file_->descriptor());
  // A network file system reports a full disk only when a descriptor is closed.
  if (close(dup(file_->descriptor())) != 0 ||
      (is_unnamed_ &&
       linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary_->c_str(), AT_SYMLINK_FOLLOW) != 0) ||
      std::rename(temporary_->c_str(), target_.c_str()) != 0) {
    throw_errno(file_->name(), "cannot write");
  }
  temporary_.reset();
}

}  // namespace smemkit::support
