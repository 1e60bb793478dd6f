#include <functional>
#include <set>

#include "support/wrong_calls.hpp"

namespace smemkit::test {
namespace {

using enum DType;

INSTANTIATE_TEST_SUITE_P(Cpu, WrongCalls, testing::Values(Device::cpu()));
INSTANTIATE_TEST_SUITE_P(Cuda, WrongCalls, testing::Values(Device::cuda()));

TEST_P(WrongCalls, View) {
  const std::vector<int64_t> nine(9, 1);
  refuses("Dims: too many axes; expected at most 8", [&] { (void)Dims(nine); });
  refuses("View: shape (2, -1) has a negative extent", [&] { (void)in({2, -1}); });
  refuses("View: shape (2147483648, 2147483648) of float32 is too large",
          [&] { (void)in({1U << 31, 1U << 31}); });
  refuses("View: strides (1,) do not fit shape (2, 3)", [&] { (void)out({2, 3}, kFloat32, {1}); });
  refuses("View: strides (-9223372036854775808,) over shape (2,) reach too far",
          [&] { (void)out({2}, kFloat32, {INT64_MIN}); });
  refuses("View: data is null", [&] { View(static_cast<float*>(nullptr), {1}, device()); });
  refuses("View: data at 0x", [&] { (void)out({2}, kFloat32, {}, 2); });
  refuses("View: the data is read-only", [&] { (void)in({2}).mutable_data(); });
  refuses("View::transposed: axes (0, 0) name axis 0 twice",
          [&] { (void)in({2, 3}).transposed({0, 0}); });
  refuses("DType: 99 is none", [&] { (void)in({2}, static_cast<DType>(99)); });
}

TEST_P(WrongCalls, ArrayAndCopy) {
  refuses("Array: shape (-1,) has a negative extent", [&] { Array({kFloat32, {-1}}, device()); });
  refuses("out of memory", [] { Array({kUInt8, {int64_t{1} << 60}}); }, Error::Kind::kOutOfMemory);
  refuses("copy: out is float64 (2,); expected float32 (2,)",
          [&] { copy(in({2}), out({2}, kFloat64)); });
  refuses("copy: out has strides (2,)", [&] { copy(in({2}), out({2}, kFloat32, {2})); });
  refuses("copy: out is read-only", [&] { copy(out({2}), in({2})); });
  refuses("copy: out overlaps in", [&] { copy(out({2}), out({2}, kFloat32, {}, 4)); });
}

TEST_P(WrongCalls, OutputOfEveryOp) {
  const View weights = in({1});
  const std::pair<std::string, std::function<void(const View&, const View&)>> ops[] = {
      {"add", [](const View& x, const View& y) { add(x, x, y); }},
      {"transpose", [](const View& x, const View& y) { transpose(x, y); }},
      {"scan", [](const View& x, const View& y) { scan(x, y); }},
      {"recurrence", [](const View& x, const View& y) { recurrence(0.5, x, y); }},
      {"ewma", [](const View& x, const View& y) { ewma(x, y, {.span = 3}); }},
      {"matmul", [](const View& x, const View& y) { matmul(x, x, y); }},
      {"moving_average", [](const View& x, const View& y) { moving_average(x, y, {{3}}); }},
      {"stencil", [&](const View& x, const View& y) { stencil(x, weights, y); }},
      {"reduce",
       [](const View& x, const View& y) {
         const Dims strides{0, x.strides()[0], x.strides()[1]};
         reduce(View(x.data(), x.dtype(), {2, 3, 3}, x.device(), strides), y, {{0}});
       }},
  };
  const Dims square{3, 3};
  const Device other = device().is_cuda() ? Device::cpu() : Device::cuda();
  for (const auto& op : ops) {
    const auto check = [&](const std::string& message, const View& x, const View& y) {
      refuses(op.first + ": " + message, [&] { op.second(x, y); });
    };
    const std::string input = op.first == "add" || op.first == "matmul" ? "a"
                              : op.first == "recurrence"                ? "b"
                                                                        : "in";
    check("out has type float64; expected float32", in(square), out(square, kFloat64));
    check("out has shape (9,); expected (3, 3)", in(square), out({9}));
    check("out is read-only", out(square), in(square));
    check("out overlaps itself", in(square), out(square, kFloat32, {0, 1}));
    check("out overlaps itself", in(square), out(square, kFloat32, {2, 1}));
    check("out overlaps " + input, out(square).transposed(), out(square));
    check("out overlaps " + input, out(square, kFloat32, {}, 32), out(square));
    check(input + " is on " + to_string(other), View(in(square).data(), kFloat32, square, other),
          out(square));
    if (!std::set<std::string>{"add", "scan", "recurrence", "ewma"}.contains(op.first))
      check("out overlaps " + input, out(square), out(square));
    if (op.first != "transpose") {
      check(input + " has type complex64; expected a real type", in(square, kComplex64),
            out(square, kComplex64));
    }
  }
}

TEST_P(WrongCalls, MissingGpu) {
  const Device missing = Device::cuda(gpu_count());
  const View x(in({2}).data(), kFloat32, {2}, missing);
  const View y(out({2}).mutable_data(), kFloat32, {2}, missing);
  refuses(to_string(missing) + " is not usable: ", [&] { add(x, x, y); }, Error::Kind::kDevice);
}

TEST_P(WrongCalls, Add) {
  refuses("add: a has type float32 and b has type int32",
          [&] { add(in({2}), in({2}, kInt32), out({2})); });
  refuses("add: a has shape (2, 3) and b has shape (2,)",
          [&] { add(in({2, 3}), in({2}), out({2, 3})); });
  refuses("add: out overlaps b", [&] { add(out({3, 3}), out({3, 3}).transposed(), out({3, 3})); });
  refuses("add: out overlaps b", [&] { add(out({3, 3}), out({3}), out({3, 3})); });
}

TEST_P(WrongCalls, Transpose) {
  const auto with = [&](const Dims& axes) {
    return [=, this] { transpose(in({2, 2}), out({2, 2}), {axes}); };
  };
  refuses("transpose: axes (0,) do not fit shape (2, 2)", with({0}));
  refuses("transpose: axes (1, -1) name axis 1 twice", with({1, -1}));
  refuses("transpose: axis 2 is out of range for shape (2, 2); expected -2 to 1", with({0, 2}));
}

TEST_P(WrongCalls, Matmul) {
  const auto with = [&](const View& a, const View& b, const MatmulOptions& options = {}) {
    return [=, this] { matmul(a, b, out({2, 2}), options); };
  };
  const View square = in({2, 2});
  refuses("matmul: a has type float32 and b has type float16", with(square, in({2, 2}, kFloat16)));
  refuses("matmul: a and b have type int32", with(in({2, 2}, kInt32), in({2, 2}, kInt32)));
  refuses("matmul: a has shape () and b has shape (2, 2); expected at least one axis",
          with(in({}), square));
  refuses("matmul: a has shape (2, 3) and b has shape (2, 2); expected equal inner",
          with(in({2, 3}), square));
  refuses("matmul: a has shape (2, 2, 2) and b has shape (3, 2, 2); expected leading",
          with(in({2, 2, 2}), in({3, 2, 2})));
  refuses("matmul: precision is 3", with(square, square, {static_cast<Precision>(3)}));
  refuses("matmul: out overlaps b", with(square, out({2, 2})));
}

TEST_P(WrongCalls, MovingAverage) {
  const auto check = [&](const std::string& message, const MovingAverageOptions& options) {
    refuses("moving_average: " + message,
            [&] { moving_average(in({2, 3}), out({2, 3}), options); });
  };
  check("window is empty", {});
  check("window is 0; expected 1 to 2^40", {{3, 0}});
  check("window is 1099511627777", {{(int64_t{1} << 40) + 1}});
  check("in has shape (2, 3); expected at least 3 axes", {{3, 3, 3}});
  check("window (3, 3) does not fit axes (0,)", {{3, 3}, {0}});
  check("axis 2 is out of range", {{3}, {2}});
  check("axes (1, 1) name axis 1 twice", {{3}, {1, 1}});
  check("origin (0, 0) does not fit axes (1,)", {.window = {3}, .origin = {0, 0}});
  check("origin 2 is outside a window of 4; expected -2 to 1", {.window = {4}, .origin = {2}});
  check("origin -3 is outside a window of 4", {.window = {4}, .origin = {-3}});
  check("mode is 5", {.window = {3}, .mode = static_cast<Mode>(5)});
}

TEST_P(WrongCalls, Stencil) {
  const auto check = [&](const std::string& message, const View& weights,
                         const StencilOptions& options = {}) {
    refuses("stencil: " + message, [&] { stencil(in({2, 3}), weights, out({2, 3}), options); });
  };
  check("weights has shape (); expected rank 1 to 3", in({}));
  check("weights has shape (1, 1, 1, 1)", in({1, 1, 1, 1}));
  check("weights has shape (3, 0)", in({3, 0}));
  check("weights has shape (1025, 1024)",
        View(in({}).data(), kInt8, {1025, 1024}, device(), {0, 0}));
  check("weights has type complex128", in({3}, kComplex128));
  check("in has shape (2, 3); expected at least 3 axes", in({3, 3, 3}));
  check("axes (0,) do not fit weights of shape (3, 3)", in({3, 3}), {.axes = {0}});
  check("origin 2 is outside a window of 3", in({3}), {.origin = {2}});
  check("steps is -1", in({3}), {.steps = -1});
  check("steps is 2147483648", in({3}), {.steps = int64_t{1} << 31});
  check("mode is 5", in({3}), {.mode = static_cast<Mode>(5)});
  check("out overlaps weights", out({3}));
  if (device().is_cuda()) return;
  check("weights is on cuda:0 and out is on cpu",
        View(in({}).data(), kFloat32, {3}, Device::cuda()));
}

}  // namespace
}  // namespace smemkit::test
