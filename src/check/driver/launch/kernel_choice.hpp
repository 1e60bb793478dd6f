// Which kernel a `--launch` means, and what to say if it fits none.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "check/driver/errors.hpp"
#include "check/driver/launch/launch_text.hpp"
#include "check/driver/launch/signatures.hpp"

namespace smemkit::driver {

struct Kernel {
  Signature signature;
  size_t source = 0;  // the index of the input that declares it
  std::string place;  // "kernels.cu:12"
  bool is_library = false;
};

struct KernelChoice {
  std::vector<const Kernel*> overloads;  // all of that name
  std::vector<const Kernel*> fitting;    // at least one, and in one source; the compiler decides

  // What the argument at `index` goes to, in each of the fitting kernels.
  std::vector<const KernelParameter*> parameters(size_t index) const;
};

// Throws CannotCheck.
KernelChoice choose_kernel(const LaunchText& launch, std::span<const Kernel> kernels);

CannotCheck misfit(const LaunchText& launch, const std::string& why,
                   std::span<const Kernel* const> overloads);

// Lists the kernels of a program with no `main`, and shows how to launch the first.
CannotCheck advice_without_main(const std::vector<std::string>& sources,
                                std::span<const Kernel> kernels);

}  // namespace smemkit::driver
