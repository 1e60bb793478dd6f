#include "check/sim/isa/matrix_product.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "check/sim/executor.hpp"
#include "check/sim/isa/float_format.hpp"
#include "check/sim/isa/lanewise.hpp"
#include "check/sim/isa/operand_checks.hpp"

namespace smemkit::sim::isa {
namespace {

constexpr uint32_t kStrip = 8;  // columns that are computed together
constexpr int kNoExponent = -10'000;

// As the format stores it: a subnormal has the smallest normal exponent.
int exponent_of(double value, Type type) {
  const auto exponent = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7FF) - 1023;
  return value == 0 ? kNoExponent : std::max(exponent, type == Type::kF16 ? -14 : -126);
}

// Calls visit(lane, element, index), where the index counts row by row.
template <class Visit>
void for_each_element(const Fragment& fragment, Visit visit) {
  const auto index = [&](uint32_t lane, uint32_t element) {
    const auto [row, column] = fragment.place(lane, element);
    return row * fragment.columns + column;
  };
  const uint32_t per_lane = index(1, 0), per_quad = index(4, 0);
  for (uint32_t element = 0; element < fragment.elements(); ++element) {
    const uint32_t first = index(0, element);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane)
      visit(lane, element, first + lane % 4 * per_lane + lane / 4 * per_quad);
  }
}

struct Matrix {
  uint32_t columns;
  std::array<double, kMaxMatrixElements> values;
  std::array<int, kMaxMatrixElements> exponents;

  Matrix(const Warp& warp, const Fragment& fragment, std::span<const Operand> words)
      : columns(fragment.columns) {
    const uint32_t bytes = fragment.element_bytes();
    const Type type = fragment.type;
    const auto read = [&](auto convert) {
      for_each_element(fragment, [&](uint32_t lane, uint32_t element, uint32_t index) {
        const uint32_t word = element * bytes / 4;
        const uint64_t high = bytes == 8 ? warp.row(words[word + 1])[lane] : 0;
        values[index] =
            convert(high << 32 | warp.row(words[word])[lane] >> element * bytes % 4 * 8);
      });
    };
    if (type == Type::kF16) {
      read([](uint16_t bits) { return std::bit_cast<float>(widen_half(bits)); });
    } else if (type == Type::kF64) {
      read([](uint64_t bits) { return std::bit_cast<double>(bits); });
    } else if (ptx::is_float(type)) {  // the top bits of a float32
      const uint32_t shift = 32 - 8 * bytes, kept = type == Type::kTf32 ? ~0x1FFFU : ~0U;
      read([&](uint32_t bits) { return std::bit_cast<float>(bits << shift & kept); });
    } else {
      read([&](uint64_t bits) { return static_cast<int32_t>(integer_value(type, bits)); });
    }
    for (uint32_t i = 0; i < fragment.rows * columns; ++i)
      exponents[i] = exponent_of(values[i], type);
  }
};

// Float64 and integers add one term after another.
void add_in_order(const Matrix& a, const Matrix& b, Matrix& c, uint32_t row, uint32_t first) {
  for (uint32_t k = 0; k < a.columns; ++k)
    for (uint32_t column = first; column < first + kStrip; ++column) {
      double& sum = c.values[row * c.columns + column];
      sum = std::fma(a.values[row * a.columns + k], b.values[k * b.columns + column], sum);
    }
}

// As measured on an H100: the exact products and the accumulator are aligned to the largest
// exponent and cut off 25 bits below it, then added without further loss. A float32 sum is cut off
// too.
void add_aligned(const MatrixProduct& product, const Matrix& a, const Matrix& b, Matrix& c,
                 uint32_t row, uint32_t first) {
  double* const sums = &c.values[row * c.columns + first];
  for (uint32_t begin = 0; begin < a.columns; begin += product.terms) {
    std::array<int, kStrip> largest;
    std::array<double, kStrip> scales, totals;
    for (size_t j = 0; j < kStrip; ++j)
      largest[j] = std::max(exponent_of(sums[j], product.c.type), -133);
    for (size_t k = begin; k < begin + product.terms; ++k)
      for (size_t j = 0; j < kStrip; ++j)
        largest[j] = std::max(
            largest[j], a.exponents[row * a.columns + k] + b.exponents[k * b.columns + first + j]);
    for (size_t j = 0; j < kStrip; ++j) {
      scales[j] = std::bit_cast<double>(uint64_t(1023 + 25 - std::min(largest[j], 512)) << 52);
      totals[j] = std::trunc(sums[j] * scales[j]) + 0.0;
    }
    for (size_t k = begin; k < begin + product.terms; ++k)
      for (size_t j = 0; j < kStrip; ++j)
        totals[j] += std::trunc(a.values[row * a.columns + k] *
                                b.values[k * b.columns + first + j] * scales[j]);
    const uint64_t kept = product.d.type == Type::kF32 ? ~uint64_t{0} << 29 : ~uint64_t{0};
    for (size_t j = 0; j < kStrip; ++j)
      sums[j] = std::bit_cast<double>(std::bit_cast<uint64_t>(totals[j] / scales[j]) & kept);
  }
}

