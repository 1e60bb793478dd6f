#include "io/pages.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>
#include <string>
#include <utility>

namespace smemkit::io {
namespace {

bool exceeds_free_space(const support::File& file, std::size_t bytes) {
  struct stat status{};
  struct statvfs disk{};
  return fstat(file.descriptor(), &status) == 0 && fstatvfs(file.descriptor(), &disk) == 0 &&
         disk.f_blocks != 0 && bytes > status.st_size + disk.f_bfree * disk.f_frsize;
}

// A write through a mapping cannot fail with an error, so the disk's blocks are taken first.
void allocate(const support::File& file, std::size_t bytes) {
  // A request that cannot be met would first fill the disk, for every other program too.
  errno = exceeds_free_space(file, bytes)
              ? ENOSPC
              : posix_fallocate(file.descriptor(), 0, static_cast<off_t>(bytes));
  if (errno != 0) support::throw_errno(file.name(), "cannot write");
}

}  // namespace

Pages::Pages(Pages&& other) noexcept
    : base_(std::exchange(other.base_, nullptr)),
      size_bytes_(std::exchange(other.size_bytes_, 0)),
      offset_bytes_(std::exchange(other.offset_bytes_, 0)),
      shows_file_(other.shows_file_),
      temporary_file_(std::move(other.temporary_file_)) {}

Pages::~Pages() {
  if (base_ != nullptr) munmap(base_, size_bytes_);
}

std::optional<Pages> Pages::map(support::File& file, std::size_t bytes) {
  const off_t position = lseek(file.descriptor(), 0, SEEK_CUR);
  const off_t offset = position % sysconf(_SC_PAGESIZE);
  void* base =
      mmap(nullptr, offset + bytes, PROT_READ, MAP_PRIVATE, file.descriptor(), position - offset);
  if (base == MAP_FAILED) return {};
  lseek(file.descriptor(), static_cast<off_t>(bytes), SEEK_CUR);
  Pages pages;
  pages.base_ = base;
  pages.size_bytes_ = offset + bytes;
  pages.offset_bytes_ = offset;
  pages.shows_file_ = true;
  return pages;
}

std::optional<Pages> Pages::map_for_writing(support::File& file, std::size_t bytes) {
  const off_t position = lseek(file.descriptor(), 0, SEEK_CUR);
  void* base =
      mmap(nullptr, position + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (base == MAP_FAILED) return {};
  Pages pages;
  pages.base_ = base;
  pages.size_bytes_ = position + bytes;
  pages.offset_bytes_ = position;
  pages.shows_file_ = true;
  allocate(file, pages.size_bytes_);
  return pages;
}

Pages Pages::on_disk() {
  const char* const chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = folder + "/smemkit-XXXXXX";
  const std::string name = "a temporary file in " + folder;
  Pages pages;
  pages.temporary_file_ = std::make_unique<support::File>(mkostemp(path.data(), O_CLOEXEC), name);
  unlink(path.c_str());
  pages.shows_file_ = true;
  return pages;
}

void Pages::evict() const {
  if (shows_file_ && base_ != nullptr) madvise(base_, size_bytes_, MADV_DONTNEED);
}

void Pages::reserve(std::size_t bytes) {
  if (bytes <= size_bytes_) return;
  const int descriptor = temporary_file_ ? temporary_file_->descriptor() : -1;
  const int flags = temporary_file_ ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
  void* base = base_ != nullptr
                   ? mremap(base_, size_bytes_, bytes, MREMAP_MAYMOVE)
                   : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  if (base == MAP_FAILED) throw std::bad_alloc();
  // A hint: far fewer page faults while filling it.
  if (!temporary_file_) madvise(base, bytes, MADV_HUGEPAGE);
  base_ = base;
  size_bytes_ = bytes;
  if (temporary_file_) allocate(*temporary_file_, bytes);
}

}  // namespace smemkit::io
