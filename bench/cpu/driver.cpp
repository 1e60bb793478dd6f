// The C interface through which driver.py calls the CPU backend and the BLAS that it uses.

#include <cblas.h>

#include <span>
#include <string>

#include "smemkit/smemkit.hpp"

namespace {

using namespace smemkit;

struct List {
  int64_t size;
  int64_t values[kMaxRank];

  [[nodiscard]] Dims dims() const { return Dims(std::span(values, size)); }
};

struct Operand {
  void* data;
  const char* dtype;
  List shape;
  List strides;

  [[nodiscard]] View view() const {
    const std::optional<DType> type = dtype_from_name(dtype);
    if (!type) throw std::invalid_argument(std::string("unknown type ") + dtype);
    return {data, *type, shape.dims(), Device::cpu(), strides.dims()};
  }
};

struct Call {
  const char* op;
  Operand a;
  Operand b;
  Operand out;
  List axes;
  List window;
  int64_t combine;  // A ScanOp, a ReduceOp or a RollingOp.
  int64_t steps;
  int64_t skip_nan;
  double rate;  // An EWMA's alpha, or a recurrence's one factor if it is not 0.
};

/// What a user of the BLAS would write for one batch axis at most, with `a` and `out` row-major and
/// `b` row-major or transposed.
template <class T, auto kGemm, auto kGemv>
void call_blas(const View& a, const View& b, const View& out) {
  const int m = a.shape().end()[-2];
  const int k = a.shape().end()[-1];
  const int n = b.rank() == 1 ? 1 : b.shape().end()[-1];
  const bool transposed = b.strides().end()[-1] != 1;
  const auto* left = static_cast<const T*>(a.data());
  const auto* right = static_cast<const T*>(b.data());
  auto* product = static_cast<T*>(out.mutable_data());
  if (b.rank() == 1)
    return kGemv(CblasRowMajor, CblasNoTrans, m, k, 1, left, k, right, 1, 0, product, 1);
  for (int64_t index = 0; index < (a.rank() == 3 ? a.shape()[0] : 1); ++index) {
    kGemm(CblasRowMajor, CblasNoTrans, transposed ? CblasTrans : CblasNoTrans, m, n, k, 1,
          left + index * m * k, k, right + index * k * n, transposed ? k : n, 0,
          product + index * m * n, n);
  }
}

void run(const Call& call) {
  const std::string_view op = call.op;
  const View a = call.a.view();
  const View b = call.b.view();
  const View out = call.out.view();
  const Dims axes = call.axes.dims();
  if (op == "add") return add(a, b, out);
  if (op == "transpose") return transpose(a, out, {axes});
  const bool skip_nan = call.skip_nan != 0;
  if (op == "scan")
    return scan(a, out,
                {.axis = axes[0], .op = static_cast<ScanOp>(call.combine), .skip_nan = skip_nan});
  if (op == "reduce")
    return reduce(a, out,
                  {.axes = axes, .op = static_cast<ReduceOp>(call.combine), .skip_nan = skip_nan});
  if (op == "recurrence")
    return recurrence(call.rate != 0 ? ArrayOrNumber(call.rate) : a, b, out, {axes[0]});
  if (op == "ewma") return ewma(a, out, {.axis = axes[0], .alpha = call.rate});
  if (op == "rolling") {
    const int64_t window = call.window.values[0];
    return rolling(a, out, {window, static_cast<RollingOp>(call.combine), axes[0], window / 2});
  }
  if (op == "moving_average") return moving_average(a, out, {call.window.dims(), axes});
  if (op == "stencil") return stencil(a, b, out, {call.steps, axes});
  if (op == "matmul") return matmul(a, b, out);
  if (op == "blas" && a.dtype() == DType::kFloat32)
    return call_blas<float, cblas_sgemm, cblas_sgemv>(a, b, out);
  if (op == "blas" && a.dtype() == DType::kFloat64)
    return call_blas<double, cblas_dgemm, cblas_dgemv>(a, b, out);
  throw std::invalid_argument("no op " + std::string(op) + " for " + call.a.dtype);
}

}  // namespace

/// Returns null, or a message that lasts until the next call.
extern "C" SMEMKIT_API const char* smemkit_bench_run(const Call* call) {
  static std::string message;
  try {
    run(*call);
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}
