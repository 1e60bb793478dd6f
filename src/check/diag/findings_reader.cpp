#include <algorithm>
#include <array>
#include <bit>
#include <fstream>

#include "check/diag/findings_file.hpp"
#include "check/diag/record.hpp"

namespace smemkit::diag {

using record::get;
using record::Type;

namespace {

ArrayUse decode_use(std::string_view bytes) {
  auto use = get<ArrayUse>(bytes);
  const auto is_width = [](uint8_t width) { return std::has_single_bit(width) && width <= 16; };
  for (const AccessSite& site : use.sites)
    if (!is_width(site.width) || (site.issued_width != 0 && !is_width(site.issued_width)))
      throw record::Damaged();
  for (const AccessPattern& pattern : use.patterns)
    if (pattern.site >= use.sites.size() || pattern.shape >= use.shapes.size())
      throw record::Damaged();
  return use;
}

}  // namespace

void FindingsReader::poll() {
  std::ifstream file(path_, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(offset_));
  std::array<char, 1 << 16> chunk;
  while (!damaged_ && file.read(chunk.data(), chunk.size()).gcount() > 0) {
    offset_ += file.gcount();
    unread_.append(chunk.data(), file.gcount());
    std::string_view rest = unread_;
    try {
      while (rest.size() >= sizeof(record::Size)) {
        std::string_view body = rest;
        const auto size = get<record::Size>(body);
        if (body.size() < size) break;
        take(body.substr(0, size));
        rest = body.substr(size);
      }
    } catch (const record::Damaged&) {
      mark_damaged();
    }
    unread_.erase(0, unread_.size() - rest.size());
  }
  if (open_launches_.empty()) {
    run_.running.reset();
  } else {
    run_.running = open_launches_.begin()->second.progress;
  }
}

Run FindingsReader::finish() && {
  poll();
  if (!unread_.empty() && !damaged_) mark_damaged();
  for (auto& [process, launch] : open_launches_) close(launch);
  return std::move(run_);
}

void FindingsReader::take(std::string_view record) {
  const auto type = get<Type>(record);
  const auto process = get<uint32_t>(record);
  const auto found = open_launches_.find(process);
  OpenLaunch* launch = found == open_launches_.end() ? nullptr : &found->second;
  switch (type) {
    case Type::kLoaded:
      if (get<uint32_t>(record) != record::kVersion) throw record::Damaged();
      run_.runtime_loaded = true;
      return;
    case Type::kBegin: {
      if (launch != nullptr) close(*launch);
      Progress progress{.kernel = get<std::string>(record), .blocks = get<uint64_t>(record)};
      open_launches_[process] = {.progress = std::move(progress)};
      return;
    }
    case Type::kProgress:
      if (launch == nullptr) return;
      launch->progress.blocks_done = get<uint64_t>(record);
      launch->progress.instructions = get<uint64_t>(record);
      return;
    case Type::kEnd:
      if (launch != nullptr) close(*launch);
      open_launches_.erase(process);
      run_.launches.push_back(get<Launch>(record));
      return;
    case Type::kFinding: {
      auto finding = get<Finding>(record);
      finding.launch = run_.launches.size();
      const Context& context = contexts_[process];
      if (!context.test.empty()) finding.tests = {context.test};
      if (launch != nullptr) {
        finding.launched_at = context.host_line;
        launch->findings.push_back(std::move(finding));
      } else {
        run_.findings.add(std::move(finding));
      }
      return;
    }
    case Type::kIncomplete:
      if (!seen_incomplete_.emplace(record).second) return;
      run_.incomplete.push_back(get<Incomplete>(record));
      run_.incomplete.back().test = contexts_[process].test;
      return;
    case Type::kTrace:
      if (launch == nullptr) throw record::Damaged();
      launch->traces.push_back(get<Trace>(record));
      return;
    case Type::kArrayUse:
    case Type::kArrayUseAgain: {
      const auto hash = get<uint64_t>(record);
      if (const auto known = use_indices_.find(hash); known != use_indices_.end()) {
        ++run_.array_uses[known->second].launch_count;
        return;
      }
      run_.array_uses.push_back(decode_use(get<std::string>(record)));
      use_indices_[hash] = run_.array_uses.size() - 1;
      return;
    }
    case Type::kContext:
      contexts_[process] = get<Context>(record);
      return;
    case Type::kLibraryCode:
      if (auto code = get<LibraryCode>(record); std::ranges::count(run_.library_code, code) == 0)
        run_.library_code.push_back(std::move(code));
      return;
    case Type::kHostWork:
      return add(get<HostWork>(record));
  }
  throw record::Damaged();
}

void FindingsReader::add(HostWork work) {
  const auto known = std::ranges::find_if(run_.host_work, [&](const HostWork& each) {
    return each.operation == work.operation && each.library == work.library;
  });
  if (known == run_.host_work.end()) {
    run_.host_work.push_back(std::move(work));
  } else {
    known->count += work.count;
  }
}

// A launch gets its index only when it ends, since other processes may end theirs first.
void FindingsReader::close(OpenLaunch& launch) {
  for (Finding& finding : launch.findings) {
    finding.launch = run_.launches.size();
    run_.findings.add(std::move(finding));
  }
  for (Trace& trace : launch.traces) {
    trace.launch = run_.launches.size();
    if (run_.traces.size() < kMaxTracedLaunches) run_.traces.push_back(std::move(trace));
  }
}

void FindingsReader::mark_damaged() {
  damaged_ = true;
  run_.incomplete.push_back(
      {.cause = Cause::kInternalError,
       .message = "part of what the runtime reported could not be read",
       .notes = {"the program was killed in mid-record, wrote over the checker's memory, or "
                 "loaded the runtime of another version of smemkit"}});
}

}  // namespace smemkit::diag
