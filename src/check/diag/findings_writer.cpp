#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "check/diag/findings_file.hpp"
#include "check/diag/record.hpp"

namespace smemkit::diag {
namespace {

using record::Type;

constexpr int64_t kProgressIntervalMs = 100;

template <class... Fields>
std::string own_record(Type type, const Fields&... field) {
  return record::encode(type, static_cast<uint32_t>(getpid()), field...);
}

[[noreturn]] void give_up() {
  std::perror("smemkit: cannot write the findings file");
  std::abort();
}

std::pair<uint64_t, uint64_t> identity_of(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return {};
  return {status.st_dev, status.st_ino};
}

}  // namespace

FindingsWriter::FindingsWriter(const std::string& path) : path_(path) {
  append(own_record(Type::kLoaded, record::kVersion));
}

FindingsWriter::~FindingsWriter() {
  if (holds_file()) close(descriptor_);
}

bool FindingsWriter::holds_file() const {
  return descriptor_ >= 0 && identity_of(descriptor_) == device_and_inode_;
}

void FindingsWriter::open_file() {
  const int lowest = open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (lowest < 0) give_up();
  // A program that has closed its standard output must not print into this file.
  descriptor_ = fcntl(lowest, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (descriptor_ < 0) give_up();
  close(lowest);
  device_and_inode_ = identity_of(descriptor_);
}

void FindingsWriter::append(std::string_view record) {
  if (path_.empty()) return;
  const std::lock_guard lock(descriptor_mutex_);
  if (!holds_file()) open_file();
  while (!record.empty()) {
    const ssize_t written = ::write(descriptor_, record.data(), record.size());
    if (written < 0 && errno != EINTR) give_up();
    if (written > 0) record.remove_prefix(written);
  }
}

void FindingsWriter::begin_launch(std::string_view kernel, uint64_t blocks) {
  append(own_record(Type::kBegin, std::string(kernel), blocks));
}

void FindingsWriter::progress(uint64_t blocks_done, uint64_t instructions) {
  using namespace std::chrono;
  const int64_t now = duration_cast<milliseconds>(steady_clock::now().time_since_epoch()).count();
  int64_t due = next_progress_ms_.load(std::memory_order_relaxed);
  if (now >= due && next_progress_ms_.compare_exchange_strong(due, now + kProgressIntervalMs))
    append(own_record(Type::kProgress, blocks_done, instructions));
}

void FindingsWriter::end_launch(const Launch& launch) { append(own_record(Type::kEnd, launch)); }

void FindingsWriter::write(const Finding& finding) { append(own_record(Type::kFinding, finding)); }

void FindingsWriter::write(const Findings& findings) {
  for (const Finding& finding : findings.all()) write(finding);
}

void FindingsWriter::write(const Incomplete& incomplete) {
  append(own_record(Type::kIncomplete, incomplete));
}

void FindingsWriter::write(const Trace& trace) { append(own_record(Type::kTrace, trace)); }

void FindingsWriter::write(const ArrayUse& use) {
  std::string bytes;
  record::put(bytes, use);
  const uint64_t hash = std::hash<std::string>{}(bytes);
  if (written_uses_.contains(hash)) return append(own_record(Type::kArrayUseAgain, hash));
  size_t& spent = use_bytes_[use.kernel];
  if (spent > kMaxArrayUseBytes && !use.patterns.empty()) {
    return write(ArrayUse{use.kernel, use.name, use.start, use.size_bytes, use.spare_bytes,
                          /*is_complete=*/false});
  }
  spent += bytes.size();
  written_uses_.insert(hash);
  append(own_record(Type::kArrayUse, hash, bytes));
}

void FindingsWriter::write(const Context& context) { append(own_record(Type::kContext, context)); }

void FindingsWriter::write(const LibraryCode& code) {
  append(own_record(Type::kLibraryCode, code));
}

void FindingsWriter::write(const HostWork& work) { append(own_record(Type::kHostWork, work)); }

}  // namespace smemkit::diag
