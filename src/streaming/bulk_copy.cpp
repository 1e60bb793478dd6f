#include "streaming/bulk_copy.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "backend/cpu_threads.hpp"

namespace smemkit::streaming {
namespace {

constexpr std::size_t kLineBytes = 64;

/// `to` starts a cache line.
void copy_lines(std::byte* to, const std::byte* from, std::size_t lines) {
#ifdef __SSE2__
  auto* const out = reinterpret_cast<__m128i*>(to);
  const auto* const in = reinterpret_cast<const __m128i*>(from);
#pragma GCC unroll 4
  for (std::size_t index = 0; index < lines * (kLineBytes / sizeof(__m128i)); ++index) {
    _mm_stream_si128(out + index, _mm_loadu_si128(in + index));
  }
  _mm_sfence();
#else
  std::memcpy(to, from, lines * kLineBytes);
#endif
}

}  // namespace

void bulk_copy(void* to, const void* from, std::size_t bytes) {
  auto* const out = static_cast<std::byte*>(to);
  const auto* const in = static_cast<const std::byte*>(from);
  const std::size_t head = std::min(bytes, (0 - reinterpret_cast<uintptr_t>(to)) % kLineBytes);
  const auto lines = static_cast<int64_t>((bytes - head) / kLineBytes);
  const std::size_t tail = head + lines * kLineBytes;
  std::memcpy(out, in, head);
  std::memcpy(out + tail, in + tail, bytes - tail);
  int threads = cpu::threads_for(lines, static_cast<double>(bytes) / sizeof(float));
  // Memory sets the pace before the last cores join in, and a thread that shares its core holds up
  // the rest: on 16 cores, 14 threads were as fast as 16 at their best.
  threads -= threads / 8;
  cpu::parallel_for(lines, threads, [&](int64_t begin, int64_t end, int /*thread*/) {
    const std::size_t offset = head + begin * kLineBytes;
    copy_lines(out + offset, in + offset, end - begin);
  });
}

}  // namespace smemkit::streaming
