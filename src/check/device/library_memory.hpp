// The program's memory, as a library's work sees it when its turn in a stream has come.
#pragma once

#include <cstddef>
#include <cstdint>

namespace smemkit::device {

// 0 for a defined byte. Any other value tells what left the byte undefined.
using ByteMark = uint32_t;

// Its functions throw if they are not given valid memory, and the work must let that pass.
class LibraryMemory {
 public:
  // These move `rows` rows between a packed buffer and rows that lie `pitch` bytes apart.
  virtual void read(void* packed, const void* from, size_t pitch, size_t row_bytes,
                    size_t rows) = 0;
  virtual void write(void* to, size_t pitch, const void* packed, size_t row_bytes, size_t rows) = 0;

  // These carry undefinedness in `marks`, unless that is null, and report none of it. A read
  // returns whether all the bytes are defined.
  virtual bool read_marked(void* to, ByteMark* marks, const void* from, size_t bytes) = 0;
  virtual void write_marked(void* to, const void* from, const ByteMark* marks, size_t bytes) = 0;

 protected:
  ~LibraryMemory() = default;
};

}  // namespace smemkit::device
