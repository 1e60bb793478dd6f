#include "check/driver/launch/kernel_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "check/report/terminal_text.hpp"

namespace smemkit::driver {
namespace {

using Kernels = std::vector<const Kernel*>;

template <class Predicate>
Kernels those_with(const Kernels& kernels, Predicate predicate) {
  Kernels chosen;
  for (const Kernel* kernel : kernels)
    if (predicate(*kernel)) chosen.push_back(kernel);
  return chosen;
}

// All of them if none has it.
template <class Predicate>
Kernels preferring(const Kernels& kernels, Predicate predicate) {
  const Kernels chosen = those_with(kernels, predicate);
  return chosen.empty() ? kernels : chosen;
}

Kernels all_of(std::span<const Kernel> kernels) {
  Kernels all;
  for (const Kernel& kernel : kernels) all.push_back(&kernel);
  return all;
}

Kernels users_own(std::span<const Kernel> kernels) {
  return those_with(all_of(kernels), [](const Kernel& kernel) { return !kernel.is_library; });
}

std::string listed(std::span<const Kernel* const> kernels) {
  constexpr size_t kMaxListed = 40;
  std::string text;
  for (const Kernel* kernel : kernels.first(std::min(kernels.size(), kMaxListed)))
    text += fmt::format("\n  {}: {}", report::printable(kernel->place),
                        report::printable(kernel->signature.text));
  if (kernels.size() > kMaxListed)
    text += fmt::format("\n  and {} more", kernels.size() - kMaxListed);
  return text;
}

const KernelParameter* parameter_for(const Signature& signature, size_t index) {
  const std::vector<KernelParameter>& all = signature.parameters;
  if (index < all.size()) return &all[index];
  return !all.empty() && all.back().is_pack ? &all.back() : nullptr;
}

bool is_number_type(const KernelParameter& parameter) {
  static const std::set<std::string_view> kTypes = {
      "bool", "int", "unsigned", "unsigned int", "long", "size_t", "int64_t", "float", "double"};
  return !parameter.is_pointer && kTypes.contains(parameter.type);
}

// Empty if only the compiler can tell.
std::string why_unfit(const LaunchText& launch, const Signature& signature) {
  const size_t given = launch.arguments.size(), most = signature.parameters.size();
  const size_t least = std::ranges::count_if(
      signature.parameters, [](const auto& each) { return !each.has_default && !each.is_pack; });
  if (given < least || (given > 0 && parameter_for(signature, given - 1) == nullptr))
    return fmt::format("it has {}, and the kernel takes {}{}", report::counted(given, "argument"),
                       least == most ? "" : (given < least ? "at least " : "at most "),
                       given < least ? least : most);
  if (!launch.template_arguments.empty() && !signature.is_template)
    return "the kernel is not a template";
  for (size_t index = 0; index < given; ++index) {
    const LaunchArgument& argument = launch.arguments[index];
    const KernelParameter& parameter = *parameter_for(signature, index);
    const std::string name = parameter.name.empty() ? "its parameter" : "`" + parameter.name + "`";
    if (argument.is_array() && is_number_type(parameter))
      return fmt::format("argument {} is an array, but {} is a number", index + 1, name);
    if (!argument.is_array() && parameter.is_pointer && argument.text != "0" &&
        argument.text != "nullptr" && argument.text != "NULL")
      return fmt::format("argument {} is `{}`, but {} takes an array, such as `{}[1024]`",
                         index + 1, argument.text, name, parameter.type);
  }
  return {};
}

// Puts first the overload whose arrays are spelt as the launch's are, since it is the likeliest.
size_t agreements(const LaunchText& launch, const Signature& signature) {
  size_t count = 0;
  for (size_t index = 0; index < launch.arguments.size(); ++index)
    if (launch.arguments[index].text == parameter_for(signature, index)->type) ++count;
  return count;
}

std::string example_launch(const Signature& signature) {
  std::string arguments;
  for (const KernelParameter& parameter : signature.parameters) {
    const bool is_open = !parameter.template_parameters.empty() || parameter.type == "void";
    const bool is_real = parameter.type == "float" || parameter.type == "double";
    std::string value = parameter.type == "bool" ? "true" : (is_real ? "0.5" : "256");
    if (parameter.is_pointer) value = (is_open ? "float" : parameter.type) + "[256]";
    arguments += (arguments.empty() ? "" : ", ") + value;
  }
  return fmt::format("{}{}<<<1, 256>>>({})", signature.qualified_name(),
                     signature.is_template ? "<...>" : "", arguments);
}

}  // namespace

std::vector<const KernelParameter*> KernelChoice::parameters(size_t index) const {
  std::vector<const KernelParameter*> found;
  found.reserve(fitting.size());
  for (const Kernel* kernel : fitting) found.push_back(parameter_for(kernel->signature, index));
  return found;
}

CannotCheck misfit(const LaunchText& launch, const std::string& why,
                   std::span<const Kernel* const> overloads) {
  return CannotCheck(fmt::format("--launch '{}' does not fit: {}{}",
                                 report::printable(launch.whole), report::printable(why),
                                 listed(overloads)));
}

KernelChoice choose_kernel(const LaunchText& launch, std::span<const Kernel> kernels) {
  // A name may leave out its outer namespaces.
  Kernels named = those_with(all_of(kernels), [&](const Kernel& kernel) {
    return ("::" + kernel.signature.qualified_name()).ends_with("::" + launch.name);
  });
  named = preferring(named, [&](const Kernel& kernel) {
    return kernel.signature.qualified_name() == launch.name;
  });
  named = preferring(named, [](const Kernel& kernel) { return !kernel.is_library; });
  named = preferring(named, [](const Kernel& kernel) { return kernel.signature.is_defined; });
  if (named.empty()) {
    const Kernels own = users_own(kernels);
    throw misfit(launch,
                 fmt::format("there is no kernel `{}`{}", launch.name,
                             own.empty() ? ", nor any other" : "; the kernels are"),
                 own);
  }
  if (!named[0]->signature.is_defined)
    throw misfit(launch, "that kernel is only declared; list the file that defines it", named);
  Kernels fitting = those_with(
      named, [&](const Kernel& kernel) { return why_unfit(launch, kernel.signature).empty(); });
  if (fitting.empty()) {
    throw misfit(launch,
                 named.size() == 1 ? why_unfit(launch, named[0]->signature)
                                   : "no kernel of that name takes those arguments",
                 named);
  }
  std::ranges::stable_sort(fitting, std::greater{}, [&](const Kernel* kernel) {
    return agreements(launch, kernel->signature);
  });
  const Kernel& first = *fitting[0];
  for (const Kernel* other : fitting) {
    if (other->signature.scope != first.signature.scope)
      throw misfit(launch, "several namespaces have a kernel of that name", fitting);
    if (other->source != first.source && other->signature.text == first.signature.text)
      throw misfit(launch, "several files have that kernel; check one at a time", fitting);
  }
  const size_t best = agreements(launch, first.signature);
  return {named, those_with(fitting, [&](const Kernel& kernel) {
            return kernel.source == first.source && agreements(launch, kernel.signature) == best;
          })};
}

CannotCheck advice_without_main(const std::vector<std::string>& sources,
                                std::span<const Kernel> kernels) {
  const std::string message = fmt::format("no `main` function in {}{}", sources[0],
                                          sources.size() > 1 ? " or the other files" : "");
  const Kernels own = users_own(kernels);
  if (own.empty())
    return CannotCheck(message + ", and no kernel", "list the file that has the `main` too");
  return CannotCheck(
      message + "; the kernels are" + listed(own),
      fmt::format(
          "say how to launch one, as in --launch '{}', with `out` before each array that it "
          "only writes; or list the file that has the `main` too",
          report::printable(example_launch(own[0]->signature))));
}

}  // namespace smemkit::driver
