// A place in the checked program's host code, such as a CUDA call or a read of pinned memory.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "check/diag/finding.hpp"

namespace smemkit::analysis {

// Of native code only return addresses are kept; they become lines when a finding asks. Equal
// stacks give equal sites, so a loop costs no memory. Thread-safe.
class HostSite {
 public:
  HostSite() = default;  // an unknown place

  // The calling thread's stack. In a fault's signal handler, that includes the faulting code.
  static HostSite here();

  // The function of CUDA or cuBLAS that the program called, "cudaMemcpy"; empty if there is none.
  std::string api_name() const;

  // The innermost line of the user's Python code, if any. Unlike the rest, it is quick to find.
  diag::SourceLocation python_line() const;

  // The innermost line of the user's own, past CUDA's wrappers, launch stubs and Thrust. Without
  // debug information the line is unknown, and the label names the calling function instead.
  diag::LabelledLocation location(std::string label) const;
  // Adds location(label), and a note on how the program got there.
  void add_location(diag::Finding& finding, std::string label) const;

  auto operator<=>(const HostSite&) const = default;

 private:
  explicit HostSite(uint32_t number) : number_(number) {}

  uint32_t number_ = 0;  // in order of first appearance, so that reports repeat exactly
};

}  // namespace smemkit::analysis
