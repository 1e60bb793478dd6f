#include "check/driver/launch/launch_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "check/driver/launch/npy_argument.hpp"

namespace smemkit::driver {
namespace {

using Kind = LaunchArgument::Kind;

class LaunchWriter {
 public:
  LaunchWriter(const LaunchText& launch, const KernelChoice& choice, std::string label)
      : launch_(launch), choice_(choice), label_(std::move(label)) {}

  LaunchSource write(const std::string& function) && {
    std::vector<std::string> values;
    for (size_t index = 0; index < launch_.arguments.size(); ++index) {
      const bool is_array = launch_.arguments[index].is_array();
      setup_ += at_line(index + 2);
      values.push_back(at_line(index + 2) + (is_array ? add_array(index) : add_value(index)));
    }
    const Signature& kernel = choice_.fitting[0]->signature;
    std::string code = at_line(1) + fmt::format("void {}() {{", function);
    if (!kernel.scope.empty()) code += fmt::format(" using namespace ::{};", kernel.scope);
    code += fmt::format(
        " constexpr ::dim3 smemkit_grid{{{}}}, smemkit_block{{{}}};"
        " constexpr ::std::size_t smemkit_bytes{{{}}};",
        launch_.grid, launch_.block, launch_.shared_bytes);
    code += setup_ + at_line(1);
    code += fmt::format(
        "[[maybe_unused]] const auto smemkit_bound = ::smemkit_launcher::integer_bound({});",
        fmt::join(arrays_, ", "));
    code += filling_ + at_line(1);
    code += fmt::format(
        "const auto smemkit_start = [&] {{ ::{}{}<<<smemkit_grid, smemkit_block, "
        "smemkit_bytes>>>({}",
        kernel.qualified_name(), launch_.template_arguments, fmt::join(values, ","));
    // The host's part in a finding is shown at the kernel's own line.
    code += at_line(1) + fmt::format("); }};\n#line {} \"{}\"\n", kernel.line, kernel.file);
    code += "smemkit_start(); ::smemkit_launcher::finish_launch();";
    for (const std::string& array : arrays_) code += fmt::format(" {}.hand_to_host();", array);
    return {code + " }\n", std::move(element_types_)};
  }

 private:
  std::string at_line(size_t line) const {
    return fmt::format("\n#line {} \"{}\"\n", line, label_);
  }

  template <class Predicate>
  bool any_parameter(size_t index, Predicate predicate) const {
    return std::ranges::any_of(choice_.parameters(index),
                               [&](const KernelParameter* each) { return predicate(*each); });
  }

  bool is_settled_by_array(const std::string& template_parameter) const {
    for (size_t index = 0; index < launch_.arguments.size(); ++index) {
      if (launch_.arguments[index].is_array() && any_parameter(index, [&](const auto& each) {
            return !each.is_pack && each.template_parameters.contains(template_parameter);
          }))
        return template_parameter != "auto";
    }
    return false;
  }

  // In braces, a number that its parameter cannot hold is an error, but no type is deduced from it.
  std::string add_value(size_t index) {
    const LaunchArgument& argument = launch_.arguments[index];
    for (const std::string& part : argument.parts)
      setup_ += fmt::format("{{ [[maybe_unused]] constexpr auto smemkit_constant = ({}); }}", part);
    const bool deduces = any_parameter(index, [&](const KernelParameter& parameter) {
      return !std::ranges::all_of(parameter.template_parameters, [&](const std::string& each) {
        return is_settled_by_array(each);
      });
    });
    return deduces || argument.text.starts_with('{') ? argument.text : "{" + argument.text + "}";
  }

  std::string name_of(size_t index) const {
    const std::string& name = choice_.parameters(index)[0]->name;
    const bool is_unsure = any_parameter(
        index, [&](const KernelParameter& each) { return each.name != name || each.is_pack; });
    return name.empty() || is_unsure ? fmt::format("arg{}", index) : name;
  }

  std::string add_array(size_t index) {
    LaunchArgument argument = launch_.arguments[index];
    const std::string array = arrays_.emplace_back(fmt::format("smemkit_array_{}", index));
    if (argument.kind == Kind::kFile) {
      const std::string raw = fmt::format("{}-{}.data", label_, index);
      const NpyArgument file = unpack_npy(argument.text, raw);
      argument = {Kind::kFile, file.type, {std::to_string(file.length)}};
      filling_ += fmt::format("{}{}.load(\"{}\");", at_line(index + 2), array, raw);
    } else if (argument.kind == Kind::kSeededArray) {
      filling_ += fmt::format("{}{}.fill({}, smemkit_bound);", at_line(index + 2), array, index);
    }
    element_types_ += " " + argument.text;
    setup_ += fmt::format(
        "const ::smemkit_launcher::Array<{1}> {0}(\"{2}\", ::smemkit_launcher::length<{1}, "
        "({3})>());",
        array, argument.text, name_of(index), fmt::join(argument.parts, "), ("));

    if (argument.parts.size() > 1 &&
        any_parameter(index, std::mem_fn(&KernelParameter::points_to_rows)))
      return fmt::format("reinterpret_cast<{1}(*)[{2}]>({0}.data)", array, argument.text,
                         fmt::join(argument.parts.begin() + 1, argument.parts.end(), "]["));
    // The array itself converts to any pointer that can read a file's numbers.
    const bool converts =
        argument.kind == Kind::kFile &&
        !any_parameter(index, [](const auto& each) { return !each.template_parameters.empty(); });
    return converts ? array : array + ".data";
  }

  const LaunchText& launch_;
  const KernelChoice& choice_;
  std::string label_;
  std::vector<std::string> arrays_;
  std::string setup_;
  std::string filling_;
  std::string element_types_;
};

}  // namespace

LaunchSource write_launch(const LaunchText& launch, const KernelChoice& choice,
                          const std::string& function, const std::filesystem::path& label) {
  return LaunchWriter(launch, choice, label).write(function);
}

}  // namespace smemkit::driver
