// The file through which the checked process reports to the driver. Each record is appended by one
// unbuffered write, so everything up to a crash survives and several processes can share the file.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "check/diag/array_use.hpp"
#include "check/diag/finding.hpp"
#include "check/diag/launch.hpp"
#include "check/diag/program_notes.hpp"
#include "check/diag/trace.hpp"

namespace smemkit::diag {

inline constexpr size_t kMaxArrayUseBytes = size_t{16} << 20;

// Thread-safe. A launch is begin_launch, then its findings and trace, then end_launch; one process
// runs one launch at a time. If the file cannot be written the process is aborted, because a lost
// finding would pass as a clean run.
class FindingsWriter {
 public:
  // Appends to `path`, and records that the runtime was loaded. An empty path discards everything.
  explicit FindingsWriter(const std::string& path);
  ~FindingsWriter();
  FindingsWriter(const FindingsWriter&) = delete;
  FindingsWriter& operator=(const FindingsWriter&) = delete;

  void begin_launch(std::string_view kernel, uint64_t blocks);
  // May be called often: at most ten calls a second reach the file.
  void progress(uint64_t blocks_done, uint64_t instructions);
  // Also for a launch that was refused or cut short.
  void end_launch(const Launch& launch);

  void write(const Finding& finding);
  void write(const Findings& findings);
  void write(const Incomplete& incomplete);
  void write(const Trace& trace);
  // Not from two threads at once. A repeat costs the file a few bytes. Past kMaxArrayUseBytes for
  // one kernel, a use is only recorded as incomplete.
  void write(const ArrayUse& use);
  void write(const Context& context);
  void write(const LibraryCode& code);
  void write(const HostWork& work);

 private:
  void append(std::string_view record);
  bool holds_file() const;
  void open_file();

  // The program may close the descriptor, and get the same number for a file of its own.
  std::string path_;
  std::mutex descriptor_mutex_;
  int descriptor_ = -1;
  std::pair<uint64_t, uint64_t> device_and_inode_;
  std::atomic<int64_t> next_progress_ms_{0};
  std::set<uint64_t> written_uses_;          // their hashes
  std::map<std::string, size_t> use_bytes_;  // by kernel
};

// All that a run has reported.
struct Run {
  bool runtime_loaded = false;
  Findings findings;
  std::vector<Launch> launches;
  std::vector<Incomplete> incomplete;  // without repeats
  std::vector<Trace> traces;
  std::vector<ArrayUse> array_uses;
  std::vector<LibraryCode> library_code;  // without repeats
  std::vector<HostWork> host_work;        // summed for each operation
  std::optional<Progress> running;        // a launch that has begun and not ended
};

// Follows a findings file while it grows.
class FindingsReader {
 public:
  explicit FindingsReader(std::string path) : path_(std::move(path)) {}

  // Takes in the whole records written since the last call. Damage ends the reading, and is
  // recorded as a reason for incompleteness.
  void poll();
  // The last poll: a record that is still partial counts as damage.
  Run finish() &&;
  const Run& run() const { return run_; }

 private:
  // What one process has said about its current launch.
  struct OpenLaunch {
    Progress progress;
    std::vector<Finding> findings;
    std::vector<Trace> traces;
  };
  void take(std::string_view record);
  void add(HostWork work);
  void close(OpenLaunch& launch);
  void mark_damaged();

  std::string path_;
  uint64_t offset_ = 0;
  std::string unread_;
  bool damaged_ = false;
  std::map<uint32_t, OpenLaunch> open_launches_;  // by process
  std::map<uint32_t, Context> contexts_;          // by process
  std::set<std::string> seen_incomplete_;
  std::map<uint64_t, size_t> use_indices_;  // by hash
  Run run_;
};

// Reads a finished file.
inline Run read_findings_file(std::string path) { return FindingsReader(std::move(path)).finish(); }

}  // namespace smemkit::diag
