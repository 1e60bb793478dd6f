#include "io/npy_writer.hpp"

#include <algorithm>
#include <vector>

#include "io/convert.hpp"
#include "io/npy_header.hpp"

namespace smemkit::io {

void write_npy(support::File& file, const View& array, const std::function<void()>& after_chunk) {
  const DType dtype = array.dtype();
  const DType stored = stored_dtype(dtype);
  const std::string header = format_npy_header({stored, array.shape()});
  file.write(header.data(), header.size());

  // In pieces, because a signal that has a handler waits for the end of a write to a disk.
  constexpr int64_t kChunkSize = int64_t{1} << 20;
  std::vector<std::byte> converted(stored == dtype ? 0 : kChunkSize * size_of(stored));
  for (int64_t done = 0; done < array.size(); done += kChunkSize) {
    const int64_t count = std::min(kChunkSize, array.size() - done);
    const std::byte* chunk = static_cast<const std::byte*>(array.data()) + done * size_of(dtype);
    if (stored != dtype) convert(chunk, dtype, converted.data(), stored, count);
    file.write(stored == dtype ? chunk : converted.data(), count * size_of(stored));
    if (after_chunk) after_chunk();
  }
}

}  // namespace smemkit::io
