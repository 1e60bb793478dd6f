// Any container is either refused with an UnreadableImage, or gives text within the limit.
#include "check/device/fatbin.hpp"
#include "fuzzer.hpp"

namespace device = smemkit::device;

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const char* architecture : {"sm_75", "sm_90a"}) {
    const std::string cubin = device::extract_cubin(
        std::as_bytes(std::span(data, size)), *smemkit::diag::find_architecture(architecture));
    expect(cubin.size() <= device::kMaxPtxBytes, "machine code is within the limit");
    try {
      const std::string text = device::extract_ptx(std::as_bytes(std::span(data, size)),
                                                   *smemkit::diag::find_architecture(architecture));
      expect(text.size() <= device::kMaxPtxBytes && text.find('\0') == std::string::npos,
             "the result is text");
    } catch (const device::UnreadableImage& error) {
      expect(*error.what() != '\0', "a refusal gives a reason");
    }
  }
  return 0;
}