uint64_t encode(const MatrixProduct& product, double sum) {
  const Type type = product.d.type;
  if (type == Type::kS32) {
    const auto whole = static_cast<int64_t>(sum);
    return static_cast<uint32_t>(product.saturates ? clamp_to(type, whole) : whole);
  }
  if (type != Type::kF32) return to_bits(type, sum);
  if (std::abs(sum) >= 0x1p-126) return std::bit_cast<uint32_t>(static_cast<float>(sum));
  return to_bits(type, sum, Rounding::kZero);
}

// An undefined element spoils its row of D if it is A's, and its column if it is B's.
[[gnu::noinline]] void spread_undefined(Warp& warp, const Instruction& instruction,
                                        const MatrixProduct& product) {
  std::vector<Undefined> spoiled(product.d.rows * product.d.columns);
  std::span<const Operand> words = instruction.inputs();
  for (const Fragment& fragment : {product.a, product.b, product.c}) {
    for_each_element(fragment, [&](uint32_t lane, uint32_t element, uint32_t index) {
      const uint32_t byte = element * fragment.element_bytes();
      Undefined found = warp.undefined(words[byte / 4], lane);
      if ((found.bits >> byte % 4 * 8 & low_bits(8 * std::min(fragment.element_bytes(), 4U))) == 0)
        return;
      found.origin = warp.computed(found.origin, instruction, lane);
      const uint32_t row = index / fragment.columns, column = index % fragment.columns,
                     n = product.d.columns;
      if (fragment.role == MatrixRole::kAccumulator) spoiled[index] = found;
      for (uint32_t j = 0; fragment.role == MatrixRole::kA && j < n; ++j)
        spoiled[row * n + j] = found;
      for (uint32_t i = 0; fragment.role == MatrixRole::kB && i < product.d.rows; ++i)
        spoiled[i * n + column] = found;
    });
    words = words.subspan(fragment.words());
  }
  for (const Operand& output : instruction.outputs()) warp.define(output, kAllLanes);
  for_each_element(product.d, [&](uint32_t lane, uint32_t element, uint32_t index) {
    if (spoiled[index].bits != 0)
      warp.set_undefined(instruction.output(element * product.d.element_bytes() / 4), lane,
                         {~0U, spoiled[index].origin});
  });
}

void multiply(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto& product =
      *std::any_cast<MatrixProduct>(&warp.executor().program().details[instruction.target]);
  require_whole_warp(warp.culprits(instruction, lanes));
  const std::span<const Operand> inputs = instruction.inputs();
  const Matrix a(warp, product.a, inputs), b(warp, product.b, inputs.subspan(product.a.words()));
  Matrix c(warp, product.c, inputs.subspan(product.a.words() + product.b.words()));
  const bool is_in_order = product.d.type == Type::kF64 || product.d.type == Type::kS32;
  for (uint32_t row = 0; row < product.d.rows; ++row)
    for (uint32_t first = 0; first < product.d.columns; first += kStrip)
      is_in_order ? add_in_order(a, b, c, row, first) : add_aligned(product, a, b, c, row, first);

  const auto is_undefined = [&](const Operand& operand) {
    return warp.undefined_lanes(operand) != 0;
  };
  if (std::ranges::any_of(instruction.operands, is_undefined))
    spread_undefined(warp, instruction, product);
  const uint32_t bytes = product.d.element_bytes();
  for_each_element(product.d, [&](uint32_t lane, uint32_t element, uint32_t index) {
    if (!has_lane(lanes, lane)) return;
    const uint64_t bits = encode(product, c.values[index]);
    uint32_t& word = warp.row(instruction.output(element * bytes / 4))[lane];
    word = element * bytes % 4 == 0 ? bits : word | bits << 16;
    if (bytes == 8) warp.row(instruction.output(2 * element + 1))[lane] = bits >> 32;
  });
}

}  // namespace

void emit_matrix_product(Decoder& decoder, const MatrixProduct& product,
                         const std::vector<Operand>& outputs, std::vector<Operand> inputs) {
  emit_for_whole_warp(decoder, vectorized<&multiply>(), outputs, std::move(inputs)).target =
      decoder.program().details.size();
  decoder.program().details.emplace_back(product);
}

}  // namespace smemkit::sim::isa
