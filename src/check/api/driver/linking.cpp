// The driver's linker. It joins PTX, and hands that out where a GPU's would give machine code.
#include <string>
#include <vector>

#include "check/api/driver/frame.hpp"
#include "check/api/runtime/libraries.hpp"
#include "check/device/device_link.hpp"
#include "check/device/fatbin.hpp"
#include "check/ptx/lexer.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

struct Link {
  std::vector<std::string> units;
  std::string result;
};

device::Handles<Link>& links() {
  static auto* const all = new device::Handles<Link>;
  return *all;
}

Link& link_of(CUlinkState state) {
  return object_of(links(), state, "linker", cudaErrorInvalidResourceHandle);
}

// Machine code, such as the device runtime's, is left out. A kernel that calls into it then makes
// the check incomplete, and names the function.
void add_input(Device& gpu, CUlinkState state, CUjitInputType type, const std::string& input) {
  Link& link = link_of(state);
  if (type == CU_JIT_INPUT_LIBRARY || input.starts_with(device::kElfMagic)) return;
  if (type == CU_JIT_INPUT_NVVM) gpu.refuse("linker input of NVVM IR");
  try {
    const auto container = device::container_in(input);
    link.units.emplace_back(container.empty() ? input.substr(0, input.find('\0'))
                                              : device::extract_ptx(container, gpu.architecture()));
  } catch (const device::UnreadableImage& error) {
    gpu.refuse(std::string("linker input: ") + error.what());
  }
}

}  // namespace

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* state) {
  return serve(Needs::kContext, [&](Device&) {
    empty_logs(reinterpret_cast<cudaJitOption*>(options), values, count);
    give(state, links().add({}));
  });
}

CUresult cuLinkAddData(CUlinkState state, CUjitInputType type, void* data, size_t bytes,
                       const char*, unsigned, CUjit_option*, void**) {
  return serve(Needs::kInit, [&](Device& gpu) {
    require(data != nullptr);
    const auto* const text = static_cast<const char*>(data);
    add_input(gpu, state, type,
              type == CU_JIT_INPUT_PTX && bytes == 0 ? text : std::string(text, bytes));
  });
}

CUresult cuLinkAddFile(CUlinkState state, CUjitInputType type, const char* path, unsigned,
                       CUjit_option*, void**) {
  return serve(Needs::kInit, [&](Device& gpu) { add_input(gpu, state, type, read_code(path)); });
}

CUresult cuLinkComplete(CUlinkState state, void** code, size_t* bytes) {
  return serve(Needs::kInit, [&](Device& gpu) {
    Link& link = link_of(state);
    if (link.units.empty()) gpu.refuse("link of machine code alone, with no PTX");
    try {
      link.result = device::link_ptx(link.units);
    } catch (const ptx::SyntaxError& error) {
      gpu.refuse(std::string("linker input: ") + error.what());
    }
    out(code) = link.result.data();
    give_if_wanted(bytes, link.result.size() + 1);
  });
}

CUresult cuLinkDestroy(CUlinkState state) {
  return serve(Needs::kInit, [&](Device&) {
    link_of(state);
    links().destroy(address_of(state), HostSite::here());
  });
}
