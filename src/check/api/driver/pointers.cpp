// What the driver tells of an address.
#include <fmt/core.h>

#include <cstring>

#include "check/api/driver/frame.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

struct PointerFacts {
  uint64_t address = 0, host_address = 0, start = 0, size = 0, id = 0;
  device::Handle context = 0;
  uint32_t type = 0;
  int device = CU_DEVICE_INVALID;
  bool is_managed = false;
};

// All are as above for memory that CUDA does not know.
PointerFacts facts_of(Device& gpu, CUdeviceptr address) {
  const sim::Allocation* const allocation = gpu.memory.find_live(address);
  if (allocation == nullptr) return {};
  const device::Ownership* const owner = gpu.memory.history_of(allocation->address);
  const bool is_managed = allocation->kind == sim::Allocation::Kind::kManaged;
  const uint64_t start =
      std::max(allocation->address, owner != nullptr ? owner->registered_from : 0);
  return {
      .address = address,
      .host_address = allocation->is_on_host() ? address : 0,
      .start = start,
      .size = allocation->address + allocation->size - start,
      .id = allocation->address,
      .context = owner != nullptr ? owner->context : gpu.contexts.current(),
      .type = allocation->is_on_host() && !is_managed ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
      .device = 0,
      .is_managed = is_managed};
}

void give_attribute(Device& gpu, const PointerFacts& facts, CUpointer_attribute attribute,
                    void* result) {
  require(result != nullptr);
  const auto is = [&](auto value) { std::memcpy(result, &value, sizeof value); };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return is(facts.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return is(facts.type);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return is(facts.address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return is(facts.host_address);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return is(facts.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return is(uint32_t{facts.is_managed});
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return is(facts.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return is(facts.start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return is(facts.size);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return is(uint32_t{facts.address != 0});
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
      return is(uint32_t{0});
    default:
      gpu.refuse(fmt::format("pointer attribute {}", static_cast<int>(attribute)));
  }
}

}  // namespace

// Programs ask this to learn whether a pointer is CUDA's, so no failure is a finding.
CUresult cuPointerGetAttribute(void* result, CUpointer_attribute attribute, CUdeviceptr address) {
  return serve(Needs::kInit, [&](Device& gpu) {
    const PointerFacts facts = facts_of(gpu, address);
    fail_unless(
        (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER ? facts.host_address : facts.address) != 0);
    give_attribute(gpu, facts, attribute, result);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** results,
                                CUdeviceptr address) {
  return serve(Needs::kInit, [&](Device& gpu) {
    require(attributes != nullptr && results != nullptr);
    PointerFacts facts = facts_of(gpu, address);
    if (facts.address == 0) facts.host_address = address;
    for (unsigned k = 0; k < count; ++k) give_attribute(gpu, facts, attributes[k], results[k]);
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* bytes, CUdeviceptr address) {
  return serve(Needs::kInit, [&](Device& gpu) {
    const PointerFacts facts = facts_of(gpu, address);
    fail_unless(facts.address != 0, cudaErrorSymbolNotFound);
    give_if_wanted(start, facts.start);
    give_if_wanted(bytes, facts.size);
  });
}
