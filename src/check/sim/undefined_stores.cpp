#include "check/sim/undefined_stores.hpp"

#include <limits>
#include <utility>

#include "check/sim/global_memory.hpp"
#include "check/sim/program.hpp"

namespace smemkit::sim {

StoreId UndefinedStores::find_or_add(const Program& program, const Origin& origin, Site store,
                                     bool is_host_memory) {
  const std::lock_guard lock(mutex_);
  has_news_for_host_ |= is_host_memory;
  // Values that pass from kernel to kernel are known by their first store, so entries stay few.
  const bool is_again = origin.cause == Origin::Cause::kStore;
  const StoreId first = is_again ? stores_[origin.address - kFirstId].first : kNoStore;
  // Unlike its own address, that of a program's arguments is not reused when it is unloaded.
  const std::array<uint64_t, 5> key = {program.arguments->address, store,
                                       static_cast<uint64_t>(origin.cause),
                                       is_again ? first : origin.site, origin.is_computed};
  if (const auto found = ids_.find(key); found != ids_.end()) return found->second;
  if (kFirstId + stores_.size() > std::numeric_limits<StoreId>::max()) return kNoStore;
  const auto id = static_cast<StoreId>(kFirstId + stores_.size());
  stores_.push_back({.first = is_again ? first : id, .is_computed = origin.is_computed});
  return ids_[key] = id;
}

UndefinedStore& UndefinedStores::operator[](StoreId id) {
  const std::lock_guard lock(mutex_);
  return stores_[id - kFirstId];
}

bool UndefinedStores::take_news_for_host() { return std::exchange(has_news_for_host_, false); }

}  // namespace smemkit::sim
