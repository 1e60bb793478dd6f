#include "check/device/graph.hpp"

#include <algorithm>
#include <functional>
#include <queue>

#include "check/device/failure.hpp"

namespace smemkit::device {
namespace {

// As near to the order of their creation as the edges allow.
std::vector<NodeIndex> dependencies_first(const std::vector<Node>& nodes) {
  std::vector<std::vector<NodeIndex>> dependents(nodes.size());
  std::vector<size_t> unmet(nodes.size());
  std::priority_queue<NodeIndex, std::vector<NodeIndex>, std::greater<>> ready;
  for (NodeIndex node = 0; node < nodes.size(); ++node) {
    for (const NodeIndex earlier : nodes[node].dependencies) dependents[earlier].push_back(node);
    unmet[node] = nodes[node].dependencies.size();
    if (unmet[node] == 0) ready.push(node);
  }
  std::vector<NodeIndex> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const NodeIndex later : dependents[order.back()])
      if (--unmet[later] == 0) ready.push(later);
  }
  ensure(order.size() == nodes.size(), "the graph's edges form a cycle");
  return order;
}

}  // namespace

Executable::Executable(Graph graph) : graph_(std::move(graph)) {
  std::vector<std::optional<size_t>> branch_ended_by(nodes().size());
  for (const NodeIndex node : dependencies_first(nodes())) {
    const std::vector<NodeIndex>& dependencies = nodes()[node].dependencies;
    const bool extends = !dependencies.empty() && branch_ended_by[dependencies.front()];
    std::optional<size_t> branch;
    for (const NodeIndex earlier : dependencies)
      if (!branch) std::swap(branch, branch_ended_by[earlier]);
    steps_.push_back({node, branch ? *branch : branches_++, extends});
    branch_ended_by[node] = steps_.back().branch;
  }
}

bool Executable::update(const Graph& graph) {
  if (!std::ranges::equal(nodes(), graph.nodes, {}, &Node::dependencies, &Node::dependencies))
    return false;
  graph_ = graph;
  return true;
}

}  // namespace smemkit::device
