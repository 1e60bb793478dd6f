#pragma once

// The options that moving-average and stencil share.

#include <vector>

#include "cli/values.hpp"
#include "smemkit/mode.hpp"

namespace smemkit::cli {

inline constexpr Choice kModeChoice{"--mode", Mode::kReflect};

inline std::vector<Parameter> with_window_parameters(std::vector<Parameter> parameters) {
  parameters.insert(
      parameters.end(),
      {{"--axis", "The axes that the window runs along (default: the last ones)", "A[,B]"},
       {"--origin", "Shift the window towards lower indices (default: 0)", "N[,M]"},
       kModeChoice.parameter("How the array continues past its edges"),
       {"--cval", "The value past the edges with --mode constant (default: 0)", "X"}});
  return parameters;
}

template <class Options>
Options with_window_options(Options options, const Arguments& arguments) {
  options.axes = integers_of(arguments, "--axis");
  options.origin = integers_of(arguments, "--origin");
  options.mode = kModeChoice.value_in(arguments);
  options.cval = number_of(arguments, "--cval").value_or(options.cval);
  return options;
}

}  // namespace smemkit::cli
