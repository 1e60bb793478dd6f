#pragma once

#include "smemkit/reduce.hpp"
#include "smemkit/scan.hpp"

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

}  // namespace smemkit::released
