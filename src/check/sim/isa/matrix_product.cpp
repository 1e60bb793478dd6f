#include "check/sim/isa/matrix_product.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "check/sim/executor.hpp"
#include "check/sim/isa/float_format.hpp"
#include "check/sim/isa/lanewise.hpp"
#include "check/sim/isa/matrix_selection.hpp"
#include "check/sim/isa/operand_checks.hpp"

namespace smemkit::sim::isa {
namespace {

constexpr uint32_t kStrip = 8;  // columns that are computed together
constexpr int kNoExponent = -10'000;

// As a format stores it: a subnormal has the least normal exponent.
int exponent_of(double value, int least) {
  const auto exponent = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7FF) - 1023;
  return value == 0 ? kNoExponent : std::max(exponent, least);
}

// By code, for a narrow pair's type.
const std::array<float, 256>& narrow_values(Type type) {
  constexpr auto kFirst = static_cast<size_t>(Type::kE4m3x2);
  static const auto tables = [] {
    std::array<std::array<float, 256>, static_cast<size_t>(Type::kE2m1x2) - kFirst + 1> all{};
    for (size_t index = 0; index < all.size(); ++index)
      for (uint32_t code = 0; code < all[index].size(); ++code)
        all[index][code] = static_cast<float>(to_double(static_cast<Type>(kFirst + index), code));
    return all;
  }();
  return tables[static_cast<size_t>(type) - kFirst];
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
  uint32_t rows, columns;
  std::array<double, kMaxMatrixElements> values;
  std::array<int, kMaxMatrixElements> exponents;

  Matrix(const Warp& warp, const Fragment& fragment, std::span<const Operand> words)
      : rows(fragment.rows), columns(fragment.columns) {
    const uint32_t width = fragment.element_bits;
    const Type type = fragment.type;
    const auto read = [&](auto convert) {
      for_each_element(fragment, [&](uint32_t lane, uint32_t element, uint32_t index) {
        const uint32_t word = element * width / 32;
        const uint64_t high = width == 64 ? warp.row(words[word + 1])[lane] : 0;
        values[index] = convert(high << 32 | warp.row(words[word])[lane] >> element * width % 32);
      });
    };
    if (type == Type::kF16) {
      read([](uint16_t bits) { return std::bit_cast<float>(widen_half(bits)); });
    } else if (type == Type::kF64) {
      read([](uint64_t bits) { return std::bit_cast<double>(bits); });
    } else if (ptx::is_narrow_pair(type)) {  // four bits that have a byte lie in its middle
      const std::array<float, 256>& table = narrow_values(type);
      const uint32_t shift = type == Type::kE2m1x2 && width == 8 ? 2 : 0;
      read([&](uint8_t bits) { return table[bits >> shift]; });
    } else if (ptx::is_float(type)) {  // the top bits of a float32
      const uint32_t shift = 32 - width, kept = type == Type::kTf32 ? ~0x1FFFU : ~0U;
      read([&](uint32_t bits) { return std::bit_cast<float>(bits << shift & kept); });
    } else {
      const uint32_t shift = 32 - width, kept = ptx::is_signed(type) ? ~0U : low_bits(width);
      read([&](uint32_t bits) {
        return static_cast<int32_t>((static_cast<int32_t>(bits << shift) >> shift) & kept);
      });
    }
  }

  void find_exponents(int least) {
    for (uint32_t i = 0; i < rows * columns; ++i) exponents[i] = exponent_of(values[i], least);
  }
};

// The row of B that each element of a row of A multiplies.
using Depths = std::span<const uint8_t>;

// Float64 and integers add one term after another.
void add_in_order(const MatrixProduct& product, const Matrix& a, const Matrix& b, Matrix& c,
                  Depths depths, uint32_t row, uint32_t first) {
  for (uint32_t k = 0; k < a.columns; ++k)
    for (uint32_t column = first; column < first + kStrip; ++column) {
      double& sum = c.values[row * c.columns + column];
      const double x = a.values[row * a.columns + k], y = b.values[depths[k] * b.columns + column];
      sum = product.counts_differences ? sum + std::abs(x - y) : std::fma(x, y, sum);
    }
}

using Sums = std::span<double, kStrip>;

// As measured on an H100: the exact products and the accumulator are aligned to the largest
// exponent and cut off some bits below it, then added without further loss. A float32 sum is cut
// off too. The `terms` are those of `k_of(0)`, `k_of(1)` and so on.
void add_aligned(const MatrixProduct& product, const Matrix& a, const Matrix& b, Sums sums,
                 Depths depths, uint32_t row, uint32_t first, uint32_t terms, auto k_of) {
  const bool is_coarse = product.summation == Summation::kCoarse;
  const int aligned_bits = is_coarse ? 13 : 25, fraction_bits = is_coarse ? 13 : 23;
  const int least = product.c.type == Type::kF16 ? -14 : -126;
  std::array<int, kStrip> largest;
  std::array<double, kStrip> scales, totals;
  for (size_t j = 0; j < kStrip; ++j) largest[j] = std::max(exponent_of(sums[j], least), -133);
  for (uint32_t term = 0; term < terms; ++term) {
    const size_t k = k_of(term), in_a = row * a.columns + k, in_b = depths[k] * b.columns + first;
    for (size_t j = 0; j < kStrip; ++j)
      largest[j] = std::max(largest[j], a.exponents[in_a] + b.exponents[in_b + j]);
  }
  for (size_t j = 0; j < kStrip; ++j) {
    scales[j] =
        std::bit_cast<double>(uint64_t(1023 + aligned_bits - std::min(largest[j], 512)) << 52);
    totals[j] = std::trunc(sums[j] * scales[j]) + 0.0;
  }
  for (uint32_t term = 0; term < terms; ++term) {
    const size_t k = k_of(term), in_a = row * a.columns + k, in_b = depths[k] * b.columns + first;
    for (size_t j = 0; j < kStrip; ++j)
      totals[j] += std::trunc(a.values[in_a] * b.values[in_b + j] * scales[j]);
  }
  const uint64_t kept = ~uint64_t{0} << (product.d.type == Type::kF32 ? 52 - fraction_bits : 0);
  for (size_t j = 0; j < kStrip; ++j)
    sums[j] = std::bit_cast<double>(std::bit_cast<uint64_t>(totals[j] / scales[j]) & kept);
}

void add_floats(const MatrixProduct& product, const Matrix& a, const Matrix& b, Matrix& c,
                Depths depths, uint32_t row, uint32_t first) {
  const Sums sums(&c.values[row * c.columns + first], kStrip);
  if (product.summation != Summation::kThroughHalves) {
    for (uint32_t begin = 0; begin < a.columns; begin += product.terms)
      add_aligned(product, a, b, sums, depths, row, first, product.terms,
                  [&](uint32_t term) { return begin + term; });
    return;
  }
  const Type type = product.d.type;
  std::array<double, kStrip> products{};
  for (const uint32_t half : {0, 2}) {
    add_aligned(product, a, b, products, depths, row, first, a.columns / 2,
                [&](uint32_t term) { return term / 2 * 4 + half + term % 2; });
    if (type == Type::kF16)
      for (double& sum : products) sum = to_double(type, to_bits(type, sum));
  }
  for (size_t j = 0; j < kStrip; ++j)
    sums[j] = type == Type::kF16 ? sums[j] + products[j]
                                 : static_cast<float>(sums[j]) + static_cast<float>(products[j]);
}

void apply_scales(const Selection& selection, uint32_t count, Matrix& a, Matrix& b) {
  for (uint32_t i = 0; i < a.rows * a.columns; ++i)
    a.values[i] *= selection.row_scales[i / a.columns][i % a.columns * count / a.columns];
  for (uint32_t i = 0; i < b.rows * b.columns; ++i)
    b.values[i] *= selection.column_scales[i % b.columns][i / b.columns * count / b.rows];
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

// An undefined element spoils its row of D if it is A's. If it is B's, it spoils its column in the
// rows that select it.
[[gnu::noinline]] void spread_undefined(Warp& warp, const Instruction& instruction,
                                        const MatrixProduct& product, const Selection& selection) {
  const uint32_t m = product.d.rows, n = product.d.columns;
  std::vector<Undefined> spoiled(m * n);
  for (uint32_t i = 0; i < m * n; ++i) spoiled[i] = selection.undefined_at(i / n, i % n);
  std::span<const Operand> words = instruction.inputs();
  for (const Fragment& fragment : {product.a, product.b, product.c}) {
    for_each_element(fragment, [&](uint32_t lane, uint32_t element, uint32_t index) {
      const uint32_t bit = element * fragment.element_bits;
      Undefined found = warp.undefined(words[bit / 32], lane);
      if ((found.bits >> bit % 32 & low_bits(std::min(fragment.element_bits, 32U))) == 0) return;
      found.origin = warp.computed(found.origin, instruction, lane);
      const uint32_t row = index / fragment.columns, column = index % fragment.columns;
      if (fragment.role == MatrixRole::kAccumulator) spoiled[index] = found;
      for (uint32_t j = 0; fragment.role == MatrixRole::kA && j < n; ++j)
        spoiled[row * n + j] = found;
      for (uint32_t i = 0; fragment.role == MatrixRole::kB && i < m; ++i)
        if (!product.sparsity || std::ranges::count(selection.depths(i), row) != 0)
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
  Matrix a(warp, product.a, inputs), b(warp, product.b, inputs.subspan(product.a.words()));
  Matrix c(warp, product.c, inputs.subspan(product.a.words() + product.b.words()));
  const Selection selection(warp, instruction, product, a.values);
  if (product.scaling) apply_scales(selection, product.scaling->count, a, b);
  const bool is_in_order = product.d.type == Type::kF64 || product.d.type == Type::kS32;
  const auto least_exponent = [&](const Fragment& factor) {
    if (product.scaling) return kNoExponent;
    return least_normal_exponent(product.summation == Summation::kThroughHalves ? Type::kF16
                                                                                : factor.type);
  };
  if (!is_in_order) {
    a.find_exponents(least_exponent(product.a));
    b.find_exponents(least_exponent(product.b));
  }
  for (uint32_t row = 0; row < product.d.rows; ++row)
    for (uint32_t first = 0; first < product.d.columns; first += kStrip)
      is_in_order ? add_in_order(product, a, b, c, selection.depths(row), row, first)
                  : add_floats(product, a, b, c, selection.depths(row), row, first);

  const auto is_undefined = [&](const Operand& operand) {
    return warp.undefined_lanes(operand) != 0;
  };
  if (std::ranges::any_of(instruction.operands, is_undefined))
    spread_undefined(warp, instruction, product, selection);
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

bool accept_bit_operation(Decoder& decoder) {
  decoder.expect({"popc"});
  return decoder.expect_any({"and", "xor"}) == 1;
}

void emit_matrix_product(Decoder& decoder, const MatrixProduct& product,
                         const std::vector<Operand>& outputs, std::vector<Operand> inputs) {
  Decoder::require(product.d.element_bits >= 16 && product.c.element_bits >= 16 &&
                   (!product.scaling || (product.d.rows == 16 && product.d.columns == 8)));
  emit_for_whole_warp(decoder, vectorized<&multiply>(), outputs, std::move(inputs)).target =
      decoder.program().details.size();
  decoder.program().details.emplace_back(product);
}

}  // namespace smemkit::sim::isa
