// Any file is either refused with an invalid_argument, or gives an array that the file could hold.
#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>
#include <string>

#include "fuzzer.hpp"
#include "io/npy_reader.hpp"

using smemkit::DType;

namespace {

void load(const std::string& path, std::optional<DType> dtype, size_t file_bytes) {
  try {
    const smemkit::io::LoadedArray array = smemkit::io::read_npy(path, dtype);
    const auto elements = static_cast<size_t>(array.view.size());
    expect(elements <= file_bytes, "every element comes from the file");
    if (elements == 0) return;
    const auto* const bytes = static_cast<const volatile uint8_t*>(array.view.data());
    const uint8_t last = bytes[elements * size_of(array.view.dtype()) - 1];
    expect(array.view.dtype() != DType::kBool || last <= 1, "a bool is 0 or 1");
  } catch (const std::invalid_argument& error) {
    expect(std::string_view(error.what()).starts_with(path), "a refusal names the file");
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const int file = memfd_create("input", 0);
  expect(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == static_cast<ssize_t>(size),
         "the input can be stored");
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  load(path, std::nullopt, size);
  constexpr DType kTargets[] = {DType::kBool,     DType::kInt8,    DType::kUInt64,
                                DType::kBFloat16, DType::kFloat16, DType::kComplex64};
  load(path, kTargets[size % std::size(kTargets)], size);
  return 0;
}
