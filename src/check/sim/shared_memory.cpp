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

bool SharedLayout::allows(uint32_t address, uint32_t bytes) const {
  const int64_t offset = shared_offset(address);
  if (offset < 0) return false;
  if (shared_tag(address) == 0 && offset + bytes <= reserved_bytes_) return true;
  const SharedVariable* variable =
      shared_tag(address) == 0 ? at(offset) : tagged(shared_tag(address));
  return variable != nullptr && offset >= variable->offset &&
         offset + bytes <= variable->offset + variable->size;
}

void SharedMemory::reset(const SharedLayout& layout) {
  data.assign(layout.size() + kSlackBytes, std::byte{0});
  undefined_bits.assign(data.size(), std::byte{0xFF});
  std::fill_n(undefined_bits.begin(), layout.reserved_bytes(), std::byte{0});
  std::fill_n(undefined_bits.begin() + layout.size(), kSlackBytes, std::byte{0});
  if (!origins.empty()) origins.clear();
}

}  // namespace smemkit::sim
