// Graphs: commands with the edges between them, built by hand or by capturing streams.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "check/analysis/host_site.hpp"
#include "check/analysis/streams/stream_clock.hpp"
#include "check/device/commands.hpp"

namespace smemkit::device {

using NodeIndex = size_t;

struct Node {
  Command command;
  analysis::HostSite site;
  std::vector<NodeIndex> dependencies;
};

struct Graph {
  std::vector<Node> nodes;

  NodeIndex add(Node node) {
    nodes.push_back(std::move(node));
    return nodes.size() - 1;
  }
};

// A graph that is ready to launch. Its nodes are spread over branches, each of them a chain of
// edges, and so like a stream.
class Executable {
 public:
  struct Step {
    NodeIndex node;
    size_t branch;
    bool extends_branch;  // by the edge from its first dependency
  };

  // Fails if the edges form a cycle.
  explicit Executable(Graph graph);

  // False, with no effect, unless `graph` has the same edges.
  bool update(const Graph& graph);

  const std::vector<Node>& nodes() const { return graph_.nodes; }
  Command& command(NodeIndex node) { return graph_.nodes[node].command; }
  // Each comes after its node's dependencies.
  const std::vector<Step>& steps() const { return steps_; }
  size_t branches() const { return branches_; }

  // The last work of each branch, once the graph has been launched.
  std::vector<analysis::Tick> branch_ends;

 private:
  Graph graph_;
  std::vector<Step> steps_;
  size_t branches_ = 0;
};

}  // namespace smemkit::device
