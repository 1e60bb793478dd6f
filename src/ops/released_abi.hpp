#pragma once

#include "smemkit/moving_average.hpp"
#include "smemkit/reduce.hpp"
#include "smemkit/scan.hpp"
#include "smemkit/stencil.hpp"

// The symbols of release 0.1.0 whose options have grown since, for programs that were compiled
// then.
namespace smemkit::released {

struct ScanOptions {
  int64_t axis;
  ScanOp op;
  bool exclusive;
};

struct ReduceOptions {
  Dims axes;
  ReduceOp op;
  bool keepdims;
};

struct MovingAverageOptions {
  Dims window;
  Dims axes;
  Dims origin;
  Mode mode;
  double cval;
};

struct StencilOptions {
  int64_t steps;
  Dims axes;
  Dims origin;
  Mode mode;
  double cval;
};

SMEMKIT_API ArraySpec scan_result(const ArraySpec& in, const ScanOptions& options) asm(
    "_ZN7smemkit11scan_resultERKNS_9ArraySpecERKNS_11ScanOptionsE");
SMEMKIT_API void scan(
    const View& in, const View& out, const ScanOptions& options,
    Stream stream) asm("_ZN7smemkit4scanERKNS_4ViewES2_RKNS_11ScanOptionsENS_6StreamE");
SMEMKIT_API ArraySpec reduce_result(const ArraySpec& in, const ReduceOptions& options) asm(
    "_ZN7smemkit13reduce_resultERKNS_9ArraySpecERKNS_13ReduceOptionsE");
SMEMKIT_API void reduce(
    const View& in, const View& out, const ReduceOptions& options,
    Stream stream) asm("_ZN7smemkit6reduceERKNS_4ViewES2_RKNS_13ReduceOptionsENS_6StreamE");
SMEMKIT_API ArraySpec
moving_average_result(const ArraySpec& in, const MovingAverageOptions& options) asm(
    "_ZN7smemkit21moving_average_resultERKNS_9ArraySpecERKNS_20MovingAverageOptionsE");
SMEMKIT_API void
moving_average(const View& in, const View& out, const MovingAverageOptions& options, Stream stream) asm(
    "_ZN7smemkit14moving_averageERKNS_4ViewES2_RKNS_20MovingAverageOptionsENS_6StreamE");
SMEMKIT_API ArraySpec
stencil_result(const ArraySpec& in, const ArraySpec& weights, const StencilOptions& options) asm(
    "_ZN7smemkit14stencil_resultERKNS_9ArraySpecES2_RKNS_14StencilOptionsE");
SMEMKIT_API void stencil(
    const View& in, const View& weights, const View& out, const StencilOptions& options,
    Stream stream) asm("_ZN7smemkit7stencilERKNS_4ViewES2_S2_RKNS_14StencilOptionsENS_6StreamE");

}  // namespace smemkit::released
