#include "check/api/per_thread.hpp"

#include "check/api/driver/frame.hpp"

#include "driver_per_thread_functions.inc"
