#include "io/npy_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/npy_format.hpp"

namespace smemkit::io {
namespace {

/// In the order of `support::kNpyTypes`.
constexpr std::array<DType, support::kNpyTypes.size()> kNpyDTypes{
    DType::kBool,    DType::kInt8,    DType::kInt16,     DType::kInt32,     DType::kInt64,
    DType::kUInt8,   DType::kUInt16,  DType::kUInt32,    DType::kUInt64,    DType::kFloat16,
    DType::kFloat32, DType::kFloat64, DType::kComplex64, DType::kComplex128};

std::string_view code_of(DType dtype) {
  return support::kNpyTypes.at(std::ranges::find(kNpyDTypes, dtype) - kNpyDTypes.begin()).code;
}

}  // namespace

NpyHeader read_npy_header(support::File& file) {
  const support::NpyFormat format = support::read_npy_format(file);
  if (format.shape.size() > kMaxRank) {
    file.refuse(fmt::format("has {} axes; expected at most {}", format.shape.size(), kMaxRank));
  }
  const auto* type =
      std::ranges::find(support::kNpyTypes, format.type.code, &support::NpyType::code);
  NpyHeader header{
      .fortran_order = format.fortran_order, .swapped = format.swapped, .size = format.size};
  header.spec.dtype = kNpyDTypes[type - support::kNpyTypes.begin()];
  header.spec.shape = Dims(format.shape);
  return header;
}

std::string format_npy_header(const ArraySpec& spec) {
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                                 size_of(spec.dtype) == 1 ? '|' : support::kNpyNativeOrder,
                                 code_of(spec.dtype), to_string(spec.shape));
  constexpr std::size_t kPrefixBytes =
      support::kNpyMagic.size() + 4;  // With the version and the length.
  while ((kPrefixBytes + text.size() + 1) % kNpyAlignmentBytes != 0) text += ' ';
  text += '\n';
  return std::string(support::kNpyMagic) + '\1' + '\0' + static_cast<char>(text.size() & 0xff) +
         static_cast<char>(text.size() >> 8) + text;
}

}  // namespace smemkit::io
