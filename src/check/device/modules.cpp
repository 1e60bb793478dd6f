#include "check/device/modules.hpp"

#include <fmt/core.h>

#include <cstring>

#include "check/analysis/python_stack.hpp"
#include "check/device/assembler.hpp"
#include "check/device/device.hpp"
#include "check/device/device_link.hpp"
#include "check/device/fatbin.hpp"
#include "check/ptx/lexer.hpp"
#include "check/ptx/names.hpp"

namespace smemkit::device {
namespace {

std::vector<std::string> how_to_get_ptx(const diag::Architecture& architecture) {
  if (!analysis::is_python_process())
    return {fmt::format("rebuild with `-arch={} -lineinfo -cudart shared`", architecture.name)};
  std::string version(architecture.name.substr(architecture.name.find('_') + 1));
  version.insert(version.find_last_of("0123456789"), ".");
  return {fmt::format("if it is an extension's, build that again with `TORCH_CUDA_ARCH_LIST={}+PTX "
                      "NVCC_APPEND_FLAGS=-lineinfo` in the environment",
                      version),
          "if it is the framework's own, compute this step on the CPU for the check"};
}

}  // namespace

Image& Modules::load_library(const void* code) {
  Image& image = add_image(code);
  const auto* const text = static_cast<const char*>(code);
  const Symbol whole{&image, "module"};
  if (strnlen(text, kElfMagic.size()) == kElfMagic.size() && !find_container(code).empty()) {
    module_of(whole);
  } else if (std::string_view(text).starts_with(kElfMagic)) {
    give_up(
        whole, "it is machine code, and the checker runs PTX",
        {"load PTX instead, as `nvcc -ptx` or NVRTC's `--gpu-architecture=compute_90` gives it"});
  } else {
    try {
      load(image, text);
    } catch (const ptx::SyntaxError& error) {
      device_.refuse(std::string("library: ") + error.what());
    }
  }
  image.handle = libraries.add(&image);
  return image;
}

Image& Modules::load_file(const std::string& contents) {
  try {
    container_in(contents);
  } catch (const UnreadableImage& error) {
    give_up({nullptr, "module"}, error.what());
  }
  return load_library(contents.c_str());
}

Kernel& Modules::loaded_kernel(Image& image, std::string_view name) {
  Kernel*& known = image.kernels[std::string(name)];
  if (known == nullptr) known = &add_kernel(image, std::string(name));
  return *known;
}

Kernel& Modules::add_kernel(Image& image, std::string name, const void* host_function) {
  Kernel& added = kernels_.emplace_back(Kernel{{&image, std::move(name)}});
  kernels_by_handle_[&added] = &added;
  if (host_function != nullptr) kernels_by_handle_[host_function] = &added;
  return added;
}

Kernel& Modules::kernel(const void* handle) {
  const auto found = kernels_by_handle_.find(handle);
  ensure(found != kernels_by_handle_.end(), "the function is not a kernel", Error::kUnknownKernel);
  const Handle library = found->second->image->handle;
  if (const analysis::HostSite* const site = libraries.destroyed_at(library))
    throw Failure{Error::kUnknownKernel, Misuse{"the kernel's module has been unloaded",
                                                "unload it after its last use",
                                                {"on a GPU this may crash"},
                                                {{*site, "unloaded here"}}}};
  return *found->second;
}

sim::Allocation& Modules::variable(const void* handle) {
  const auto found = variables_.find(handle);
  if (found == variables_.end())
    throw Failure{Error::kUnknownVariable,
                  Misuse{"the symbol is not a `__device__` or `__constant__` variable",
                         "pass the variable itself, not its address or its name in quotes"}};
  sim::Allocation* const allocation = module_of(found->second).variable(found->second.name);
  fail_unless(allocation != nullptr, Error::kUnknownVariable);
  return *allocation;
}

sim::Module& Modules::module_of(const Symbol& symbol) {
  Image& image = *symbol.image;
  if (image.module) return *image.module;
  const diag::Architecture& architecture = device_.architecture();
  try {
    load(image, ptx_of_image(image.data, architecture));
    image.resources = read_resources(extract_cubin(find_container(image.data), architecture));
    return *image.module;
  } catch (const UnreadableImage& error) {
    give_up(symbol, error.what(), how_to_get_ptx(architecture));
  } catch (const ptx::SyntaxError& error) {
    give_up(symbol, error.what());
  }
}

const sim::Program& Modules::program_of(const Kernel& kernel) {
  try {
    if (const sim::Program* const program = module_of(kernel).program(kernel.name)) return *program;
  } catch (const ptx::SyntaxError& error) {
    give_up(kernel, error.what());
  }
  give_up(kernel, "its module's PTX does not define it");
}

KernelResources Modules::resources_of(const Kernel& kernel) {
  const std::string_view ptx = module_of(kernel).syntax().text;
  ResourceTable& table = kernel.image->resources;
  if (!table.contains(kernel.name))
    table[kernel.name] = read_resources(assemble(ptx, kernel.name, device_.settings))[kernel.name];
  return table[kernel.name];
}

KernelResources Modules::known_resources_of(const Kernel& kernel) {
  module_of(kernel);
  return kernel.image->resources.contains(kernel.name) ? resources_of(kernel) : KernelResources{};
}

void Modules::load(Image& image, std::string ptx) {
  image.sets_register_counts = ptx.find("setmaxnreg") != std::string::npos;
  image.module =
      std::make_unique<sim::Module>(std::move(ptx), device_.memory.global(),
                                    device_.architecture().reserved_shared_bytes_per_block);
}

void Modules::give_up(const Symbol& symbol, std::string_view why, std::vector<std::string> help) {
  device_.report(
      {.cause = diag::Cause::kUnreadableModule,
       .message = fmt::format("cannot load `{}`: {}", ptx::function_name(symbol.name), why),
       .help = std::move(help)});
  device_.fault = Error::kUnreadableCode;
  throw Failure{Error::kUnreadableCode};
}

}  // namespace smemkit::device
