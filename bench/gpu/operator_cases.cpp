#include "jobs.hpp"

namespace smemkit::bench {
namespace {

const ArraySpec kPanel{DType::kFloat32, {16384, 4096}};

void run_main_cases(Jobs jobs) {
  jobs.recurrence({DType::kFloat32, {16, 1024, 4096}}, 2);
  jobs.recurrence({DType::kFloat32, {16, 4096, 1024}}, 1);
  jobs.recurrence({DType::kFloat32, {1 << 26}}, 0);
  for (const int axis : {1, 0}) jobs.ewma(kPanel, axis, 20);
  for (const RollingOp op : {RollingOp::kMean, RollingOp::kMax, RollingOp::kStd}) {
    for (const int window : {20, 252}) {
      for (const int axis : {1, 0}) jobs.rolling(kPanel, axis, window, op);
    }
  }
  for (const int axis : {1, 0}) jobs.log_sum_exp_scan(kPanel, axis);
  for (const ReduceOp op : {ReduceOp::kVar, ReduceOp::kArgMax}) {
    for (const int axis : {1, 0}) jobs.statistic(kPanel, axis, op);
  }
}

void run_other_options(Jobs jobs) {
  for (const int axis : {1, 0}) {
    jobs.recurrence(kPanel, axis, /*has_factors=*/false);
    jobs.recurrence(kPanel, axis, /*has_factors=*/true, /*reverse=*/true);
    jobs.ewma(kPanel, axis, 2000);
    jobs.ewma(kPanel, axis, 20, /*adjust=*/false);
    jobs.statistic(kPanel, axis, ReduceOp::kStd, /*skip_nan=*/true);
    jobs.statistic(kPanel, axis, ReduceOp::kArgMax, /*skip_nan=*/true);
    jobs.statistic(kPanel, axis, ReduceOp::kLogSumExp);
    for (const RollingOp op : {RollingOp::kMean, RollingOp::kMax, RollingOp::kStd}) {
      for (const int window : {3, 63, 1000, 3000}) jobs.rolling(kPanel, axis, window, op);
    }
  }
}

void run_every_op(Jobs& jobs, const ArraySpec& spec, int axis) {
  jobs.recurrence(spec, axis);
  jobs.ewma(spec, axis, 20);
  jobs.rolling(spec, axis, 20, RollingOp::kMean);
  jobs.rolling(spec, axis, 252, RollingOp::kStd);
  jobs.log_sum_exp_scan(spec, axis);
  jobs.statistic(spec, axis, ReduceOp::kVar);
  jobs.statistic(spec, axis, ReduceOp::kArgMax);
}

}  // namespace

void run_operator_cases(Report& report) {
  run_main_cases(Jobs(report));
  run_other_options(Jobs(report, "other-option "));

  Jobs shapes(report, "other-shape ");
  for (const int axis : {1, 0}) run_every_op(shapes, {DType::kFloat32, {16381, 4099}}, axis);
  run_every_op(shapes, {DType::kFloat32, {223'001, 301}}, 1);
  run_every_op(shapes, {DType::kFloat32, {1'000'003, 67}}, 0);
  run_every_op(shapes, {DType::kFloat32, {67, 1'000'003}}, 1);
  run_every_op(shapes, {DType::kFloat32, {37, 2521, 721}}, 1);

  Jobs types(report, "other-type ");
  for (const DType dtype : {DType::kFloat64, DType::kFloat16, DType::kBFloat16}) {
    for (const int axis : {1, 0}) run_every_op(types, {dtype, kPanel.shape}, axis);
  }
}

}  // namespace smemkit::bench
