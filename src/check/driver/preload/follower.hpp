// What the driver and the follower library, which it preloads in every process, agree on.
#pragma once

namespace smemkit::driver {

// The start of every variable that the driver sets, those of diag::Settings included.
inline constexpr char kVariablePrefix[] = "SMEMKIT_CHECK_";
// The driver's part of LD_PRELOAD.
inline constexpr char kPreloadVariable[] = "SMEMKIT_CHECK_PRELOAD";
// Its part of PYTHONPATH.
inline constexpr char kPythonPathVariable[] = "SMEMKIT_CHECK_PYTHONPATH";
// The libraries that the driver preloads in the place of NVIDIA's.
inline constexpr const char* kStandIns[] = {"libcudart.so.13", "libcuda.so.1", "libcublas.so.13",
                                            "libcublasLt.so.13"};
// AddressSanitizer must be told to put up with preloaded libraries.
inline constexpr char kSanitizerOptions[] = "verify_asan_link_order=0";

}  // namespace smemkit::driver
