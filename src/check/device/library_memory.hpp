// The program's memory, as a library's work sees it when its turn in a stream has come.
#pragma once

#include <cstddef>

namespace smemkit::device {

// Both move `rows` rows between a packed buffer and rows that lie `pitch` bytes apart. They throw
// if those are not valid memory, and the work must let that pass.
class LibraryMemory {
 public:
  virtual void read(void* packed, const void* from, size_t pitch, size_t row_bytes,
                    size_t rows) = 0;
  virtual void write(void* to, size_t pitch, const void* packed, size_t row_bytes, size_t rows) = 0;

 protected:
  ~LibraryMemory() = default;
};

}  // namespace smemkit::device
