// The program's device code: its images, and the kernels and variables in them.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "check/analysis/launch_limits.hpp"
#include "check/device/cubin.hpp"
#include "check/device/handles.hpp"
#include "check/sim/module.hpp"

namespace smemkit::device {

struct Device;
struct Kernel;

// The device code of one translation unit or library. It is read on first use.
struct Image {
  const void* data = nullptr;
  std::unique_ptr<sim::Module> module;
  ResourceTable resources;
  bool sets_register_counts = false;  // it has a `setmaxnreg`
  // These two are only for one that the program has loaded itself.
  Handle handle = 0;
  std::map<std::string, Kernel*> kernels;
};

struct Symbol {
  Image* image;
  std::string name;
};

struct Kernel : Symbol {
  std::optional<uint64_t> raised_shared_limit;
  int shared_carveout = -1;
  std::optional<diag::Dim3> cluster;
  uint32_t max_cluster_blocks = analysis::kPortableClusterBlocks;
};

class Modules {
 public:
  explicit Modules(Device& device) : device_(device) {}

  Image& add_image(const void* data) { return images_.emplace_back(Image{.data = data}); }
  // Reads a fatbin or PTX text at once, since the caller may then free it.
  Image& load_library(const void* code);
  Image& load_file(const std::string& contents);
  // The same one each time.
  Kernel& loaded_kernel(Image& image, std::string_view name);

  // A kernel's handles are its own address and its host function's, if it has one.
  Kernel& add_kernel(Image& image, std::string name, const void* host_function = nullptr);
  Kernel& kernel(const void* handle);

  // A variable's handle is its stand-in on the host.
  void add_variable(const void* handle, Symbol symbol) { variables_[handle] = std::move(symbol); }
  sim::Allocation& variable(const void* handle);

  // These fail, with a report, if the code cannot be read.
  sim::Module& module_of(const Symbol& symbol);
  const sim::Program& program_of(const Kernel& kernel);

  // From the image's machine code, or else from ptxas, which takes a while the first time.
  KernelResources resources_of(const Kernel& kernel);
  // The same, if that is known without running ptxas.
  KernelResources known_resources_of(const Kernel& kernel);

  Handles<Image*> libraries;

 private:
  void load(Image& image, std::string ptx);
  [[noreturn]] void give_up(const Symbol& symbol, std::string_view why,
                            std::vector<std::string> help = {});

  Device& device_;
  std::deque<Image> images_;
  std::deque<Kernel> kernels_;
  std::map<const void*, Kernel*> kernels_by_handle_;
  std::map<const void*, Symbol> variables_;
};

}  // namespace smemkit::device
