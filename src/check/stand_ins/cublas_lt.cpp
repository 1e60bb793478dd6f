// Programs often make a cuBLASLt handle that they never use.
#include "check/stand_ins/cublas.hpp"

using namespace smemkit::cublas;

// NOLINTBEGIN(readability-identifier-naming): the names are cuBLAS's
SMEMKIT_EXPORT Status cublasLtCreate(Handle** handle) { return create(handle); }
SMEMKIT_EXPORT Status cublasLtDestroy(Handle* handle) { return destroy(handle); }
// NOLINTEND(readability-identifier-naming)
