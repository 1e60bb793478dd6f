// What can be wrong with the arguments of a cuBLAS product.
#pragma once

#include <optional>

#include "check/api/stand_ins/product.hpp"

namespace smemkit::cublas {

// What cuBLAS refuses.
std::optional<device::Misuse> find_bad_argument(const Product& product);

// A matrix on the host, or a scalar that is not where the handle's pointer mode says.
std::optional<device::Misuse> find_misplaced_pointer(const Handle& handle, const Product& product);

}  // namespace smemkit::cublas
