#include "support/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace smemkit::support {

void throw_errno(std::string_view name, std::string_view action) {
  const std::error_code code(errno, std::generic_category());
  constexpr std::array kFaultsOfThePath{ENOENT, ENOTDIR, EISDIR, EACCES,  EPERM,       EROFS,
                                        ELOOP,  ENXIO,   EBADF,  ETXTBSY, ENAMETOOLONG};
  const std::string context = fmt::format("{}: {}", name, action);
  if (std::ranges::count(kFaultsOfThePath, code.value()) == 0) {
    throw std::system_error(code, context);
  }
  throw std::invalid_argument(context + ": " + code.message());
}

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor_ < 0) throw_errno(name_, "cannot open");
}

File::~File() { close(descriptor_); }

File File::open_input(const std::string& path) {
  return {path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC),
          input_name(path)};
}

bool File::is_terminal() const { return isatty(descriptor_) != 0; }

std::optional<uint64_t> File::remaining_bytes() const {
  struct stat status{};
  const off_t position = lseek(descriptor_, 0, SEEK_CUR);
  if (position < 0 || fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return std::max<off_t>(status.st_size - position, 0);
}

std::size_t File::read(void* data, std::size_t bytes) {
  std::size_t done = 0;
  while (done < bytes) {
    const ssize_t count = ::read(descriptor_, static_cast<char*>(data) + done, bytes - done);
    if (count == 0) break;
    if (count < 0 && !may_retry(POLLIN)) throw_errno(name_, "cannot read");
    done += std::max<ssize_t>(count, 0);
  }
  return done;
}

void File::write(const void* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = ::write(descriptor_, static_cast<const char*>(data) + done, bytes - done);
    if (count < 0 && !may_retry(POLLOUT)) throw_errno(name_, "cannot write");
    done += std::max<ssize_t>(count, 0);
  }
}

void File::refuse(std::string_view cause) const {
  throw std::invalid_argument(fmt::format("{}: {}", name_, cause));
}

bool File::may_retry(short poll_event) const {
  pollfd request{.fd = descriptor_, .events = poll_event};
  return (errno == EAGAIN && poll(&request, 1, -1) > 0) || errno == EINTR;
}

}  // namespace smemkit::support
