// One block's shared memory, and the variables that lie in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "check/sim/program.hpp"
#include "check/sim/row_file.hpp"

namespace smemkit::sim {

// The variables of one launch.
class SharedLayout {
 public:
  SharedLayout(const Program& program, uint32_t dynamic_bytes);

  uint32_t size() const { return size_; }
  uint32_t reserved_bytes() const { return reserved_bytes_; }
  const std::vector<SharedVariable>& variables() const { return variables_; }

  // Null for tag 0 and for a tag that names no variable.
  const SharedVariable* tagged(uint32_t tag) const {
    return tag - 1 < variables_.size() ? &variables_[tag - 1] : nullptr;
  }
  const SharedVariable* at(int64_t offset) const;
  uint32_t tag_at(int64_t offset) const;
  // Whether `bytes` at `offset` lie inside the variable that the tag names, or else inside any.
  bool allows(uint32_t offset, uint32_t bytes, uint32_t tag = 0) const;

 private:
  std::vector<SharedVariable> variables_;
  uint32_t reserved_bytes_;
  uint32_t size_;
};

struct SharedMemory {
  // Vector code may read this far past the last byte.
  static constexpr uint32_t kSlackBytes = sizeof(Row);

  std::vector<std::byte> data;
  std::vector<std::byte> undefined_bits;
  // For bytes that hold a stored undefined value; the other undefined ones were never written.
  std::unordered_map<uint32_t, Origin> origins;

  void reset(const SharedLayout& layout);
};

}  // namespace smemkit::sim
