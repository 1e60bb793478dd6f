#include "check/sim/shared_memory.hpp"

#include <algorithm>

#include "check/sim/address_space.hpp"

namespace smemkit::sim {

SharedLayout::SharedLayout(const Program& program, uint32_t dynamic_bytes)
    : variables_(program.shared_variables),
      reserved_bytes_(program.reserved_shared_bytes),
      size_(program.dynamic_shared_offset + dynamic_bytes) {
  for (SharedVariable& variable : variables_)
    if (variable.is_dynamic) variable.size = dynamic_bytes;
}

const SharedVariable* SharedLayout::at(int64_t offset) const {
  const auto found = std::ranges::find_if(variables_, [&](const SharedVariable& variable) {
    return offset >= variable.offset && offset < variable.offset + variable.size;
  });
  return found == variables_.end() ? nullptr : &*found;
}

uint32_t SharedLayout::tag_at(int64_t offset) const {
  const SharedVariable* const variable = at(offset);
  const size_t tag = variable != nullptr ? variable - variables_.data() + 1 : 0;
  return tag <= kMaxTag ? tag : 0;
}

bool SharedLayout::allows(uint32_t offset, uint32_t bytes, uint32_t tag) const {
  const uint64_t end = uint64_t{offset} + bytes;
  const SharedVariable* variable = tagged(tag);
  if (variable == nullptr && end <= reserved_bytes_) return true;
  if (variable == nullptr) variable = at(offset);
  return variable != nullptr && offset >= variable->offset &&
         end <= variable->offset + variable->size;
}

void SharedMemory::reset(const SharedLayout& layout) {
  data.assign(layout.size() + kSlackBytes, std::byte{0});
  undefined_bits.assign(data.size(), std::byte{0xFF});
  std::fill_n(undefined_bits.begin(), layout.reserved_bytes(), std::byte{0});
  std::fill_n(undefined_bits.begin() + layout.size(), kSlackBytes, std::byte{0});
  if (!origins.empty()) origins.clear();
}

}  // namespace smemkit::sim
