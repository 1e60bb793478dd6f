#include "check/report/trace_story.hpp"

#include <fmt/core.h>

#include <map>
#include <optional>

#include "check/diag/abridged_name.hpp"
#include "check/report/trace_steps.hpp"

namespace smemkit::report {
namespace {

using diag::TraceAction;

constexpr size_t kMaxQuotedWidth = 100;

std::string sentence(const TraceStep& step, const diag::Dim3& block_size) {
  const diag::TraceEvent& event = *step.event;
  if (event.action == TraceAction::kBarrier)
    return fmt::format("barrier: {} here before any goes on",
                       counted(event.thread_count, "thread arrives", "threads arrive"));
  if (event.action == TraceAction::kWarpBarrier)
    return fmt::format("warp barrier: {} of warp {}", counted(event.thread_count, "lane"),
                       event.thread / 32);

  const std::string thread = diag::volume(block_size) == block_size[0]
                                 ? std::to_string(event.thread)
                                 : coordinates(thread_index(event.thread, block_size));
  const bool is_global = event.action == TraceAction::kGlobalLoad ||
                         event.action == TraceAction::kGlobalStore ||
                         event.action == TraceAction::kGlobalAtomic;
  const std::string place = (is_global ? "global " : "shared ") + element_name(event);
  if (step.copied_from != nullptr)
    return fmt::format("thread {} copies global {} = {} into {}", thread,
                       element_name(*step.copied_from), step.value, place);
  if (event.action == TraceAction::kGlobalLoad || event.action == TraceAction::kSharedLoad)
    return fmt::format("thread {} reads {} = {}", thread, place, step.value);
  if (event.action == TraceAction::kGlobalStore || event.action == TraceAction::kSharedStore)
    return fmt::format("thread {} writes {} = {}", thread, place, step.value);
  return fmt::format("thread {} atomically updates {}, leaving {}", thread, place, step.value);
}

class Story {
 public:
  Story(const diag::Trace& trace, SourceFiles& sources, Palette palette)
      : trace_(trace), sources_(sources), palette_(palette) {}

  std::string tell() && {
    text_ = fmt::format("{}: block {} of kernel `{}`, {}, launch {}\n",
                        palette_.paint(Tone::kGood, "trace"), coordinates(trace_.block_index),
                        printable(diag::abridged_name(trace_.kernel)),
                        counted(diag::volume(trace_.block_size), "thread"), trace_.launch + 1);
    uint64_t cut = trace_.omitted_events;
    for (const TraceStep& step : steps_of(trace_)) {
      if (told_ == kMaxStorySteps) {
        ++cut;
        continue;
      }
      if (step.event->action == TraceAction::kBarrier) end_phase();
      if (++steps_in_phase_[line_of(step)] <= kMaxStepsPerLine) tell(step);
    }
    end_phase();
    if (trace_.events.empty()) text_ += "  the block touches neither global nor shared memory\n";
    if (cut > 0)
      text_ += fmt::format(
          "  ... the trace is cut here, {} before its end; a smaller block or "
          "input gives a whole one\n",
          counted(cut, "step"));
    return std::move(text_);
  }

 private:
  static diag::SourceLocation line_of(const TraceStep& step) {
    return {step.event->where.file, step.event->where.line};
  }

  static std::string position(const diag::SourceLocation& line) {
    return line.known() ? fmt::format("{}:{}", printable(line.file), line.line) : "an unknown line";
  }

  void tell(const TraceStep& step) {
    const diag::SourceLocation line = line_of(step);
    if (line != current_line_) {
      text_ += "  " + palette_.paint(Tone::kFrame, position(line));
      std::string code = printable(sources_.line(line).value_or(""));
      code.erase(0, code.find_first_not_of(' '));
      text_ += code.empty() ? "\n" : "  " + shorten(code, kMaxQuotedWidth) + "\n";
      current_line_ = line;
    }
    const std::string said = printable(sentence(step, trace_.block_size));
    text_ += "    " + (is_barrier(*step.event) ? palette_.paint(Tone::kStrong, said) : said) + "\n";
    ++told_;
  }

  // A phase is the stretch between two block barriers.
  void end_phase() {
    for (const auto& [line, steps] : steps_in_phase_) {
      if (steps <= kMaxStepsPerLine) continue;
      text_ += fmt::format("  ... and {} at {}\n", counted(steps - kMaxStepsPerLine, "more step"),
                           position(line));
      current_line_.reset();
    }
    steps_in_phase_.clear();
  }

  const diag::Trace& trace_;
  SourceFiles& sources_;
  Palette palette_;
  std::string text_;
  size_t told_ = 0;
  std::optional<diag::SourceLocation> current_line_;
  std::map<diag::SourceLocation, size_t> steps_in_phase_;
};

}  // namespace

std::string render(const diag::Trace& trace, SourceFiles& sources, Palette palette) {
  return Story(trace, sources, palette).tell();
}

}  // namespace smemkit::report
