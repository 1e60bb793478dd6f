#pragma once

#include <optional>
#include <string_view>

#include "operators/choice.hpp"

namespace smemkit {

/// The type of a scan's or a reduction's result on real elements of type `in`: NumPy's, or else the
/// one `asked` for, if the operator can give it. Throws in the name of `op`.
DType result_type(std::string_view op, operators::Kind kind, DType in, std::optional<DType> asked);

}  // namespace smemkit
