// PTX keeps an array's size but not its shape, so the length of a row comes from how it is walked.
#pragma once

#include <cstdint>
#include <optional>

#include "check/advice/array.hpp"

namespace smemkit::advice {

// The distance between the lanes that collide, in bytes. Nothing unless that is steady, is at
// least 32 bytes, and divides the array into whole rows.
std::optional<uint32_t> infer_row_bytes(const Array& array);

}  // namespace smemkit::advice
