#pragma once

// The words by which the command line and Python name the enumerators of the ops' options.

#include <optional>
#include <string_view>
#include <utility>

#include "smemkit/smemkit.hpp"

namespace smemkit::ops {

template <class Enum>
using Word = std::pair<std::string_view, Enum>;

/// A specialisation has `Word<Enum> kAll[]`.
template <class Enum>
struct Words;

template <>
struct Words<Mode> {
  using enum Mode;
  static constexpr Word<Mode> kAll[] = {{"reflect", kReflect},
                                        {"mirror", kMirror},
                                        {"nearest", kNearest},
                                        {"wrap", kWrap},
                                        {"constant", kConstant}};
};

template <>
struct Words<Precision> {
  using enum Precision;
  static constexpr Word<Precision> kAll[] = {{"full", kFull}, {"split", kSplit}, {"tf32", kTf32}};
};

template <>
struct Words<RankOp> {
  using enum RankOp;
  static constexpr Word<RankOp> kAll[] = {{"median", kMedian}, {"min", kMin}, {"max", kMax}};
};

template <>
struct Words<ScanOp> {
  using enum ScanOp;
  static constexpr Word<ScanOp> kAll[] = {
      {"sum", kSum}, {"prod", kProd}, {"min", kMin}, {"max", kMax}, {"logsumexp", kLogSumExp}};
};

template <>
struct Words<ReduceOp> {
  using enum ReduceOp;
  static constexpr Word<ReduceOp> kAll[] = {{"sum", kSum},       {"prod", kProd},
                                            {"min", kMin},       {"max", kMax},
                                            {"mean", kMean},     {"var", kVar},
                                            {"std", kStd},       {"argmin", kArgMin},
                                            {"argmax", kArgMax}, {"logsumexp", kLogSumExp}};
};

template <>
struct Words<RollingOp> {
  using enum RollingOp;
  static constexpr Word<RollingOp> kAll[] = {{"sum", kSum},     {"mean", kMean},    {"var", kVar},
                                             {"std", kStd},     {"min", kMin},      {"max", kMax},
                                             {"count", kCount}, {"median", kMedian}};
};

template <class Enum>
std::optional<Enum> enumerator_named(std::string_view word) {
  for (const auto& [name, value] : Words<Enum>::kAll) {
    if (name == word) return value;
  }
  return {};
}

}  // namespace smemkit::ops
