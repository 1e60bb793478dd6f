#include "check/device/streams.hpp"

#include <algorithm>
#include <exception>

#include "check/device/device.hpp"
#include "check/device/launch.hpp"

namespace smemkit::device {
namespace {

using analysis::StreamClock;
using analysis::StreamName;
using analysis::Tick;

// Fails if the command is not valid.
Blocking accept(Device& device, const Command& command, Form form) {
  const auto of_transfer = [&](const auto& transfer) {
    validate(device, transfer);
    return blocking_of(device, transfer, form);
  };
  if (const auto* const copy = std::get_if<Copy>(&command)) return of_transfer(*copy);
  if (const auto* const fill = std::get_if<Fill>(&command)) return of_transfer(*fill);
  if (const auto* const launch = std::get_if<Launch>(&command)) validate(device, *launch);
  return Blocking::kNothing;
}

bool may_start_early(const Command& command) {
  const auto* const launch = std::get_if<Launch>(&command);
  return launch != nullptr && launch->may_start_early;
}

}  // namespace

Streams::Streams(Device& device) : device_(device), legacy_(make_stream({})) {}

Stream Streams::make_stream(StreamName name) {
  return {.name = name, .last = {device_.scheduler.add_timeline()}};
}

Stream& Streams::per_thread() {
  thread_local Handle handle = 0;
  if (handle == 0)
    handle = created.add(make_stream({StreamName::Kind::kPerThread, ++thread_count_}));
  return *created.find(handle);
}

Handle Streams::create(bool is_blocking, int priority) {
  using enum StreamName::Kind;
  Stream stream = make_stream({is_blocking ? kBlocking : kNonBlocking, ++created_count_});
  stream.priority = priority;
  stream.context = device_.contexts.current();
  return created.add(std::move(stream));
}

void Streams::drop_known(StreamClock& clock) const {
  clock.remove_if([&](Tick tick) { return device_.scheduler.host_knows(tick); });
}

StreamClock& Streams::enter(Stream& stream) {
  StreamClock& clock = stream.frontier.clock;
  if (stream.is_blocking()) {
    const StreamClock others =
        &stream == &legacy_ ? std::exchange(of_blocking_streams_, {}) : legacy_.frontier.clock;
    if (others.covers(stream.last)) stream.ends_with_launch = false;  // they have come between
    clock.add(others);
  }
  drop_known(clock);
  return clock;
}

void Streams::leave(Stream& stream) {
  const auto pass_to = [&](StreamClock& wider) {
    drop_known(wider);
    wider.add(stream.frontier.clock);
  };
  if (stream.is_blocking() && &stream != &legacy_) pass_to(of_blocking_streams_);
  pass_to(of_all_streams_);
}

void Streams::submit(Stream& stream, Command command, const analysis::HostSite& site, Form form) {
  const Blocking blocking = accept(device_, command, form);
  if (stream.capture() != nullptr) return add_node(stream, {std::move(command), site});

  StreamClock& clock = enter(stream);
  const analysis::Position position{
      .tick = {stream.last.timeline, ++stream.last.count},
      .after = clock,
      .stream = stream.name,
      .site = site,
      .starts_early = stream.ends_with_launch && may_start_early(command)};
  clock.add(position.tick);
  stream.ends_with_launch = std::holds_alternative<Launch>(command);
  leave(stream);

  Scheduler& scheduler = device_.scheduler;
  auto* const copy = std::get_if<Copy>(&command);
  if (copy != nullptr) copy->outlasts_its_call = blocking == Blocking::kEarlierWork;
  if (copy != nullptr && !scheduler.has_run(position.after)) stage_source(device_, *copy);
  scheduler.enqueue(std::move(command), position);
  if (blocking == Blocking::kEarlierWork) scheduler.wait_for(position.after);
  if (blocking == Blocking::kItself) scheduler.wait_for(StreamClock(clock));
}

void Streams::launch(Stream& stream, Executable& graph) {
  std::vector<Tick>& ends = graph.branch_ends;
  while (ends.size() < graph.branches()) ends.push_back({device_.scheduler.add_timeline()});

  // The launches of one graph come one after another, whatever their streams.
  StreamClock& clock = enter(stream);
  for (const Tick end : ends) clock.add(end);
  drop_known(clock);

  std::vector<StreamClock> through(graph.nodes().size());
  std::exception_ptr failure;
  for (const auto [index, branch, extends_branch] : graph.steps()) {
    const Node& node = graph.nodes()[index];
    analysis::Position position{
        .tick = {ends[branch].timeline, ++ends[branch].count},
        .after = clock,
        .stream = {StreamName::Kind::kGraphBranch, static_cast<uint32_t>(branch + 1)},
        .site = node.site,
        .starts_early = extends_branch && may_start_early(node.command)};
    for (const NodeIndex earlier : node.dependencies) position.after.add(through[earlier]);
    const auto* const marker = std::get_if<Marker>(&node.command);
    if (const Event* const event = marker != nullptr ? events.find(marker->awaited_event) : nullptr)
      position.after.add(event->frontier.clock);
    through[index] = position.after;
    through[index].add(position.tick);
    if (Event* const event = marker != nullptr ? events.find(marker->recorded_event) : nullptr)
      *event = {event->is_timed, std::chrono::steady_clock::now(), {through[index]}};
    try {
      device_.scheduler.enqueue(node.command, position);
    } catch (...) {
      failure = std::current_exception();
    }
  }
  for (const Tick end : ends) clock.add(end);
  stream.ends_with_launch = false;
  leave(stream);
  if (failure) std::rethrow_exception(failure);
}

void Streams::record(Stream& stream, Event& event) {
  if (stream.capture() == nullptr) {
    stream.frontier.capture.reset();  // or the event would seem to be of a capture that has ended
    enter(stream);
    leave(stream);
  }
  event.frontier = stream.frontier;
  event.time = std::chrono::steady_clock::now();
}

void Streams::wait(Stream& stream, const Event& event) {
  Frontier& frontier = stream.frontier;
  if (Capture* const capture = event.frontier.active_capture()) {
    if (stream.capture() != capture) frontier.nodes.clear();
    frontier.capture = event.frontier.capture;
    capture->holds_blocking_stream |= stream.is_blocking();
    for (const NodeIndex node : event.frontier.nodes)
      if (std::ranges::count(frontier.nodes, node) == 0) frontier.nodes.push_back(node);
    return;
  }
  enter(stream).add(event.frontier.clock);
  stream.ends_with_launch = false;
  leave(stream);
}

StreamClock Streams::pending_in(Stream& stream) {
  return &stream == &legacy_ ? enter(stream) : stream.frontier.clock;
}

void Streams::synchronize(Stream& stream) { device_.scheduler.wait_for(pending_in(stream)); }
void Streams::synchronize(const Event& event) {
  device_.scheduler.wait_for(StreamClock(event.frontier.clock));
}
void Streams::synchronize_all() { device_.scheduler.wait_for(StreamClock(of_all_streams_)); }

bool Streams::query(Stream& stream) { return device_.scheduler.query(pending_in(stream)); }
bool Streams::query(const Event& event) { return device_.scheduler.query(event.frontier.clock); }

void Streams::begin_capture(Stream& stream, Capture::Mode mode, const analysis::HostSite& site) {
  stream.frontier.capture = captures_.emplace_back(
      std::make_shared<Capture>(Capture{graphs.add({}), &stream, mode, site}));
  stream.frontier.capture->holds_blocking_stream = stream.is_blocking();
  stream.frontier.nodes.clear();
}

Handle Streams::end_capture(Stream& stream) {
  Capture& capture = *stream.frontier.capture;
  capture.has_ended = true;
  std::erase(captures_, stream.frontier.capture);
  return capture.graph;
}

void Streams::add_node(Stream& stream, Node node) {
  Graph* const graph = graphs.find(stream.capture()->graph);
  ensure(graph != nullptr, "the capture's graph has been destroyed");
  node.dependencies = stream.frontier.nodes;
  stream.frontier.nodes = {graph->add(std::move(node))};
}

}  // namespace smemkit::device
