#include "engines/scan/kernel.cuh"

namespace smemkit {

void scan_cuda(const ScanProblem& problem, Stream stream) {
  switch (problem.op) {
    case ScanOp::kSum:
      return launch_scan<Sum>(problem, stream);
    case ScanOp::kProd:
      return launch_scan<Product>(problem, stream);
    case ScanOp::kMin:
      return launch_scan<Min>(problem, stream);
    case ScanOp::kMax:
      return launch_scan<Max>(problem, stream);
  }
}

}  // namespace smemkit
