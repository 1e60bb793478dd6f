// Graphs, built by hand or by stream capture. A node can only depend on earlier ones, so a graph is
// a list that runs in order.
#include <algorithm>
#include <deque>
#include <span>
#include <vector>

#include "check/cudart/launch.hpp"

using namespace smemkit::cudart;

// NOLINTBEGIN(readability-identifier-naming): the runtime's header names these types
struct CUgraphNode_st {
  size_t position;
  Work work;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;

  CUgraphNode_st* add(Work work) {
    return &nodes.emplace_back(CUgraphNode_st{nodes.size(), std::move(work)});
  }
};

struct CUgraphExec_st : CUgraph_st {};
// NOLINTEND(readability-identifier-naming)

namespace {

template <class MakeWork>
cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, MakeWork make_work) {
  return call([&](Runtime& state) {
    require(node != nullptr);
    *node = out(graph).add(make_work(state));
  });
}

Work kernel_work(Runtime& state, const cudaKernelNodeParams* parameters) {
  const cudaKernelNodeParams& kernel = out(parameters);
  if (kernel.extra != nullptr) state.refuse("kernel node with `extra` arguments");
  return launch_work(state, kernel.func, {kernel.gridDim, kernel.blockDim, kernel.sharedMemBytes},
                     kernel.kernelParams);
}

void throw_if_failed(cudaError_t error) { require(error == cudaSuccess, error); }

void fill_rows(const cudaMemsetParams& fill) {
  std::vector<uint8_t> row(fill.width * fill.elementSize);
  for (size_t i = 0; i < row.size(); ++i) row[i] = fill.value >> i % fill.elementSize * 8;
  for (size_t y = 0; y < fill.height; ++y)
    throw_if_failed(cudaMemcpy(static_cast<std::byte*>(fill.dst) + y * fill.pitch, row.data(),
                               row.size(), cudaMemcpyDefault));
}

}  // namespace

namespace smemkit::cudart {

void Runtime::submit(cudaStream_t stream, Work work) {
  if (CUgraph_st* const graph = capture_of(stream)) {
    graph->add(std::move(work));
  } else {
    work(*this);
  }
}

cudaGraph_t Runtime::capture_of(cudaStream_t stream) const {
  const auto found = captures.find(stream);
  return found == captures.end() ? nullptr : found->second;
}

}  // namespace smemkit::cudart

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  return call([&](Runtime& state) {
    require(stream != cudaStreamLegacy, cudaErrorStreamCaptureUnsupported);
    require(state.capture_of(stream) == nullptr, cudaErrorIllegalState);
    state.captures[stream] = new CUgraph_st;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call([&](Runtime& state) {
    require(state.capture_of(stream) != nullptr, cudaErrorIllegalState);
    out(graph) = state.capture_of(stream);
    std::erase_if(state.captures, [&](const auto& capture) { return capture.second == *graph; });
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call([&](Runtime& state) {
    out(status) = state.capture_of(stream) != nullptr ? cudaStreamCaptureStatusActive
                                                      : cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, size_t* dependency_count) {
  return call([&](Runtime& state) {
    throw_if_failed(cudaStreamIsCapturing(stream, status));
    if (id != nullptr) *id = reinterpret_cast<uintptr_t>(state.capture_of(stream));
    if (graph != nullptr) *graph = state.capture_of(stream);
    if (dependencies != nullptr) *dependencies = nullptr;
    if (edges != nullptr) *edges = nullptr;
    if (dependency_count != nullptr) *dependency_count = 0;
  });
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned) {
  return call([&](Runtime&) {
    require(graph != nullptr);
    *graph = new CUgraph_st;
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return call([&](Runtime&) {
    require(clone != nullptr);
    *clone = new CUgraph_st(out(graph));
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&](Runtime&) { delete &out(graph); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call([&](Runtime&) {
    const size_t room = nodes != nullptr ? out(count) : 0, size = out(graph).nodes.size();
    for (size_t i = 0; i < room; ++i) nodes[i] = i < size ? &graph->nodes[i] : nullptr;
    out(count) = nodes != nullptr ? std::min(room, size) : size;
  });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t*,
                                   size_t, const cudaKernelNodeParams* parameters) {
  return add_node(node, graph, [&](Runtime& state) { return kernel_work(state, parameters); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t*,
                                   size_t, const cudaMemcpy3DParms* parameters) {
  return add_node(node, graph, [&](Runtime&) {
    return [copy = out(parameters)](Runtime&) { throw_if_failed(cudaMemcpy3D(&copy)); };
  });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t*, size_t, void* to, const void* from,
                                     size_t bytes, cudaMemcpyKind kind) {
  return add_node(node, graph, [&](Runtime&) {
    return [=](Runtime&) { throw_if_failed(cudaMemcpy(to, from, bytes, kind)); };
  });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t*,
                                   size_t, const cudaMemsetParams* parameters) {
  return add_node(node, graph, [&](Runtime&) {
    const cudaMemsetParams fill = out(parameters);
    require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4);
    return [fill](Runtime&) { fill_rows(fill); };
  });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t*,
                                 size_t, const cudaHostNodeParams* parameters) {
  return add_node(node, graph, [&](Runtime&) {
    return [host = out(parameters)](Runtime&) { host.fn(host.userData); };
  });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t*,
                                  size_t) {
  return add_node(node, graph, [](Runtime&) { return [](Runtime&) {}; });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                         const cudaKernelNodeParams* parameters) {
  return call([&](Runtime& state) { out(node).work = kernel_work(state, parameters); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long) {
  return call([&](Runtime&) {
    require(executable != nullptr);
    *executable = new CUgraphExec_st{out(graph)};
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return call([&](Runtime& state) {
    require(out(node).position < out(executable).nodes.size());
    executable->nodes[node->position].work = kernel_work(state, parameters);
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return call([&](Runtime&) {
    const bool is_alike = out(executable).nodes.size() == out(graph).nodes.size();
    out(info) = {is_alike ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged};
    require(is_alike, cudaErrorGraphExecUpdateFailure);
    executable->nodes = graph->nodes;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t) { return no_effect(); }

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call([&](Runtime& state) {
    for (const CUgraphNode_st& node : out(executable).nodes) state.submit(stream, node.work);
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call([&](Runtime&) { delete &out(executable); });
}
