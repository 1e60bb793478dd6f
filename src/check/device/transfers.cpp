#include "check/device/transfers.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "check/device/device.hpp"
#include "check/device/pointer_faults.hpp"
#include "check/sim/address_space.hpp"

namespace smemkit::device {
namespace {

// Rows in an allocation, or in ordinary host memory.
struct Region {
  Rows rows;
  sim::Allocation* allocation = nullptr;

  // Both take the address of a row.
  uint64_t offset(uint64_t address) const { return address - allocation->address; }
  std::byte* data(uint64_t address) const {
    return allocation != nullptr ? allocation->data + offset(address)
                                 : reinterpret_cast<std::byte*>(address);
  }
  uint64_t row(const Extent& extent, uint64_t index) const {
    return rows.address + index / extent.rows * rows.slice_pitch + index % extent.rows * rows.pitch;
  }
};

uint64_t row_count(const Extent& extent) { return extent.rows * extent.slices; }

Rows packed_rows(const void* data, const Extent& extent) {
  return {address_of(data), extent.row_bytes, extent.row_bytes * extent.rows};
}

// From the first byte to the last.
uint64_t span_bytes(const Rows& rows, const Extent& extent) {
  uint64_t of_rows = 0, of_slices = 0, bytes = 0;
  const bool overflows = __builtin_mul_overflow(extent.rows - 1, rows.pitch, &of_rows) ||
                         __builtin_mul_overflow(extent.slices - 1, rows.slice_pitch, &of_slices) ||
                         __builtin_add_overflow(of_rows, of_slices, &bytes) ||
                         __builtin_add_overflow(bytes, extent.row_bytes, &bytes);
  return overflows ? UINT64_MAX : bytes;
}

// The extent is not empty.
Region locate(Device& device, const Rows& rows, const Extent& extent,
              std::string_view role = "the destination") {
  const uint64_t bytes = span_bytes(rows, extent);
  sim::Allocation* const allocation = device.memory.global().find(rows.address);
  if (allocation != nullptr && allocation->contains(rows.address, bytes)) return {rows, allocation};
  const bool is_ordinary = allocation != nullptr
                               ? allocation->kind == sim::Allocation::Kind::kRegistered
                               : rows.address != 0 && rows.address < sim::kDeviceBase;
  if (is_ordinary && !rows.must_be_known) return {rows};
  throw Failure{Error::kInvalidValue,
                describe_unreachable(device.memory, rows.address, bytes, role)};
}

void move_rows(const Region& to, const Region& from, const Extent& extent) {
  for (uint64_t index = 0; index < row_count(extent); ++index) {
    const uint64_t target = to.row(extent, index), source = from.row(extent, index);
    if (to.allocation != nullptr && from.allocation != nullptr) {
      to.allocation->copy(to.offset(target), *from.allocation, from.offset(source),
                          extent.row_bytes);
      continue;
    }
    std::memmove(to.data(target), from.data(source), extent.row_bytes);
    if (to.allocation != nullptr) to.allocation->set_written(to.offset(target), extent.row_bytes);
  }
}

using Touches = std::vector<RaceWatch::Touch>;
using WorkKind = RaceWatch::Work::Kind;

// Ordinary host memory is left out: a call is done with that when it returns.
void note_rows(Touches& touches, const Region& region, const Extent& extent, bool writes) {
  if (region.allocation == nullptr) return;
  auto touch = std::ranges::find_if(touches, [&](const RaceWatch::Touch& known) {
    return known.allocation == region.allocation && known.manner.writes == writes;
  });
  if (touch == touches.end())
    touch = touches.insert(touch, {region.allocation, {}, {.writes = writes}});
  for (uint64_t index = 0; index < row_count(extent); ++index) {
    const uint64_t offset = region.offset(region.row(extent, index));
    touch->bytes |= OffsetSet({offset, offset + extent.row_bytes});
  }
}

void perform(Device& device, const Copy& copy, Touches& touches) {
  const Extent& extent = copy.extent;
  if (extent.empty()) return;
  const Region to = locate(device, copy.to, extent);
  const Region from = copy.staged.empty() ? locate(device, copy.from, extent, "the source")
                                          : Region{packed_rows(copy.staged.data(), extent)};
  device.narrowing.carry_staleness(to.allocation, from.allocation,
                                   extent.row_bytes * row_count(extent));
  move_rows(to, from, extent);
  note_rows(touches, from, extent, false);
  note_rows(touches, to, extent, true);
}

using Bytes = analysis::UndefinedResults::Bytes;

// Calls visit(bytes) for each row that lies in an allocation.
template <class Visit>
void for_each_known_row(Device& device, const Rows& rows, const Extent& extent, Visit visit) {
  if (extent.empty()) return;
  const Region region = locate(device, rows, extent);
  for (uint64_t index = 0; region.allocation != nullptr && index < row_count(extent); ++index)
    visit(Bytes{*region.allocation, region.offset(region.row(extent, index)), extent.row_bytes});
}

// After a copy. If the host can read its target, the undefined bytes are reported, and go no
// further.
void hand_to_host(Device& device, const Copy& copy, analysis::HostSite site) {
  const sim::Allocation* const target = device.memory.find_live(copy.to.address);
  if (!copy.staged.empty() || (target != nullptr && !target->is_on_host())) return;
  for_each_known_row(device, copy.from, copy.extent, [&](const Bytes& row) {
    device.reporter.write(
        device.narrowing.discount_stale_host(device.undefined_results.on_copy_to_host(row, site)));
  });
  for_each_known_row(device, copy.to, copy.extent,
                     [](const Bytes& row) { row.allocation.set_written(row.offset, row.count); });
}

class LibraryCopies final : public LibraryMemory {
 public:
  LibraryCopies(Device& device, Touches& touches, analysis::HostSite site)
      : device_(device), touches_(touches), site_(site) {}

