// Stands in front of the C library's functions that hand the kernel a buffer. The kernel would fail
// them on a page that the host's guard has protected, where an ordinary access is let through.
#include <dlfcn.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include <span>
#include <vector>

#include "check/api/runtime/runtime.hpp"

namespace {

using smemkit::device::HostGuard;
using smemkit::device::Range;

enum class Way : uint8_t { kIn, kOut };

Range addresses_in(const iovec& buffer) {
  const uint64_t begin = smemkit::device::address_of(buffer.iov_base);
  return {begin, begin + buffer.iov_len};
}

// `call` returns how many items of `item_bytes` it has moved, or a negative number.
template <class Call>
ssize_t with_open(std::span<const iovec> buffers, Way way, size_t item_bytes, Call call) {
  if (!HostGuard::is_active()) return call();
  HostGuard& guard = smemkit::device::the_device().host_guard;
  std::vector<const iovec*> opened;
  for (const iovec& buffer : buffers)
    if (guard.begin_system_call(addresses_in(buffer))) opened.push_back(&buffer);
  const ssize_t result = call();
  const int error = errno;
  uint64_t left = std::max<ssize_t>(result, 0) * item_bytes;
  for (const iovec& buffer : buffers) {
    const uint64_t moved = std::min<uint64_t>(left, buffer.iov_len);
    left -= moved;
    if (std::ranges::binary_search(opened, &buffer))
      guard.end_system_call(addresses_in(buffer), moved, way == Way::kIn);
  }
  errno = error;
  return result;
}

// All take at most six arguments, each of them in an integer register.
using Word = uintptr_t;
using Function = ssize_t (*)(Word, Word, Word, Word, Word, Word);
using Words = std::array<Word, 6>;

template <class Buffers>
ssize_t forward(Function function, const Words& w, const Buffers& buffers, Way way,
                size_t item_bytes = 1) {
  return with_open(buffers, way, item_bytes,
                   [&] { return function(w[0], w[1], w[2], w[3], w[4], w[5]); });
}

std::array<iovec, 1> one_buffer(Word address, Word bytes) {
  return {{{reinterpret_cast<void*>(address), bytes}}};
}

// As read(descriptor, buffer, bytes, ...).
ssize_t like_read(Function function, const Words& w, Way way) {
  return forward(function, w, one_buffer(w[1], w[2]), way);
}

// As readv(descriptor, buffers, count, ...).
ssize_t like_readv(Function function, const Words& w, Way way) {
  const auto count = static_cast<uint32_t>(w[2]);
  return forward(function, w,
                 std::span(reinterpret_cast<const iovec*>(w[1]), count <= IOV_MAX ? count : 0),
                 way);
}

// As fread(buffer, item_bytes, count, file).
ssize_t like_fread(Function function, const Words& w, Way way) {
  return forward(function, w, one_buffer(w[0], w[1] * w[2]), way, w[1]);
}

// As __fread_chk(buffer, capacity, item_bytes, count, file).
ssize_t like_fread_chk(Function function, const Words& w, Way way) {
  return forward(function, w, one_buffer(w[0], w[2] * w[3]), way, w[2]);
}

}  // namespace

// The label gives the name without clashing with the C library's declaration of it.
#define SMEMKIT_INTERPOSE(name, form, way)                                                     \
  SMEMKIT_EXPORT ssize_t interposed_##name(Word, Word, Word, Word, Word, Word) __asm__(#name); \
  ssize_t interposed_##name(Word a, Word b, Word c, Word d, Word e, Word f) {                  \
    static const auto next = reinterpret_cast<Function>(dlsym(RTLD_NEXT, #name));              \
    return form(next, {a, b, c, d, e, f}, Way::way);                                           \
  }

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the C library's
SMEMKIT_INTERPOSE(read, like_read, kIn)
SMEMKIT_INTERPOSE(pread, like_read, kIn)
SMEMKIT_INTERPOSE(pread64, like_read, kIn)
SMEMKIT_INTERPOSE(recv, like_read, kIn)
SMEMKIT_INTERPOSE(recvfrom, like_read, kIn)
SMEMKIT_INTERPOSE(__read_chk, like_read, kIn)
SMEMKIT_INTERPOSE(__pread_chk, like_read, kIn)
SMEMKIT_INTERPOSE(__pread64_chk, like_read, kIn)
SMEMKIT_INTERPOSE(__recv_chk, like_read, kIn)
SMEMKIT_INTERPOSE(__recvfrom_chk, like_read, kIn)
SMEMKIT_INTERPOSE(write, like_read, kOut)
SMEMKIT_INTERPOSE(pwrite, like_read, kOut)
SMEMKIT_INTERPOSE(pwrite64, like_read, kOut)
SMEMKIT_INTERPOSE(send, like_read, kOut)
SMEMKIT_INTERPOSE(sendto, like_read, kOut)
SMEMKIT_INTERPOSE(readv, like_readv, kIn)
SMEMKIT_INTERPOSE(preadv, like_readv, kIn)
SMEMKIT_INTERPOSE(preadv64, like_readv, kIn)
SMEMKIT_INTERPOSE(preadv2, like_readv, kIn)
SMEMKIT_INTERPOSE(preadv64v2, like_readv, kIn)
SMEMKIT_INTERPOSE(writev, like_readv, kOut)
SMEMKIT_INTERPOSE(pwritev, like_readv, kOut)
SMEMKIT_INTERPOSE(pwritev64, like_readv, kOut)
SMEMKIT_INTERPOSE(pwritev2, like_readv, kOut)
SMEMKIT_INTERPOSE(pwritev64v2, like_readv, kOut)
SMEMKIT_INTERPOSE(fread, like_fread, kIn)
SMEMKIT_INTERPOSE(fread_unlocked, like_fread, kIn)
SMEMKIT_INTERPOSE(__fread_chk, like_fread_chk, kIn)
SMEMKIT_INTERPOSE(__fread_unlocked_chk, like_fread_chk, kIn)
SMEMKIT_INTERPOSE(fwrite, like_fread, kOut)
SMEMKIT_INTERPOSE(fwrite_unlocked, like_fread, kOut)
// NOLINTEND(bugprone-reserved-identifier)
