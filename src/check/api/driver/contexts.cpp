// Contexts, and each thread's stack of them.
#include "check/api/driver/frame.hpp"

using namespace smemkit;
using namespace smemkit::api;

namespace {

device::Context& context_of(Device& gpu, CUcontext context) {
  return object_of(gpu.contexts.all, context, "context", cudaErrorDeviceUninitialized);
}

// Null stands for the current one. Programs ask these questions to learn whether there is any.
device::Context& asked_context(Device& gpu, CUcontext context = nullptr) {
  if (context == nullptr) give(&context, gpu.contexts.current());
  fail_unless(context != nullptr, cudaErrorDeviceUninitialized);
  fail_unless(gpu.contexts.is_active(address_of(context)), cudaErrorContextIsDestroyed);
  return context_of(gpu, context);
}

void require_context_flags(unsigned flags) {
  require((flags & ~CU_CTX_FLAGS_MASK) == 0, kBadFlags);
}

template <class Body>
CUresult with_primary(CUdevice device, Body body) {
  return serve(Needs::kInit, [&](Device& gpu) {
    require_only_device(device);
    body(gpu, gpu.contexts.primary());
  });
}

}  // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return with_primary(device, [&](Device& gpu, device::Context& primary) {
    give(context, gpu.contexts.primary_handle);
    ++primary.users;
    primary.is_active = true;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return with_primary(device, [&](Device& gpu, device::Context& primary) {
    require(primary.users != 0, "the context has been released as often as it was retained",
            cudaErrorDeviceUninitialized);
    if (--primary.users == 0) gpu.end_context(gpu.contexts.primary_handle, HostSite::here());
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return with_primary(device, [&](Device& gpu, device::Context&) {
    gpu.end_context(gpu.contexts.primary_handle, HostSite::here());
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return with_primary(device, [&](Device&, const device::Context& primary) {
    out(flags) = primary.flags;
    out(is_active) = primary.is_active;
  });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return with_primary(device, [&](Device&, device::Context& primary) {
    require_context_flags(flags);
    primary.flags = flags;
  });
}

CUresult cuCtxCreate(CUcontext* context, CUctxCreateParams* parameters, unsigned flags,
                     CUdevice device) {
  return serve(Needs::kInit, [&](Device& gpu) {
    require_only_device(device);
    require_context_flags(flags);
    if (parameters != nullptr &&
        (parameters->execAffinityParams != nullptr || parameters->cigParams != nullptr))
      gpu.refuse("context with a part of the device");
    give(context, gpu.contexts.all.add({.flags = flags, .is_active = true}));
    device::Contexts::stack().push_back(address_of(*context));
  });
}

CUresult cuCtxDestroy(CUcontext context) {
  return serve(Needs::kInit, [&](Device& gpu) {
    require(context != nullptr, "the context is null");
    context_of(gpu, context);
    require(address_of(context) != gpu.contexts.primary_handle,
            "the primary context is released, not destroyed", cudaErrorDeviceUninitialized);
    gpu.end_context(address_of(context), HostSite::here());
    gpu.contexts.all.destroy(address_of(context), HostSite::here());
    if (gpu.contexts.current() == address_of(context)) device::Contexts::stack().pop_back();
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return serve(Needs::kInit, [&](Device& gpu) { give(context, gpu.contexts.current()); });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return serve(Needs::kInit, [&](Device& gpu) {
    if (context != nullptr) context_of(gpu, context);
    std::vector<device::Handle>& stack = device::Contexts::stack();
    if (!stack.empty()) stack.pop_back();
    if (context != nullptr) stack.push_back(address_of(context));
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return serve(Needs::kInit, [&](Device& gpu) {
    require(context != nullptr, "the context is null");
    context_of(gpu, context);
    device::Contexts::stack().push_back(address_of(context));
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return serve(Needs::kInit, [&](Device& gpu) {
    if (context != nullptr) give(context, gpu.contexts.current());
    fail_unless(gpu.contexts.current() != 0, cudaErrorDeviceUninitialized);
    device::Contexts::stack().pop_back();
  });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return serve(Needs::kInit, [&](Device& gpu) {
    asked_context(gpu, context);
    out(device) = 0;
  });
}
CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return serve(Needs::kInit, [&](Device& gpu) {
    asked_context(gpu, context);
    out(id) = context != nullptr ? address_of(context) : gpu.contexts.current();
  });
}

CUresult cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  constexpr unsigned kLastChange = 3020;
  return serve(Needs::kInit, [&](Device& gpu) {
    asked_context(gpu, context);
    out(version) = kLastChange;
  });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return serve(Needs::kInit, [&](Device& gpu) { out(flags) = asked_context(gpu).flags; });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return serve(Needs::kContext, [&](Device& gpu) {
    require_context_flags(flags);
    asked_context(gpu).flags = flags;
  });
}

CUresult cuCtxSynchronize() { return relay<Needs::kContext>(cudaDeviceSynchronize); }

CUresult cuCtxSynchronize_v2(CUcontext context) {
  if (context == nullptr) return cuCtxSynchronize();
  return drive(Needs::kInit, [&](Device& gpu) {
    context_of(gpu, context);
    device::Contexts::stack().push_back(address_of(context));
    const cudaError_t code = cudaDeviceSynchronize();
    device::Contexts::stack().pop_back();
    return code;
  });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return relay<Needs::kContext>(cudaDeviceSetLimit, static_cast<cudaLimit>(limit), value);
}
CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return relay<Needs::kContext>(cudaDeviceGetLimit, value, static_cast<cudaLimit>(limit));
}
CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return relay<Needs::kContext>(cudaDeviceGetStreamPriorityRange, least, greatest);
}
CUresult cuCtxGetCacheConfig(CUfunc_cache* config) {
  return serve(Needs::kContext, [&](Device&) { out(config) = CU_FUNC_CACHE_PREFER_NONE; });
}
CUresult cuCtxSetCacheConfig(CUfunc_cache) { return relay<Needs::kContext>(no_effect); }
CUresult cuCtxSetSharedMemConfig(CUsharedconfig) { return relay<Needs::kContext>(no_effect); }
CUresult cuCtxResetPersistingL2Cache() { return relay<Needs::kContext>(no_effect); }
