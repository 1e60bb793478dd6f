#include <cuda_runtime_api.h>

#include <barrier>
#include <cstring>
#include <thread>

#include "support/random_case_test.hpp"

namespace smemkit::test {
namespace {

SMEMKIT_SUITE_ON_BOTH_BACKENDS(Threads);

class Graph : public RandomCaseTest {};
INSTANTIATE_TEST_SUITE_P(Cuda, Graph, testing::ValuesIn(case_shares(Device::cuda(), 1)),
                         testing::PrintToStringParamName());

/// On a GPU, a stream that does not wait for the default one, so that work queued on the wrong
/// stream shows.
class OwnStream {
 public:
  explicit OwnStream(Device device) {
    if (!device.is_cuda()) return;
    EXPECT_EQ(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking), cudaSuccess);
  }
  ~OwnStream() {
    if (handle_ != nullptr) cudaStreamDestroy(handle_);
  }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;

  [[nodiscard]] cudaStream_t handle() const { return handle_; }

 private:
  cudaStream_t handle_ = nullptr;
};

TEST_P(Threads, ConcurrentCallsDoNotDisturbEachOther) {
  constexpr int kThreads = 4;
  constexpr int kRepeats = 3;
  std::barrier all_ready(kThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread, target = device()] {
      const OwnStream stream(target);
      for (const CaseSource& source : case_sources()) {
        const Case test_case = source.numbered(thread);
        SCOPED_TRACE(describe(test_case));
        const Trial trial(test_case, target);
        all_ready.arrive_and_wait();
        for (int repeat = 0; repeat < (test_case.in_place ? 1 : kRepeats); ++repeat) {
          EXPECT_NO_THROW(trial.call(stream.handle()));
        }
        synchronize(target, stream.handle());
        expect_none(trial.faults(trial.expected()));
      }
    });
  }
}

TEST_P(Graph, CapturesACallAndReplaysIt) {
  const OwnStream stream(device());
  for_each_case(24, [&](const Case& test_case) {
    const Trial trial(test_case, device());
    cudaGraph_t graph = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream.handle(), cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_NO_THROW(trial.call(stream.handle()));
    ASSERT_EQ(cudaStreamEndCapture(stream.handle(), &graph), cudaSuccess);
    EXPECT_TRUE(trial.out().is_unchanged()) << "out was written during the capture";

    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaGraphInstantiateWithFlags(&replay, graph, 0), cudaSuccess);
    const Expected expected = trial.expected();
    for (int round = 0; round < 2; ++round) {
      // Weights on the host are read during the call, so later changes must not matter.
      const GuardedArray* on_host = test_case.inputs.back().on_host ? &trial.input(1) : nullptr;
      if (on_host != nullptr)
        std::memset(on_host->view().mutable_data(), 0xff, size_of(on_host->view().dtype()));
      ASSERT_EQ(cudaGraphLaunch(replay, stream.handle()), cudaSuccess);
      synchronize(device(), stream.handle());
      if (on_host != nullptr) on_host->restore();
      expect_none(trial.faults(expected));
      trial.restore();
    }
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
  });
}

}  // namespace
}  // namespace smemkit::test
