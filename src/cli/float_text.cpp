#include "cli/float_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

namespace smemkit::cli {
namespace {

constexpr int kMostPlaces = 8;

int length_of(const std::string& text) { return static_cast<int>(text.size()); }

double rounded_to(DType dtype, double value) {
  if (dtype == DType::kFloat64) return value;
  const auto single = static_cast<float>(value);
  return dtype == DType::kFloat32 ? single : static_cast<float>(Float16(single));
}

/// From here up, a scalar is printed with an exponent.
double positional_limit(DType dtype) {
  if (dtype == DType::kFloat64) return 1e16;
  return dtype == DType::kFloat32 ? 1e6 : 1e3;
}

/// The shortest decimal that reads back as the float16 `magnitude`.
double shortest_for_half(double magnitude) {
  for (int places = 0;; ++places) {
    const double nearest = std::strtod(fmt::format("{:.{}e}", magnitude, places).c_str(), nullptr);
    if (rounded_to(DType::kFloat16, nearest) == magnitude) return nearest;
    // The gap above a power of two is twice that below, so the decimal above may fit instead.
    const double step = std::pow(10.0, std::floor(std::log10(magnitude)) - places);
    const double above =
        std::strtod(fmt::format("{:.{}e}", nearest + step, places).c_str(), nullptr);
    if (rounded_to(DType::kFloat16, above) == magnitude) return above;
  }
}

std::string shortest(double magnitude, DType dtype, bool scientific) {
  const auto format = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  std::array<char, 32> text;  // Only values from 1e-4 to 1e16 are printed without an exponent.
  const auto write = [&](auto value) {
    return std::string(text.data(), std::to_chars(text.begin(), text.end(), value, format).ptr);
  };
  if (dtype == DType::kFloat32) return write(static_cast<float>(magnitude));
  return write(dtype == DType::kFloat16 ? shortest_for_half(magnitude) : magnitude);
}

}  // namespace

std::string scalar_text(double value, DType dtype, std::string_view point) {
  if (std::isnan(value)) return "nan";
  const std::string sign = std::signbit(value) ? "-" : "";
  if (std::isinf(value)) return sign + "inf";
  const double magnitude = std::abs(value);
  const bool scientific = magnitude >= positional_limit(dtype) || (value != 0 && magnitude < 1e-4);
  std::string text = sign + shortest(magnitude, dtype, scientific);
  if (text.find_first_of(".e") == std::string::npos) text += point;
  return text;
}

FloatFormat::FloatFormat(std::span<const double> values, DType dtype, bool always_signed)
    : dtype_(dtype), always_signed_(always_signed) {
  double smallest = std::numeric_limits<double>::infinity();
  double largest = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    smallest = std::min(smallest, std::abs(value));
    largest = std::max(largest, std::abs(value));
  }
  scientific_ = largest >= std::min(positional_limit(dtype), 1e8) ||
                smallest < rounded_to(dtype, 1e-4) || rounded_to(dtype, largest / smallest) > 1000;

  int whole_width = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) {
      width_ = std::max(width_, length_of(sign_of(value)) + 3);
      continue;
    }
    const Parts parts = parts_of(value, 0);
    whole_width = std::max(whole_width, length_of(parts.whole));
    places_ = std::max(places_, length_of(parts.fraction));
    if (std::abs(parts.exponent) >= 100) exponent_digits_ = 3;
  }
  width_ = std::max(width_, whole_width + 1 + places_ + (scientific_ ? 2 + exponent_digits_ : 0));
}

std::string FloatFormat::operator()(double value) const {
  std::string text;
  if (!std::isfinite(value)) {
    text = sign_of(value) + (std::isnan(value) ? "nan" : "inf");
  } else if (scientific_) {
    const Parts parts = parts_of(value, places_);
    text = fmt::format("{}.{:0<{}}e{:+0{}}", parts.whole, parts.fraction, places_, parts.exponent,
                       exponent_digits_ + 1);
  } else {
    const Parts parts = parts_of(value, 0);
    text = fmt::format("{}.{:<{}}", parts.whole, parts.fraction, places_);
  }
  return fmt::format("{:>{}}", text, width_);
}

FloatFormat::Parts FloatFormat::parts_of(double value, int least_places) const {
  const auto split = [&](const std::string& text) {
    const std::size_t exponent_at = std::min(text.find('e'), text.size());
    const std::size_t point_at = std::min(text.find('.'), exponent_at);
    std::string fraction = text.substr(point_at, exponent_at - point_at).erase(0, 1);
    fraction.erase(fraction.find_last_not_of('0') + 1);
    return Parts{sign_of(value) + text.substr(0, point_at), fraction,
                 scientific_ ? std::stoi(text.substr(exponent_at + 1)) : 0};
  };
  const double magnitude = std::abs(value);
  Parts parts = split(shortest(magnitude, dtype_, scientific_));
  const int places = std::clamp(length_of(parts.fraction), least_places, kMostPlaces);
  if (places == length_of(parts.fraction)) return parts;
  return split(scientific_ ? fmt::format("{:.{}e}", magnitude, places)
                           : fmt::format("{:.{}f}", magnitude, places));
}

std::string FloatFormat::sign_of(double value) const {
  if (std::signbit(value) && !std::isnan(value)) return "-";
  return always_signed_ ? "+" : "";
}

}  // namespace smemkit::cli
