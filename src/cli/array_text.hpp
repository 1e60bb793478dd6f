#pragma once

#include <string>

#include "smemkit/view.hpp"

namespace smemkit::cli {

/// An array in host memory as NumPy's `print` shows it: wrapped at 75 columns and, past 1000
/// elements, abridged to the first and last three along each axis.
std::string to_text(const View& array);

}  // namespace smemkit::cli
