#include <fmt/core.h>

#include <cmath>

#include "support/wrong_calls.hpp"

// The refusals of the ops that scan and fold.
namespace smemkit::test {
namespace {

using enum DType;

TEST_P(WrongCalls, Scan) {
  refuses("scan: axis -2 is out of range", [&] { scan(in({2}), out({2}), {-2}); });
  refuses("scan: axis 4294967296 is out of range",
          [&] { scan(in({2}), out({2}), {int64_t{1} << 32}); });
  refuses("scan: axis -1 does not exist", [&] { scan(in({}), out({})); });
  refuses("scan: op is 5", [&] { scan(in({2}), out({2}), {.op = static_cast<ScanOp>(5)}); });
  refuses("scan: out has type int8; expected int64",
          [&] { scan(in({2}, kInt8), out({2}, kInt8)); });
  refuses("scan: out overlaps in", [&] { scan(out({2}, kInt32, {2}), out({2}, kInt64)); });
}

TEST_P(WrongCalls, Reduce) {
  refuses("reduce: axis 1 is out of range", [&] { reduce(in({2}), out({}), {{1}}); });
  refuses("reduce: axes (0, -2) name axis 0 twice",
          [&] { reduce(in({2, 2}), out({}), {{0, -2}}); });
  refuses("reduce: op is -1", [&] { reduce(in({2}), out({}), {.op = static_cast<ReduceOp>(-1)}); });
  refuses("reduce: out has shape (); expected (1,)",
          [&] { reduce(in({2}), out({}), {.keepdims = true}); });
  for (const ReduceOp op : {ReduceOp::kMin, ReduceOp::kMax, ReduceOp::kArgMin, ReduceOp::kArgMax}) {
    refuses("reduce: axis 1 of shape (2, 0) is empty",
            [&] { reduce(in({2, 0}), out({2}), {{1}, op}); });
  }
}

TEST_P(WrongCalls, ResultTypes) {
  const auto check = [&](DType from, ReduceOp op, DType dtype, const std::string& expected) {
    refuses(fmt::format("reduce: dtype is {} for an input of type {}; expected {}", name_of(dtype),
                        name_of(from), expected),
            [&] { reduce(in({2}, from), out({}, dtype), {.op = op, .dtype = dtype}); });
  };
  check(kFloat32, ReduceOp::kSum, kInt64, "a float type");
  check(kInt32, ReduceOp::kVar, kInt32, "a float type");
  check(kInt8, ReduceOp::kSum, kBool, "an integer or a float type");
  check(kInt8, ReduceOp::kProd, kComplex64, "an integer or a float type");
  check(kInt8, ReduceOp::kMin, kUInt64, "a float type, or one that holds every element");
  check(kUInt32, ReduceOp::kMax, kInt32, "a float type, or one that holds every element");
  check(kFloat32, ReduceOp::kArgMax, kUInt32, "a signed integer type");
  refuses("reduce: dtype is int8; expected a type that holds the index 128",
          [&] { reduce(in({3, 43}), out({}, kInt8), {.op = ReduceOp::kArgMin, .dtype = kInt8}); });
  refuses("scan: dtype is int64 for an input of type int8; expected a float type", [&] {
    scan(in({2}, kInt8), out({2}, kInt64), {.op = ScanOp::kLogSumExp, .dtype = kInt64});
  });
  refuses("scan: dtype is 99", [&] { scan(in({2}), out({2}), {.dtype = static_cast<DType>(99)}); });
}

TEST_P(WrongCalls, DegreesOfFreedom) {
  refuses("reduce: ddof is -1; expected 0 or more",
          [&] { reduce(in({2}), out({}), {.op = ReduceOp::kVar, .ddof = -1}); });
  refuses("reduce: ddof is 1; expected 0, since only var and std take it",
          [&] { reduce(in({2}), out({}), {.op = ReduceOp::kMean, .ddof = 1}); });
}

TEST_P(WrongCalls, Recurrence) {
  const auto check = [&](const std::string& message, const ArrayOrNumber& a,
                         const RecurrenceOptions& options = {}) {
    refuses("recurrence: " + message, [&] { recurrence(a, in({2, 3}), out({2, 3}), options); });
  };
  const Device other = device().is_cuda() ? Device::cpu() : Device::cuda();
  check("a has shape (2,) and b has shape (2, 3); expected shapes that broadcast", in({2}));
  check("a has type complex64", in({3}, kComplex64));
  check("out has type float32; expected float64", in({3}, kInt32));
  check("out has shape (2, 3); expected (4, 2, 3)", in({4, 1, 1}));
  check("out overlaps a", out({3}));
  check("axis 2 is out of range", 0.5, {.axis = 2});
  check("initial has shape (3,); expected one that broadcasts to (2,)", 0.5, {.initial = in({3})});
  check("initial has shape (1, 2)", 0.5, {.initial = in({1, 2})});
  check("initial has type complex64", 0.5, {.initial = in({2}, kComplex64)});
  check("initial is on " + to_string(other), 0.5,
        {.initial = View(in({}).data(), kFloat32, {2}, other)});
  check("out overlaps initial", 0.5, {.initial = out({2})});
  refuses("recurrence: axis -1 does not exist", [&] { recurrence(0.5, in({}), out({})); });
}

TEST_P(WrongCalls, Ewma) {
  const auto check = [&](const std::string& message, const EwmaOptions& options) {
    refuses("ewma: " + message, [&] { ewma(in({2, 3}), out({2, 3}), options); });
  };
  check("0 of alpha, span and halflife are given; expected exactly one", {});
  check("2 of alpha, span and halflife", {.alpha = 0.5, .halflife = 2});
  check("alpha is 0; expected", {.alpha = 0});
  check("alpha is 1.5", {.alpha = 1.5});
  check("alpha is nan", {.alpha = NAN});
  check("span is 0.5", {.span = 0.5});
  check("span is inf", {.span = INFINITY});
  check("halflife is 0", {.halflife = 0});
  check("halflife is nan", {.halflife = NAN});
  check("min_count is -1", {.span = 3, .min_count = -1});
  check("min_count is 2147483648", {.span = 3, .min_count = int64_t{1} << 31});
  check("axis -3 is out of range", {.axis = -3, .span = 3});
}

}  // namespace
}  // namespace smemkit::test
