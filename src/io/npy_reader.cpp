#include "io/npy_reader.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <stdexcept>
#include <utility>

#include "io/convert.hpp"
#include "io/npy_header.hpp"

namespace smemkit::io {
namespace {

/// Small enough to stay in cache between reading and converting.
constexpr std::size_t kChunkBytes = std::size_t{1} << 18;

std::size_t data_bytes(const NpyHeader& header) { return header.size * size_of(header.spec.dtype); }

[[noreturn]] void refuse_truncated(const support::File& file, const NpyHeader& header,
                                   uint64_t found) {
  file.refuse(fmt::format("truncated: the header claims {} {}, or {} bytes, but {} follow it",
                          name_of(header.spec.dtype), to_string(header.spec.shape),
                          data_bytes(header), found));
}

bool is_usable_as_stored(const support::File& file, const NpyHeader& header, DType dtype) {
  return dtype == header.spec.dtype && dtype != DType::kBool && !header.swapped &&
         lseek(file.descriptor(), 0, SEEK_CUR) % kNpyAlignmentBytes == 0;
}

Pages read_in_chunks(support::File& file, const NpyHeader& header, DType dtype,
                     bool size_is_checked, std::size_t memory_bytes) {
  const DType stored = header.spec.dtype;
  const std::size_t chunk_size = kChunkBytes / size_of(stored);
  Pages memory = header.size * size_of(dtype) > memory_bytes ? Pages::on_disk() : Pages();
  Pages unconverted;
  if (dtype != stored) unconverted.reserve(kChunkBytes);
  std::size_t capacity = size_is_checked ? header.size : 0;
  for (std::size_t done = 0; done < header.size; done += chunk_size) {
    const std::size_t count = std::min(chunk_size, header.size - done);
    // A pipe's header is only a claim, so its memory grows as the data arrives.
    if (done + count > capacity) capacity = std::min(header.size, 2 * (done + count));
    memory.reserve(capacity * size_of(dtype));

    std::byte* const destination = memory.data() + done * size_of(dtype);
    std::byte* const chunk = dtype == stored ? destination : unconverted.data();
    const std::size_t found = file.read(chunk, count * size_of(stored));
    if (found < count * size_of(stored)) {
      refuse_truncated(file, header, done * size_of(stored) + found);
    }
    if (header.swapped) swap_bytes(chunk, stored, count);
    if (stored == DType::kBool) normalize_bools(chunk, count);
    if (dtype != stored) convert(chunk, stored, destination, dtype, count);
    memory.evict();
  }
  return memory;
}

Pages read_data(support::File& file, const NpyHeader& header, DType dtype,
                std::size_t memory_bytes) {
  const std::size_t bytes = data_bytes(header);
  const std::optional<uint64_t> remaining = file.remaining_bytes();
  if (remaining && *remaining < bytes) refuse_truncated(file, header, *remaining);
  if (remaining && bytes > kChunkBytes && is_usable_as_stored(file, header, dtype)) {
    if (std::optional<Pages> mapped = Pages::map(file, bytes)) return std::move(*mapped);
  }
  try {
    return read_in_chunks(file, header, dtype, remaining.has_value(), memory_bytes);
  } catch (const std::range_error& error) {
    file.refuse(error.what());
  } catch (const std::bad_alloc&) {
    throw Error(Error::Kind::kOutOfMemory, fmt::format("{}: out of memory: {} bytes were needed",
                                                       file.name(), header.size * size_of(dtype)));
  }
}

}  // namespace

LoadedArray read_npy(const std::string& path, std::optional<DType> dtype,
                     std::size_t memory_bytes) {
  support::File file = support::File::open_input(path);
  if (file.is_terminal()) file.refuse("is a terminal; expected a .npy file or a pipe");
  const NpyHeader header = read_npy_header(file);
  const DType wanted = dtype.value_or(header.spec.dtype);
  Pages memory = read_data(file, header, wanted, memory_bytes);

  Dims stored_shape = header.spec.shape;
  if (header.fortran_order) std::ranges::reverse(stored_shape);
  const View stored(static_cast<const void*>(memory.data()), wanted, stored_shape);
  return {std::move(memory), header.fortran_order ? stored.transposed() : stored};
}

}  // namespace smemkit::io
