// The stores that have left undefined values in global memory. Those values outlive their launch
// and even their module, so each entry keeps the finding that tells of it.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "check/diag/finding.hpp"
#include "check/sim/definedness.hpp"
#include "check/sim/origin.hpp"

namespace smemkit::sim {

struct Program;

// The values that one instruction has stored, of those that entered at one place.
struct UndefinedStore {
  StoreId first = kNoStore;  // that took them to global memory; this one, or an earlier
  bool is_computed = false;

  // The rest belongs to the analysis, between launches.
  std::optional<diag::Finding> finding;  // none if they are not to be reported
  bool is_suspect = false;               // it deserves a warning if nothing comes of them
  bool has_reached_host = false;
};

class UndefinedStores {
 public:
  // Thread-safe, like the lookup. kNoStore once the ids have run out.
  StoreId find_or_add(const Program& program, const Origin& origin, Site store,
                      bool is_host_memory);
  UndefinedStore& operator[](StoreId id);

  std::deque<UndefinedStore>& all() { return stores_; }
  // Whether one has gone to memory that the host can read, since this was last asked.
  bool take_news_for_host();

 private:
  static constexpr StoreId kFirstId = kPaddingStore + 1;

  std::mutex mutex_;
  std::map<std::array<uint64_t, 5>, StoreId> ids_;
  std::deque<UndefinedStore> stores_;
  bool has_news_for_host_ = false;
};

}  // namespace smemkit::sim
