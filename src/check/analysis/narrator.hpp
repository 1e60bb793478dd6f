// Puts the simulator's threads, sites and addresses into the user's words.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "check/diag/finding.hpp"
#include "check/sim/executor.hpp"

namespace smemkit::analysis {

// A shared variable or a global allocation.
struct Object {
  std::string name;    // "tile", or "arg1" for what the kernel's second argument points into
  std::string phrase;  // "`tile`"; for a nameless object, "global memory"
  uint64_t start = 0;  // its shared offset or global address
  uint64_t size = 0;
};

class Narrator {
 public:
  explicit Narrator(const sim::Launch& launch)
      : launch_(launch), layout_(*launch.program, launch.dynamic_shared_bytes) {}

  // `what` is followed by "in kernel `k`".
  diag::Finding finding(diag::Kind kind, diag::Severity severity, std::string_view what,
                        std::string variable = {}) const;

  // The site's innermost user line with `label`, then the lines that it was inlined into.
  std::vector<diag::LabelledLocation> locations(sim::Site site, std::string label) const;
  void add_location(diag::Finding& finding, sim::Site site, std::string label) const;
  diag::SourceLocation line(sim::Site site) const {
    return launch_.program->source_lines(site).front();
  }

  std::string thread(uint32_t index) const;           // "thread (1,0,0)"
  std::string thread_and_warp(uint32_t index) const;  // "thread (1,0,0), warp 0"
  std::string block(uint64_t index) const;            // "block (0,0,0)"

  Object shared_object(const sim::SharedVariable* variable) const;
  Object global_object(const sim::Allocation* allocation) const;
  // What lies at a shared offset or a global address.
  Object object_at(sim::Space space, uint64_t address) const;

  const sim::Launch& launch() const { return launch_; }
  const sim::SharedLayout& shared_layout() const { return layout_; }

 private:
  const sim::Launch& launch_;
  sim::SharedLayout layout_;
};

std::string counted(uint64_t count, std::string_view noun);    // "1 byte", "2 bytes"
std::string byte_range(int64_t first, uint32_t bytes);         // "byte 4", "bytes 4-7"
std::string lane_list(sim::LaneMask lanes);                    // "lane 3", "lanes 0-3, 8"
std::string number_list(const std::vector<int64_t>& numbers);  // "0, 128, ..., 3968"

}  // namespace smemkit::analysis
