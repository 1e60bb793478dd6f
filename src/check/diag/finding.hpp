// What the checker has to say about a program. Every report format renders the same Finding.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace smemkit::diag {

struct SourceLocation {
  std::string file;     // as the compiler recorded it; empty when there is no line information
  uint32_t line = 0;    // from 1; 0 when unknown
  uint32_t column = 0;  // from 1; 0 when unknown

  bool known() const { return !file.empty() && line != 0; }
  auto operator<=>(const SourceLocation&) const = default;
};

struct LabelledLocation {
  SourceLocation where;
  std::string label;  // "written by thread (1,0,0), warp 0"
  // The chain of calls through `where`: what it calls, and what calls it. Each is innermost first.
  std::vector<SourceLocation> callees;
  std::vector<SourceLocation> callers;
};

enum class Kind : uint8_t {
  kRace,
  kBarrierDivergence,
  kOutOfBounds,
  kUninitialized,
  kMisaligned,
  kInvalidLaunch,
  kInvalidWarpMask,
  kDeadlock,
  kTrap,
  kBankConflict,
  kUncoalesced,
  kInvalidCall,
  kInvalidInstruction,
  kLeak,
};
inline constexpr size_t kKindCount = static_cast<size_t>(Kind::kLeak) + 1;

enum class Severity : uint8_t { kWarning, kError };

// The public spellings: "barrier-divergence", "error".
std::string_view name(Kind kind);
std::string_view name(Severity severity);

// Where the two accesses of a race meet. Each pair holds the later access, then the earlier.
struct Overlap {
  bool is_shared = false;
  uint64_t object_start = 0;  // a shared offset or a global address
  uint64_t object_bytes = 0;
  uint64_t offset_bytes = 0;  // from the object's start
  uint32_t size_bytes = 0;
  std::array<uint32_t, 2> locations{};  // indices into the finding's
  std::array<uint32_t, 2> lanes{};
  std::array<bool, 2> writes{};
};

struct Finding {
  Kind kind = Kind::kRace;
  Severity severity = Severity::kError;
  std::string kernel;    // demangled, without parameters: "matmul<16>"; empty for host code alone
  std::string variable;  // empty when none is involved
  uint64_t count = 1;    // how often it happened
  std::string message;   // stands alone, so it names the variable and the kernel
  std::vector<LabelledLocation> locations;  // the first is the primary one
  std::vector<std::string> notes;           // what was observed
  std::vector<std::string> help;            // what to try
  std::optional<Overlap> overlap;

  // Tells apart findings of one kind on the same lines and variable, such as "load" and "store".
  std::string aspect;
  // Findings of one kind and variable that share a line are grouped only if this is equal too.
  std::string pattern;
  // When findings merge, the one of highest severity, then weight, supplies the witness.
  uint64_t weight = 0;
  // Whether the fault ended its launch, so that suppressing it leaves the check incomplete.
  bool stopped_launch = false;
  // Whether a wrong grid or array length would explain it. Not kept in the findings file.
  bool depends_on_sizes = false;

  // The findings file's reader sets these.
  uint64_t launch = 0;             // index of the witness's launch
  uint64_t launch_count = 1;       // how many launches showed it
  SourceLocation launched_at;      // the host's line for that launch, if an adapter gave it
  std::vector<std::string> tests;  // those that showed it; the witness's is first

  // The report sets these.
  std::string library;           // whose code it lies in, if the user cannot change that
  std::vector<Finding> grouped;  // other findings of the same cause
};

// Findings in order of first appearance, one per kind, kernel, variable, aspect and set of lines.
class Findings {
 public:
  void add(Finding finding);
  const std::vector<Finding>& all() const { return findings_; }
  bool empty() const { return findings_.empty(); }
  size_t count(Severity severity) const;

 private:
  using Lines = std::vector<std::pair<std::string, uint32_t>>;
  using Site = std::tuple<Kind, std::string, std::string, std::string, Lines>;
  struct Entry {
    size_t index;
    uint64_t latest_launch;
  };
  static Site site_of(const Finding& finding);

  std::vector<Finding> findings_;
  std::map<Site, Entry> sites_;
};

// Why a run does not cover the whole program.
enum class Cause : uint8_t {
  kUnsupportedInstruction,
  kUnsupportedApi,
  kUnreadableModule,  // no embedded PTX, or PTX that cannot be parsed
  kLimit,             // one of the checker's own
  kInstructionLimit,  // --max-instructions
  kTimeLimit,         // --timeout
  kHostCrash,
  kNoLaunch,
  kInterrupted,
  kSuppressedStop,  // a suppressed fault ended a launch
  kInternalError,
  kSkipped,           // --sample-blocks, --kernel, --max-launches
  kUncheckedProcess,  // one that outlived the program, or ran with a CUDA runtime of its own
};

std::string_view name(Cause cause);

struct Incomplete {
  Cause cause = Cause::kInternalError;
  std::string message;  // stands alone: "unsupported instruction `tex.2d` in kernel `blur`"
  std::string kernel;   // empty outside a launch
  std::vector<LabelledLocation> locations;
  std::vector<std::string> notes;
  std::vector<std::string> help;
  std::string test;  // the first that showed it; set by the findings file's reader
};

}  // namespace smemkit::diag
