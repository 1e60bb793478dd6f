#include "check/analysis/attempt.hpp"

#include <algorithm>
#include <system_error>
#include <thread>
#include <utility>

#include "check/analysis/race/dropped_reads.hpp"
#include "check/diag/interruption.hpp"

namespace smemkit::analysis {
namespace {

using StopReason = sim::Stop::Reason;

// About a tenth of a millisecond of work: enough to be worth a thread, or a visit to shared
// counters.
constexpr uint64_t kBatchInstructions = 200'000;

struct Cancelled {};

std::vector<sim::Observer*> observers_of(const Analyses& analyses) {
  std::vector<sim::Observer*> observers;
  for (const auto& analysis : analyses) observers.push_back(analysis.get());
  return observers;
}

}  // namespace

struct alignas(64) Attempt::Worker {
  Analyses analyses;
  sim::Executor executor;
  uint64_t reported_instructions = 0;
  uint64_t reported_blocks = 0;

  explicit Worker(Attempt& attempt)
      : analyses(attempt.new_analyses()),
        executor(attempt.launch_, observers_of(analyses), &attempt.journal_,
                 [&attempt, this] { attempt.supervise(*this); }) {}

  bool has_faults() const { return std::ranges::any_of(analyses, &Analysis::has_faults); }
};

Attempt::Attempt(const Narrator& narrator, const Options& options, WatchPlan plan,
                 RacingReads& reads, sim::Journal& journal, Purpose purpose)
    : launch_(narrator.launch()),
      options_(options),
      journal_(journal),
      purpose_(purpose),
      watch_(std::move(plan)),
      context_{launch_, narrator, watch_, reads, options.trace_block, options.may_skip_work} {
  workers_.push_back(std::make_unique<Worker>(*this));
}

Attempt::~Attempt() = default;

Analyses Attempt::new_analyses() const {
  if (purpose_ == Purpose::kCheck) return make_analyses(context_);
  Analyses tracer;
  tracer.push_back(std::make_unique<ReadTracer>(context_.racing_reads));
  return tracer;
}

void Attempt::supervise(Worker& worker) {
  sim::Executor& executor = worker.executor;
  if (has_failed_.load(std::memory_order_relaxed)) throw Cancelled{};
  if (diag::DeferredInterruption::requested())
    throw sim::Stop{StopReason::kInterrupted, executor.latest_site()};
  if (is_parallel_ && worker.has_faults()) throw NeedsOneThread{};
  const uint64_t unreported = executor.instructions() - worker.reported_instructions;
  if (options_.max_instructions != 0 && instructions_ + unreported > options_.max_instructions)
    throw sim::Stop{StopReason::kInstructionLimit, executor.latest_site()};
  if (unreported < 8 * kBatchInstructions) return;
  worker.reported_instructions = executor.instructions();
  finished_blocks_ += executor.finished_blocks() -
                      std::exchange(worker.reported_blocks, executor.finished_blocks());
  instructions_ += unreported;
  if (options_.progress) options_.progress(finished_blocks_, instructions_);
}

std::optional<sim::Stop> Attempt::run(unsigned jobs) {
  try {
    if (watch_.plan().keeps_all_blocks) {
      workers_.front()->executor.run_grid();
    } else {
      run_independent_blocks(jobs);
    }
  } catch (const sim::Stop& stop) {
    if (is_parallel_ && stop.reason != StopReason::kInterrupted) throw NeedsOneThread{};
    return stop;
  }
  if (is_parallel_ && options_.max_instructions != 0 && instructions() > options_.max_instructions)
    throw NeedsOneThread{};
  return std::nullopt;
}

// A launch starts on the calling thread, and gets more only once it has proved long and faultless.
void Attempt::run_independent_blocks(unsigned jobs) {
  Worker& first = *workers_.front();
  const uint64_t blocks = launch_.blocks_to_run();
  uint64_t done = 0;
  const auto is_worth_sharing = [&] {
    const uint64_t instructions = first.executor.instructions();
    return jobs > 1 && blocks - done > 1 && instructions >= kBatchInstructions &&
           instructions / done >= 4 * kBatchInstructions / (blocks - done) && !first.has_faults();
  };
  while (done < blocks && !is_worth_sharing()) first.executor.run_block(done++);
  if (done == blocks) return;

  next_block_ = done;
  is_parallel_ = true;
  const uint64_t batch =
      std::max<uint64_t>(1, done * kBatchInstructions / first.executor.instructions());
  workers_.resize(std::min<uint64_t>(jobs, blocks - done));
  {
    std::vector<std::jthread> threads;
    try {
      for (size_t i = 1; i < workers_.size(); ++i)
        threads.emplace_back([=, this] { share_blocks(workers_[i], batch); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
    }
    share_blocks(workers_.front(), batch);
  }
  std::erase(workers_, nullptr);
  if (failure_) std::rethrow_exception(failure_);
}

void Attempt::share_blocks(std::unique_ptr<Worker>& worker, uint64_t batch) {
  try {
    if (!worker) worker = std::make_unique<Worker>(*this);
    const uint64_t blocks = launch_.blocks_to_run();
    for (uint64_t first = 0; (first = next_block_.fetch_add(batch)) < blocks;)
      for (uint64_t index = first; index < std::min(first + batch, blocks); ++index)
        worker->executor.run_block(index);
  } catch (...) {
    if (!has_failed_.exchange(true)) failure_ = std::current_exception();
  }
}

Report Attempt::report() {
  Report report;
  const Analyses& analyses = workers_.front()->analyses;
  for (size_t i = 0; i < analyses.size(); ++i) {
    for (size_t other = 1; other < workers_.size(); ++other)
      analyses[i]->absorb(*workers_[other]->analyses[i]);
    analyses[i]->report(report);
  }
  return report;
}

bool Attempt::has_faults() const {
  return std::ranges::any_of(workers_, [](const auto& worker) { return worker->has_faults(); });
}

uint64_t Attempt::instructions() const {
  uint64_t total = 0;
  for (const auto& worker : workers_) total += worker->executor.instructions();
  return total;
}

// A kernel that prints runs on one thread.
std::string Attempt::take_output() { return std::move(workers_.front()->executor.output()); }

}  // namespace smemkit::analysis
