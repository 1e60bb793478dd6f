#include "check/ptx/given_names.hpp"

#include <mutex>

#include "check/ptx/names.hpp"

namespace smemkit::ptx {
namespace {

struct NameTable {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<const GivenNames>, std::less<>> by_key;
};

// Never destroyed: programs call CUDA from their own destructors.
NameTable& name_table() {
  static auto* const table = new NameTable;
  return *table;
}

std::string unqualified_name(std::string_view symbol) {
  std::string name = function_name(symbol);
  name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

}  // namespace

void give_names(const std::string& key, GivenNames names) {
  NameTable& table = name_table();
  const std::lock_guard lock(table.mutex);
  table.by_key[key] = std::make_shared<const GivenNames>(std::move(names));
}

std::shared_ptr<const GivenNames> find_given_names(const Function& kernel) {
  NameTable& table = name_table();
  const std::lock_guard lock(table.mutex);
  if (table.by_key.empty() || !kernel.is_kernel) return nullptr;
  if (const auto exact = table.by_key.find(kernel.name); exact != table.by_key.end())
    return exact->second;
  const auto found = table.by_key.find(unqualified_name(kernel.name));
  return found != table.by_key.end() && found->second->parameters.size() == kernel.parameters.size()
             ? found->second
             : nullptr;
}

std::string kernel_name(const Function& kernel) {
  const auto& given = kernel.given_names;
  return given && !given->kernel.empty() ? given->kernel : function_name(kernel.name);
}

std::string shared_variable_name(const Function& kernel, std::string_view symbol) {
  std::string name = variable_name(symbol);
  if (!kernel.given_names) return name;
  const auto found = kernel.given_names->variables.find(name);
  return found == kernel.given_names->variables.end() ? name : found->second;
}

std::string parameter_name(const Function& kernel, size_t index) {
  const auto& given = kernel.given_names;
  return given && index < given->parameters.size() && !given->parameters[index].empty()
             ? given->parameters[index]
             : "arg" + std::to_string(index);
}

}  // namespace smemkit::ptx