  void read(void* packed, const void* from, size_t pitch, size_t row_bytes, size_t rows) override {
    const Extent extent{row_bytes, rows};
    const Rows operand = checked(from, pitch, extent, "an operand");
    for_each_known_row(device_, operand, extent, [&](const Bytes& row) {
      device_.reporter.write(device_.undefined_results.on_library_read(row, site_));
    });
    perform(device_, {packed_rows(packed, extent), operand, extent}, touches_);
  }
  void write(void* to, size_t pitch, const void* packed, size_t row_bytes, size_t rows) override {
    const Extent extent{row_bytes, rows};
    perform(device_,
            {checked(to, pitch, extent, "the result"), packed_rows(packed, extent), extent},
            touches_);
  }

  bool read_marked(void* to, ByteMark* marks, const void* from, size_t bytes) override {
    const Extent extent{bytes};
    const Rows operand = checked(from, bytes, extent, "an operand");
    perform(device_, {packed_rows(to, extent), operand, extent}, touches_);
    bool is_defined = true;
    for_each_known_row(device_, operand, extent, [&](const Bytes& row) {
      const sim::Definedness& state = row.allocation.definedness;
      is_defined = state.is_defined(row.offset, bytes);
      for (uint64_t k = 0; marks != nullptr && k < bytes; ++k)
        marks[k] = state.is_defined(row.offset + k, 1) ? 0 : state.store_at(row.offset + k) + 1;
    });
    return is_defined;
  }
  void write_marked(void* to, const void* from, const ByteMark* marks, size_t bytes) override {
    write(to, bytes, from, bytes, 1);
    if (marks == nullptr) return;
    for_each_known_row(device_, {address_of(to)}, {bytes}, [&](const Bytes& row) {
      for (uint64_t k = 0; k < bytes; ++k)
        if (marks[k] != 0) row.allocation.definedness.assign(row.offset + k, 1, 0xff, marks[k] - 1);
    });
  }

