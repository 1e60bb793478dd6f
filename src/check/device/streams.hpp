// Streams and events, and the order that they give to commands, as the runtime's manual defines it.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "check/analysis/streams/position.hpp"
#include "check/device/graph.hpp"
#include "check/device/handles.hpp"
#include "check/device/transfers.hpp"

namespace smemkit::device {

struct Device;
struct Stream;

// One graph in the making, shared by the streams that have joined it.
struct Capture {
  enum class Mode : uint8_t { kGlobal, kThreadLocal, kRelaxed };

  Handle graph;
  const Stream* origin;
  Mode mode;
  analysis::HostSite site;
  std::thread::id thread = std::this_thread::get_id();
  bool holds_blocking_stream = false;
  bool is_invalidated = false;
  bool has_ended = false;
};

// What the next command of a stream comes after. An event keeps a copy.
struct Frontier {
  analysis::StreamClock clock;
  std::shared_ptr<Capture> capture;
  std::vector<NodeIndex> nodes;  // of the capture's graph

  // Null once it has ended.
  Capture* active_capture() const {
    return capture && !capture->has_ended ? capture.get() : nullptr;
  }
};

struct Stream {
  analysis::StreamName name;
  analysis::Tick last;  // its count is 0 until it has had work
  int priority = 0;
  Frontier frontier;
  bool ends_with_launch = false;
  Handle context = 0;  // 0 for a default stream, which has no handle that could die

  // Whether it and the legacy stream wait for each other.
  bool is_blocking() const { return name.kind != analysis::StreamName::Kind::kNonBlocking; }
  Capture* capture() const { return frontier.active_capture(); }
};

struct Event {
  bool is_timed = true;
  std::optional<std::chrono::steady_clock::time_point> time;  // of its last recording
  Frontier frontier;
  Handle context = 0;
};

class Streams {
 public:
  explicit Streams(Device& device);

  Stream& legacy() { return legacy_; }
  // The calling thread's.
  Stream& per_thread();
  Handle create(bool is_blocking, int priority);

  // These go into the graph if the stream is being captured. The host waits where the manual says
  // that it does, so the stream may be gone afterwards.
  void submit(Stream& stream, Command command, const analysis::HostSite& site,
              Form form = Form::kAsynchronous);
  void record(Stream& stream, Event& event);
  // A stream that waits for a captured event joins its capture.
  void wait(Stream& stream, const Event& event);

  // The stream is not being captured.
  void launch(Stream& stream, Executable& graph);

  void synchronize(Stream& stream);
  void synchronize(const Event& event);
  void synchronize_all();
  // True if the work has ended, which the host then knows.
  bool query(Stream& stream);
  bool query(const Event& event);

  void begin_capture(Stream& stream, Capture::Mode mode, const analysis::HostSite& site);
  // Returns the graph.
  Handle end_capture(Stream& stream);
  const std::vector<std::shared_ptr<Capture>>& captures() const { return captures_; }

  Handles<Stream> created;
  Handles<Event> events;
  Handles<Graph> graphs;
  Handles<Executable> executables;

 private:
  Stream make_stream(analysis::StreamName name);
  // The stream's clock, once it has waited as it does before any command.
  analysis::StreamClock& enter(Stream& stream);
  // Passes on what the stream's clock has gained.
  void leave(Stream& stream);
  analysis::StreamClock pending_in(Stream& stream);
  void drop_known(analysis::StreamClock& clock) const;
  void add_node(Stream& stream, Node node);

  Device& device_;
  Stream legacy_;
  analysis::StreamClock of_blocking_streams_;
  analysis::StreamClock of_all_streams_;
  std::vector<std::shared_ptr<Capture>> captures_;  // that have not ended
  uint32_t created_count_ = 0;
  uint32_t thread_count_ = 0;
};

}  // namespace smemkit::device
