// Preloaded into the tool to make rare events happen at a known moment:
//   FAULT_NO_TMPFILE  the file system has no unnamed files, as NFS has none
//   FAULT_SIGNAL=N    signal N arrives once the output is partly written

#undef _FORTIFY_SOURCE  // It would define `open` too.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdlib>

extern "C" int open(const char* path, int flags, ...) {
  const bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  if (unnamed && std::getenv("FAULT_NO_TMPFILE") != nullptr) {
    errno = EOPNOTSUPP;
    return -1;
  }
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = unnamed || (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return openat(AT_FDCWD, path, flags, mode);
}

extern "C" ssize_t write(int descriptor, const void* data, size_t bytes) {
  const char* signal = std::getenv("FAULT_SIGNAL");
  if (signal != nullptr && descriptor > STDERR_FILENO && lseek(descriptor, 0, SEEK_CUR) > 0) {
    std::raise(std::atoi(signal));
  }
  return syscall(SYS_write, descriptor, data, bytes);
}
