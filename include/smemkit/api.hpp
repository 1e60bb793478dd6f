#pragma once

/// Marks what the shared library exports.
#define SMEMKIT_API __attribute__((visibility("default")))

/// Marks a function that both host and device code may call.
#ifdef __CUDACC__
#define SMEMKIT_HOST_DEVICE __host__ __device__
#else
#define SMEMKIT_HOST_DEVICE
#endif
