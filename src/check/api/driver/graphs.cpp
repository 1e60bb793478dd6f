// Graphs that are built by hand, and launching any graph.
#include "check/api/driver/copies.hpp"

using namespace smemkit::api;

namespace {

cudaKernelNodeParams kernel_node_of(const CUDA_KERNEL_NODE_PARAMS& node) {
  return {node.func != nullptr ? static_cast<void*>(node.func) : node.kern,
          {node.gridDimX, node.gridDimY, node.gridDimZ},
          {node.blockDimX, node.blockDimY, node.blockDimZ},
          node.sharedMemBytes,
          node.kernelParams,
          node.extra};
}

}  // namespace

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return relay(cudaGraphCreate, graph, flags);
}
CUresult cuGraphClone(CUgraph* clone, CUgraph graph) { return relay(cudaGraphClone, clone, graph); }
CUresult cuGraphDestroy(CUgraph graph) { return relay(cudaGraphDestroy, graph); }
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return relay(cudaGraphGetNodes, graph, nodes, count);
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return drive(Needs::kInit, [&](Device&) {
    const cudaKernelNodeParams same = kernel_node_of(out(parameters));
    return cudaGraphAddKernelNode(node, graph, dependencies, count, &same);
  });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              size_t count, const CUDA_MEMCPY3D* copy, CUcontext) {
  return drive(Needs::kInit, [&](Device&) {
    const cudaMemcpy3DParms same = parameters_of(out(copy));
    return cudaGraphAddMemcpyNode(node, graph, dependencies, count, &same);
  });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS* parameters, CUcontext) {
  return drive(Needs::kInit, [&](Device&) {
    const auto& [address, pitch, value, value_bytes, width, height] = out(parameters);
    const cudaMemsetParams same{pointer_to(address), pitch, value, value_bytes, width, height};
    return cudaGraphAddMemsetNode(node, graph, dependencies, count, &same);
  });
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                            size_t count, const CUDA_HOST_NODE_PARAMS* parameters) {
  return drive(Needs::kInit, [&](Device&) {
    const cudaHostNodeParams same{out(parameters).fn, parameters->userData};
    return cudaGraphAddHostNode(node, graph, dependencies, count, &same);
  });
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                             size_t count) {
  return relay(cudaGraphAddEmptyNode, node, graph, dependencies, count);
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                const CUgraphEdgeData* edges, size_t count) {
  return relay(cudaGraphAddDependencies, graph, from, to,
               reinterpret_cast<const cudaGraphEdgeData*>(edges), count);
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return drive(Needs::kInit, [&](Device&) {
    const cudaKernelNodeParams same = kernel_node_of(out(parameters));
    return cudaGraphKernelNodeSetParams(node, &same);
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long flags) {
  return relay(cudaGraphInstantiateWithFlags, executable, graph, flags);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* executable, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  return serve(Needs::kInit, [&](Device&) {
    out(parameters).hErrNode_out = nullptr;
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    step(cudaGraphInstantiateWithFlags(executable, graph, parameters->flags));
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return drive(Needs::kInit, [&](Device&) {
    const cudaKernelNodeParams same = kernel_node_of(out(parameters));
    return cudaGraphExecKernelNodeSetParams(executable, node, &same);
  });
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph,
                           CUgraphExecUpdateResultInfo* info) {
  return relay(cudaGraphExecUpdate, executable, graph,
               reinterpret_cast<cudaGraphExecUpdateResultInfo*>(info));
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  return relay(cudaGraphUpload, executable, stream);
}
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return relay(cudaGraphLaunch, executable, stream);
}
CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return relay(cudaGraphExecDestroy, executable);
}
