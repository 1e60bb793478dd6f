// Finds the PTX and the machine code in the container that nvcc embeds in a program.
#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "check/diag/architecture.hpp"

namespace smemkit::device {

struct UnreadableImage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr size_t kMaxPtxBytes = size_t{1} << 30;
inline constexpr std::string_view kElfMagic = "\177ELF";

// The container that `image` is, or points to; empty if it is neither.
std::span<const std::byte> find_container(const void* image);
// The container that a file holds; empty if it is none. Throws UnreadableImage if it is cut short.
std::span<const std::byte> container_in(std::string_view file);

// The newest PTX that `architecture` can run. Throws UnreadableImage.
std::string extract_ptx(std::span<const std::byte> container,
                        const diag::Architecture& architecture);

// The machine code that `architecture` would run; empty if there is none that can be read.
std::string extract_cubin(std::span<const std::byte> container,
                          const diag::Architecture& architecture);

}  // namespace smemkit::device