 private:
  Rows checked(const void* data, size_t pitch, const Extent& extent, std::string_view role) {
    const Rows rows{.address = address_of(data), .pitch = pitch, .must_be_known = true};
    if (!extent.empty()) locate(device_, rows, extent, role);
    return rows;
  }

  Device& device_;
  Touches& touches_;
  analysis::HostSite site_;
};

enum class Residence : uint8_t { kPageable, kPinned, kManaged, kDevice };

Residence residence_of(const Device& device, const Rows& rows) {
  const sim::Allocation* const allocation = device.memory.find_live(rows.address);
  if (allocation == nullptr) return Residence::kPageable;
  if (allocation->kind == sim::Allocation::Kind::kManaged) return Residence::kManaged;
  return allocation->is_on_host() ? Residence::kPinned : Residence::kDevice;
}

}  // namespace

void validate(Device& device, const Copy& copy) {
  if (copy.extent.empty()) return;
  locate(device, copy.to, copy.extent);
  locate(device, copy.from, copy.extent, "the source");
}

void validate(Device& device, const Fill& fill) {
  if (!fill.extent.empty()) ensure(locate(device, fill.to, fill.extent).allocation != nullptr);
}

Blocking blocking_of(const Device& device, const Copy& copy, Form form) {
  using enum Residence;
  if (copy.extent.empty()) return Blocking::kNothing;
  const Residence to = residence_of(device, copy.to), from = residence_of(device, copy.from);
  if (to == kPageable || (to == kPinned && from <= kPinned)) return Blocking::kItself;
  if (form == Form::kAsynchronous || (to == kDevice && from == kDevice)) return Blocking::kNothing;
  return to == kDevice && from == kPageable ? Blocking::kEarlierWork : Blocking::kItself;
}

Blocking blocking_of(const Device& device, const Fill& fill, Form form) {
  const bool blocks = form == Form::kSynchronous && !fill.extent.empty() &&
                      residence_of(device, fill.to) != Residence::kDevice;
  return blocks ? Blocking::kItself : Blocking::kNothing;
}

void stage_source(const Device& device, Copy& copy) {
  if (copy.extent.empty() || residence_of(device, copy.from) != Residence::kPageable) return;
  copy.staged.resize(copy.extent.row_bytes * row_count(copy.extent));
  move_rows({packed_rows(copy.staged.data(), copy.extent)}, {copy.from}, copy.extent);
}

void execute(Device& device, const Copy& copy, const analysis::Position& position) {
  Touches touches;
  perform(device, copy, touches);
  hand_to_host(device, copy, position.site);
  device.races.add({copy.outlasts_its_call ? WorkKind::kStagedUpload : WorkKind::kCopy, position},
                   std::move(touches));
}

void execute(Device& device, const Fill& fill, const analysis::Position& position) {
  const Extent& extent = fill.extent;
  if (extent.empty()) return;
  const Region to = locate(device, fill.to, extent);
  ensure(to.allocation != nullptr);
  for (uint64_t index = 0; index < row_count(extent); ++index) {
    const uint64_t row = to.row(extent, index);
    std::byte* const data = to.data(row);
    if (fill.value_bytes == 1) {
      std::memset(data, static_cast<int>(fill.value), extent.row_bytes);
    } else {
      for (uint64_t at = 0; at < extent.row_bytes; at += fill.value_bytes)
        std::memcpy(data + at, &fill.value, fill.value_bytes);
    }
    to.allocation->set_written(to.offset(row), extent.row_bytes);
  }
  if (extent.row_bytes == to.allocation->size) to.allocation->is_stale = false;
  Touches touches;
  note_rows(touches, to, extent, true);
  device.races.add({WorkKind::kFill, position}, std::move(touches));
}

void execute(Device& device, const LibraryCall& call, const analysis::Position& position) {
  Touches touches;
  LibraryCopies memory(device, touches, position.site);
  call.run(memory);
  device.races.add({.kind = WorkKind::kLibrary, .position = position, .library_name = call.name},
                   std::move(touches));
}

}  // namespace smemkit::device
