// Names that PTX has lost, and that the checked program supplies for its kernels.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "check/ptx/module.hpp"

namespace smemkit::ptx {

struct GivenNames {
  std::string kernel;                            // empty keeps the symbol's own
  std::vector<std::string> parameters;           // in order; an empty one has no name
  std::map<std::string, std::string> variables;  // shared ones, by the compiler's name for them
};

// For the modules that are read from now on. `key` is the kernel's symbol, or its name without
// namespaces and template arguments. Thread-safe.
void give_names(const std::string& key, GivenNames names);

// What was last given for the kernel, or null. A key that is not the symbol may be an overload's,
// so it must come with the right number of parameters.
std::shared_ptr<const GivenNames> find_given_names(const Function& kernel);

std::string kernel_name(const Function& kernel);
std::string shared_variable_name(const Function& kernel, std::string_view symbol);
// "arg1" if it was given none.
std::string parameter_name(const Function& kernel, size_t index);

}  // namespace smemkit::ptx
