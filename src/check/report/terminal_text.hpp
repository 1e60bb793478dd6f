// Colour, and the user's text made fit for a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "check/diag/launch.hpp"

namespace smemkit::report {

enum class Tone : uint8_t { kStrong, kError, kWarning, kGood, kFrame };

struct Palette {
  bool colour = false;

  std::string paint(Tone tone, std::string_view text) const;
};

// Valid UTF-8 on one line that cannot steer a terminal: tabs become spaces, and other control
// characters and stray bytes become U+FFFD.
std::string printable(std::string_view text);

// Both count a terminal's columns: two for a Chinese character, none for a combining accent.
size_t width(std::string_view text);
std::string shorten(std::string_view text, size_t max_width);

// "1 launch", "2 launches". The plural defaults to the singular with an s.
std::string counted(uint64_t count, std::string_view singular, std::string_view plural = {});

// "(1,0,0)"
std::string coordinates(const diag::Dim3& index);

}  // namespace smemkit::report
