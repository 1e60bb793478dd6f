#include "check/cudart/runtime.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

#include "check/cudart/device_link.hpp"
#include "check/cudart/fatbin.hpp"
#include "check/ptx/lexer.hpp"
#include "check/ptx/names.hpp"

namespace smemkit::cudart {
namespace {

// The driver learns from the findings file that this library took the place of NVIDIA's.
[[gnu::constructor]] void on_load() { runtime(); }
[[gnu::destructor]] void on_exit() {
  if (const std::unique_lock lock(runtime().mutex, std::try_to_lock); lock)
    runtime().flush_output();
}

[[noreturn]] void give_up(Runtime& state, const Symbol& symbol, std::string_view why,
                          std::vector<std::string> help = {}) {
  state.report(
      {.cause = diag::Cause::kUnreadableModule,
       .message = fmt::format("cannot load `{}`: {}", ptx::function_name(symbol.name), why),
       .help = std::move(help)});
  throw Failure{state.sticky_error = cudaErrorNoKernelImageForDevice};
}

}  // namespace

Runtime& runtime() {
  static Runtime* const state = [] {
    try {
      return new Runtime;
    } catch (const std::exception& error) {
      std::fprintf(stderr, "smemkit: %s\n", error.what());
      std::abort();
    }
  }();
  return *state;
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

cudaError_t handle_exception() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.code;
  } catch (const std::bad_alloc&) {
    runtime().report({.cause = diag::Cause::kLimit, .message = "the checker ran out of memory"});
    return cudaErrorMemoryAllocation;
  } catch (const std::exception& error) {
    runtime().report({.message = fmt::format("the checker failed: {}", error.what())});
    return runtime().sticky_error = cudaErrorUnknown;
  }
}

cudaError_t no_effect() noexcept {
  return call([](Runtime&) {});
}

cudaError_t synchronize() noexcept {
  query([](Runtime& state) { state.flush_output(); });
  return no_effect();
}

sim::Module& Runtime::module_of(const Symbol& symbol) {
  Image& image = *symbol.image;
  if (image.module) return *image.module;
  try {
    image.module = std::make_unique<sim::Module>(ptx_of_image(image.data, architecture()), memory,
                                                 architecture().reserved_shared_bytes_per_block);
    return *image.module;
  } catch (const UnreadableImage& error) {
    give_up(*this, symbol, error.what(),
            {fmt::format("rebuild with `-arch={} -lineinfo -cudart shared`", architecture().name)});
  } catch (const ptx::SyntaxError& error) {
    give_up(*this, symbol, error.what());
  }
}

const sim::Program& Runtime::program_of(const Kernel& kernel) {
  try {
    if (const sim::Program* const program = module_of(kernel).program(kernel.name)) return *program;
  } catch (const ptx::SyntaxError& error) {
    give_up(*this, kernel, error.what());
  }
  give_up(*this, kernel, "its module's PTX does not define it");
}

Kernel& Runtime::kernel(const void* handle) {
  const auto found = kernels_by_handle.find(handle);
  require(found != kernels_by_handle.end(), cudaErrorInvalidDeviceFunction);
  return *found->second;
}

Kernel& Runtime::add_kernel(Image& image, std::string name) {
  Kernel& added = kernels.emplace_back(Kernel{{&image, std::move(name)}});
  kernels_by_handle[&added] = &added;
  return added;
}

sim::Allocation& Runtime::variable(const void* handle) {
  const auto found = variables.find(handle);
  require(found != variables.end(), cudaErrorInvalidSymbol);
  sim::Allocation* const allocation = module_of(found->second).variable(found->second.name);
  require(allocation != nullptr, cudaErrorInvalidSymbol);
  return *allocation;
}

void Runtime::flush_output() {
  if (pending_output.empty()) return;
  std::fwrite(pending_output.data(), 1, pending_output.size(), stdout);
  std::fflush(stdout);
  pending_output.clear();
}

void Runtime::report(const diag::Incomplete& incomplete) {
  if (reported.insert(incomplete.message).second) writer.write(incomplete);
}

void Runtime::refuse(std::string_view what) {
  report({.cause = diag::Cause::kUnsupportedApi,
          .message = fmt::format("unsupported {}", what),
          .notes = {"it returned cudaErrorNotSupported, and no later launch was run"}});
  has_refused = true;
  throw Failure{cudaErrorNotSupported};
}

}  // namespace smemkit::cudart
