// The outcome of one `smemkit check`, which every format renders, and the verdict drawn from it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "check/advice/search.hpp"
#include "check/diag/architecture.hpp"
#include "check/diag/array_use.hpp"
#include "check/diag/finding.hpp"
#include "check/diag/launch.hpp"
#include "check/diag/program_notes.hpp"
#include "check/diag/trace.hpp"

namespace smemkit::report {

// Exactly one of the two is set.
struct ProgramEnd {
  std::optional<int> exit_code;
  std::optional<int> signal;
};

struct Policy {
  bool strict = false;            // warnings count as errors
  bool allow_incomplete = false;  // work past a limit that the user set may go unchecked
  bool shows_library_warnings = false;
};

struct SuppressedFinding {
  diag::Finding finding;
  std::string reason;
};

struct Report {
  std::string subject;    // what was checked, as the user named it
  std::string main_file;  // the first of those
  diag::Architecture architecture;
  Policy policy;
  ProgramEnd program;
  std::optional<int> interrupted_by;    // the signal that smemkit itself received
  std::vector<diag::Finding> findings;  // errors first
  std::vector<SuppressedFinding> suppressed;
  std::vector<diag::Finding> folded;  // warnings in code that the user cannot change
  std::vector<diag::Incomplete> incomplete;
  std::vector<diag::Launch> launches;
  std::vector<diag::Trace> traces;
  std::optional<diag::Dim3> traced_block;  // set when the text is to tell the traces
  std::vector<diag::ArrayUse> array_uses;
  std::vector<advice::Advice> advice;
  std::vector<diag::LibraryCode> library_code;
  std::vector<diag::HostWork> host_work;

  size_t count(diag::Severity severity) const;
};

enum class Verdict : uint8_t { kClean, kErrors, kIncomplete };

std::string_view name(Verdict verdict);
Verdict verdict(const Report& report);

inline constexpr int kExitClean = 0;
inline constexpr int kExitErrors = 1;
inline constexpr int kExitWrongCall = 2;
inline constexpr int kExitIncomplete = 3;
inline constexpr int kExitProgramFailed = 4;
inline constexpr int kExitSignalBase = 128;

int exit_code(const Report& report);

}  // namespace smemkit::report
