// Graphs that are built by hand, and launching any graph.
#include <algorithm>
#include <span>
#include <vector>

#include "check/api/runtime/capture_rules.hpp"
#include "check/api/runtime/copies.hpp"
#include "check/api/runtime/launch.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

device::Graph& graph_of(Device& gpu, cudaGraph_t graph) {
  return object_of(gpu.streams.graphs, graph, "graph");
}

device::Executable& executable_of(Device& gpu, cudaGraphExec_t executable) {
  return object_of(gpu.streams.executables, executable, "executable graph");
}

// A node's handle is its graph's, plus one more than its index.
struct NodePlace {
  device::Handle graph;
  device::NodeIndex index;
};

NodePlace place_of(cudaGraphNode_t node) {
  const uint64_t number = address_of(node) % device::kHandleSpacing;
  return {address_of(node) - number, number - 1};
}

cudaGraphNode_t handle_of(cudaGraph_t graph, device::NodeIndex index) {
  return reinterpret_cast<cudaGraphNode_t>(address_of(graph) + index + 1);
}

device::Node& node_of(Device& gpu, cudaGraphNode_t node) {
  const auto [handle, index] = place_of(node);
  device::Graph& graph =
      object_of(gpu.streams.graphs, reinterpret_cast<void*>(handle), "node's graph");
  require(index < graph.nodes.size(), "the node is not a live one");
  return graph.nodes[index];
}

device::NodeIndex index_in(Device& gpu, cudaGraph_t graph, cudaGraphNode_t node) {
  node_of(gpu, node);
  require(place_of(node).graph == address_of(graph), "the node belongs to another graph");
  return place_of(node).index;
}

template <class Make>
cudaError_t add_node(cudaGraphNode_t* result, cudaGraph_t graph,
                     const cudaGraphNode_t* dependencies, size_t count, Make make) {
  return call([&](Device& gpu) {
    require(result != nullptr && (count == 0 || dependencies != nullptr));
    device::Node node{make(gpu), HostSite::here()};
    for (cudaGraphNode_t earlier : std::span(dependencies, count))
      node.dependencies.push_back(index_in(gpu, graph, earlier));
    *result = handle_of(graph, graph_of(gpu, graph).add(std::move(node)));
  });
}

device::Launch launch_of_node(Device& gpu, const cudaKernelNodeParams* parameters) {
  const cudaKernelNodeParams& kernel = out(parameters);
  std::vector<void*> unpacked =
      unpack_arguments(gpu, kernel.func, kernel.kernelParams, kernel.extra);
  return launch_of(gpu, kernel.func,
                   {sizes_of(kernel.gridDim), sizes_of(kernel.blockDim), kernel.sharedMemBytes},
                   unpacked.empty() ? kernel.kernelParams : unpacked.data());
}

// What a launch's attributes have set stays.
void set_kernel(Device& gpu, device::Command& command, const cudaKernelNodeParams* parameters) {
  device::Launch& launch = out(std::get_if<device::Launch>(&command));
  device::Launch changed = launch_of_node(gpu, parameters);
  changed.shape.is_cooperative = launch.shape.is_cooperative;
  changed.shape.cluster = launch.shape.cluster;
  changed.may_start_early = launch.may_start_early;
  launch = std::move(changed);
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned) {
  return call([&](Device& gpu) { give(graph, gpu.streams.graphs.add({})); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return call([&](Device& gpu) { give(clone, gpu.streams.graphs.add(graph_of(gpu, graph))); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&](Device& gpu) {
    graph_of(gpu, graph);
    gpu.streams.graphs.destroy(address_of(graph), HostSite::here());
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call([&](Device& gpu) {
    const size_t room = nodes != nullptr ? out(count) : 0, size = graph_of(gpu, graph).nodes.size();
    for (size_t i = 0; i < room; ++i) nodes[i] = i < size ? handle_of(graph, i) : nullptr;
    out(count) = nodes != nullptr ? std::min(room, size) : size;
  });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t count,
                                   const cudaKernelNodeParams* parameters) {
  return add_node(node, graph, dependencies, count,
                  [&](Device& gpu) { return launch_of_node(gpu, parameters); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t count,
                                   const cudaMemcpy3DParms* parameters) {
  return add_node(node, graph, dependencies, count,
                  [&](Device&) { return box_copy(out(parameters)); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* dependencies, size_t count, void* to,
                                     const void* from, size_t bytes, cudaMemcpyKind kind) {
  return add_node(node, graph, dependencies, count,
                  [&](Device&) { return linear_copy(to, from, bytes, kind); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t count,
                                   const cudaMemsetParams* parameters) {
  return add_node(node, graph, dependencies, count, [&](Device&) {
    const cudaMemsetParams& fill = out(parameters);
    require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4);
    return device::Fill{{.address = address_of(fill.dst), .pitch = fill.pitch},
                        {fill.width * fill.elementSize, fill.height},
                        fill.value,
                        fill.elementSize};
  });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                 const cudaGraphNode_t* dependencies, size_t count,
                                 const cudaHostNodeParams* parameters) {
  return add_node(node, graph, dependencies, count, [&](Device&) {
    require(out(parameters).fn != nullptr);
    return device::HostCall{
        [host = *parameters] { run_host_function([&] { host.fn(host.userData); }); }};
  });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* dependencies, size_t count) {
  return add_node(node, graph, dependencies, count, [](Device&) { return device::Marker{}; });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData* edges,
                                     size_t count) {
  return call([&](Device& gpu) {
    require(count == 0 || (from != nullptr && to != nullptr));
    for (size_t i = 0; i < count; ++i) {
      device::Node& later = graph_of(gpu, graph).nodes[index_in(gpu, graph, to[i])];
      const device::NodeIndex earlier = index_in(gpu, graph, from[i]);
      require(from[i] != to[i] && std::ranges::count(later.dependencies, earlier) == 0,
              "the edge is a loop, or exists already");
      if (edges == nullptr || edges[i].type != cudaGraphDependencyTypeProgrammatic) {
        later.dependencies.push_back(earlier);
        continue;
      }
      out(std::get_if<device::Launch>(&later.command)).may_start_early = true;
      later.dependencies.insert(later.dependencies.begin(), earlier);
    }
  });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                         const cudaKernelNodeParams* parameters) {
  return call([&](Device& gpu) { set_kernel(gpu, node_of(gpu, node).command, parameters); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long) {
  return call([&](Device& gpu) {
    give(executable, gpu.streams.executables.add(device::Executable(graph_of(gpu, graph))));
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t handle, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return call([&](Device& gpu) {
    device::Executable& executable = executable_of(gpu, handle);
    require(place_of(node).index < executable.nodes().size());
    set_kernel(gpu, executable.command(place_of(node).index), parameters);
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return call([&](Device& gpu) {
    out(info) = {cudaGraphExecUpdateErrorTopologyChanged};
    fail_unless(executable_of(gpu, executable).update(graph_of(gpu, graph)),
                cudaErrorGraphExecUpdateFailure);
    info->result = cudaGraphExecUpdateSuccess;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t) { return no_effect(); }

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t handle) {
  return call([&](Device& gpu) {
    device::Stream& stream = stream_for_work(gpu, handle);
    if (device::Capture* const capture = stream.capture())
      break_capture(
          *capture, cudaErrorStreamCaptureUnsupported,
          {"the launch of a graph cannot be captured", "capture the graph's work itself"});
    gpu.streams.launch(stream, executable_of(gpu, executable));
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call([&](Device& gpu) {
    executable_of(gpu, executable);
    gpu.streams.executables.destroy(address_of(executable), HostSite::here());
  });
}
