#include "check/sim/breach.hpp"

#include "check/sim/executor.hpp"

namespace smemkit::sim {

void report(const Breach& breach) {
  breach.who.warp.executor().notify(&Observer::on_breach, breach, false);
}

void report_and_stop(const Breach& breach) {
  breach.who.warp.executor().notify(&Observer::on_breach, breach, true);
  throw Stop{Stop::Reason::kHang};
}

}  // namespace smemkit::sim
