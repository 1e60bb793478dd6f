#include "check/diag/system_headers.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "check/driver/scratch_folder.hpp"

namespace smemkit::diag {
namespace {

namespace fs = std::filesystem;

TEST(SystemHeaders, AreKnownByTheirPathWhereTheToolkitIsGone) {
  for (const char* path :
       {"/usr/local/cuda/include/cuda_runtime.h", "/usr/local/cuda-13.9/include/cuda_runtime.h",
        "/usr/local/cuda-13/include/cooperative_groups/reduce.h",
        "/usr/local/cuda-13.9/bin/../targets/x86_64-linux/include/mma.h",
        "/opt/cuda/include/cuda_fp16.hpp", "/apps/CUDA/13.0.1/include/mma.h",
        "/opt/nvidia/hpc_sdk/Linux_x86_64/25.9/cuda/13.0/include/mma.h"})
    EXPECT_TRUE(is_system_header(path)) << path;
  for (const char* path : {"/src/app/cuda/include/kernels.cuh", "/src/cuda-13-port/include/tile.h",
                           "/src/cuda-13.0/main.cu", "/src/cuda/1/main.cu", "main.cu", ""})
    EXPECT_FALSE(is_system_header(path)) << path;
}

TEST(SystemHeaders, AreKnownInAnyFolderAndBehindLinks) {
  const driver::ScratchFolder scratch;
  const fs::path toolkit = scratch.path() / "anywhere" / "include";
  const fs::path shared = scratch.path() / "local" / "include";
  fs::create_directories(toolkit / "cooperative_groups");
  fs::create_directories(shared);
  for (const fs::path& file : {toolkit / "cuda_runtime_api.h",
                               toolkit / "cooperative_groups" / "reduce.h", shared / "mine.cuh"})
    std::ofstream(file) << '\n';
  fs::create_symlink(toolkit / "cuda_runtime_api.h", shared / "cuda_runtime_api.h");

  EXPECT_TRUE(is_system_header((toolkit / "cooperative_groups" / "reduce.h").native()));
  EXPECT_TRUE(is_system_header((shared / "cuda_runtime_api.h").native()));
  EXPECT_FALSE(is_system_header((shared / "mine.cuh").native()));
}

}  // namespace
}  // namespace smemkit::diag
