// The way in for names that PTX has lost. python/smemkit/check/names.py has the other side.
#include <sstream>
#include <string>

#include "check/api/exports.hpp"
#include "check/ptx/given_names.hpp"

// As ptx::give_names. Each word of a list ends with a newline, and those of `variables` alternate
// between the compiler's name and the user's.
SMEMKIT_EXPORT void smemkit_check_name_kernel(const char* key, const char* kernel,
                                              const char* parameters, const char* variables) {
  smemkit::ptx::GivenNames names{.kernel = kernel};
  std::istringstream parameter_lines(parameters), variable_lines(variables);
  for (std::string name; std::getline(parameter_lines, name);) names.parameters.push_back(name);
  for (std::string compiled; std::getline(variable_lines, compiled);)
    std::getline(variable_lines, names.variables[compiled]);
  smemkit::ptx::give_names(key, std::move(names));
}
