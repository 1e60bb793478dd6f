// The C++ that carries out one `--launch`, with what launcher.cuh provides.
#pragma once

#include <filesystem>
#include <string>

#include "check/driver/launch/kernel_choice.hpp"
#include "check/driver/launch/launch_text.hpp"

namespace smemkit::driver {

struct LaunchSource {
  std::string code;
  std::string element_types;  // all that it names, so that their headers can be found
};

// Defines the function `function`. The compiler takes the code for the file `label`, in which line
// 1 is the launch and line n + 1 is its nth argument. The data of .npy files goes beside `label`.
// Throws CannotCheck.
LaunchSource write_launch(const LaunchText& launch, const KernelChoice& choice,
                          const std::string& function, const std::filesystem::path& label);

}  // namespace smemkit::driver
