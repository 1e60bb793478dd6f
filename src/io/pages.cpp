#include "io/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <new>
#include <utility>

namespace smemkit::io {

Pages::Pages(Pages&& other) noexcept
    : base_(std::exchange(other.base_, nullptr)),
      size_bytes_(std::exchange(other.size_bytes_, 0)),
      offset_bytes_(std::exchange(other.offset_bytes_, 0)) {}

Pages::~Pages() {
  if (base_ != nullptr) munmap(base_, size_bytes_);
}

std::optional<Pages> Pages::map(File& file, std::size_t bytes) {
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
  return pages;
}

void Pages::reserve(std::size_t bytes) {
  if (bytes <= size_bytes_) return;
  void* base = base_ != nullptr ? mremap(base_, size_bytes_, bytes, MREMAP_MAYMOVE)
                                : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) throw std::bad_alloc();
  madvise(base, bytes, MADV_HUGEPAGE);  // A hint: far fewer page faults while filling it.
  base_ = base;
  size_bytes_ = bytes;
}

}  // namespace smemkit::io
