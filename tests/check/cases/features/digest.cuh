// For the programs whose output was recorded on a GPU.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "expect.cuh"

inline uint32_t scramble(uint32_t x) {
  for (int round = 0; round < 3; ++round) x = (x ^ x >> 15) * 0x2C1B3C6D + 1;
  return x ^ x >> 15;
}

inline void print_digest(const uint32_t* device, size_t words) {
  uint32_t digest = 0;
  for (const uint32_t word : download(device, words)) digest = scramble(digest + word);
  std::printf(": %08x\n", digest);
}

inline decltype(&cuTensorMapEncodeTiled) map_encoder() {
  decltype(&cuTensorMapEncodeTiled) encode = nullptr;
  EXPECT(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void**)&encode, 12000, 0) ==
         cudaSuccess);
  return encode;
}
