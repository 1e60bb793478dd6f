// invalid-call: the findings for calls that are misused.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "check/device/failure.hpp"
#include "check/diag/finding.hpp"

namespace smemkit::device {

struct Device;

class Misuses {
 public:
  explicit Misuses(Device& device) : device_(device) {}

  // `returned` names the call's error code, and is empty if CUDA has none for the fault.
  void report(const Misuse& misuse, const analysis::HostSite& site,
              const std::string& returned = {});
  // A loop may repeat a call without end, so repeats are only counted until this.
  void report_repeats();

  // NVIDIA's runtime unloads before the destructors of older statics run, and refuses their calls
  // without harm.
  void ignore_from_now() { is_ignoring_ = true; }

 private:
  void write(const diag::Finding& finding);

  Device& device_;
  std::map<std::pair<analysis::HostSite, std::string>, diag::Finding> repeats_;
  bool is_ignoring_ = false;
};

}  // namespace smemkit::device
