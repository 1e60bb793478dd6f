#pragma once

// The options that the filters share.

#include <vector>

#include "cli/values.hpp"
#include "smemkit/mode.hpp"

namespace smemkit::cli {

inline constexpr Choice kModeChoice{"--mode", Mode::kReflect};

inline const Parameter kOriginParameter{
    "--origin", "Shift the window towards lower indices (default: 0)", "N[,M]"};
inline const Parameter kResultTypeParameter{
    "--result-dtype", "The result's type; an integer is truncated (default: a float)", "TYPE"};

inline std::vector<Parameter> with_window_parameters(std::vector<Parameter> parameters,
                                                     std::string_view default_axes) {
  parameters.insert(
      parameters.end(),
      {{"--axis", fmt::format("The axes that the window runs along (default: {})", default_axes),
        "A[,B]"},
       kModeChoice.parameter("How the array continues past its edges; may be one per axis"),
       {"--cval", "The value past the edges with --mode constant (default: 0)", "X[,Y]"}});
  return parameters;
}

template <class Options>
Options with_window_options(Options options, const Arguments& arguments) {
  options.axes = integers_of(arguments, "--axis");
  if constexpr (requires { options.origin; }) options.origin = integers_of(arguments, "--origin");
  options.modes = kModeChoice.values_in(arguments);
  options.cvals = numbers_of(arguments, "--cval");
  return options;
}

}  // namespace smemkit::cli
