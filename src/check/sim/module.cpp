#include "check/sim/module.hpp"

#include <algorithm>
#include <cstring>

#include "check/ptx/given_names.hpp"
#include "check/ptx/names.hpp"
#include "check/ptx/parser.hpp"
#include "check/sim/address_space.hpp"
#include "check/sim/decode/program_builder.hpp"
#include "check/sim/device_runtime.hpp"

namespace smemkit::sim {
namespace {

template <class Map>
typename Map::mapped_type find_or_null(const Map& map, std::string_view name) {
  const auto found = map.find(name);
  return found == map.end() ? nullptr : found->second;
}

}  // namespace

Module::Module(std::string text, GlobalMemory& memory, uint32_t reserved_shared_bytes)
    : text_(with_device_runtime(std::move(text))),
      syntax_(ptx::parse_module(text_)),
      memory_(memory),
      reserved_shared_bytes_(reserved_shared_bytes) {
  for (ptx::Function& declared : syntax_.functions) {
    declared.given_names = ptx::find_given_names(declared);
    functions_[declared.name] = &declared;
  }
  for (const ptx::Variable& declared : syntax_.variables) {
    if (declared.space == Space::kShared) shared_variables_[declared.name] = &declared;
    if (declared.space == Space::kShared || declared.is_extern) continue;
    const auto kind = declared.is_managed               ? Allocation::Kind::kManaged
                      : declared.space == Space::kConst ? Allocation::Kind::kConstant
                                                        : Allocation::Kind::kVariable;
    Allocation& allocation =
        memory.allocate(kind, declared.size_bytes, ptx::variable_name(declared.name));
    std::ranges::copy(declared.initial_bytes, reinterpret_cast<uint8_t*>(allocation.data));
    variables_[declared.name] = &allocation;
  }
  for (const ptx::Variable& declared : syntax_.variables) {
    Allocation* const allocation = variable(declared.name);
    for (const ptx::Relocation& relocation : declared.relocations) {
      if (allocation == nullptr ||
          relocation.offset_bytes + relocation.size_bytes > allocation->size)
        continue;
      const uint64_t address = address_of(relocation.symbol).value_or(0) + relocation.addend;
      const uint64_t bytes = address >> 8 * relocation.first_byte;
      std::memcpy(allocation->data + relocation.offset_bytes, &bytes, relocation.size_bytes);
    }
  }
}

Module::~Module() {
  for (const auto& [name, allocation] : variables_) memory_.free(*allocation);
  for (const auto& [kernel, decoded] : programs_) memory_.free(*decoded.arguments);
}

const Program* Module::program(std::string_view kernel) {
  const ptx::Function* const entry = function(kernel);
  if (entry == nullptr || !entry->is_kernel || !entry->body_offset) return nullptr;
  auto found = programs_.find(entry);
  if (found == programs_.end())
    found = programs_.emplace(entry, build_program(*this, *entry)).first;
  return &found->second;
}

Allocation* Module::variable(std::string_view name) const { return find_or_null(variables_, name); }

const ptx::Function* Module::function(std::string_view name) const {
  return find_or_null(functions_, name);
}

const ptx::Variable* Module::shared_variable(std::string_view name) const {
  return find_or_null(shared_variables_, name);
}

std::optional<uint64_t> Module::address_of(std::string_view name) const {
  if (const Allocation* const allocation = variable(name)) return allocation->address;
  if (const ptx::Function* const found = function(name))
    return kFunctionWindow + (found - syntax_.functions.data());
  return std::nullopt;
}

}  // namespace smemkit::sim
