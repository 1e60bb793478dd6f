#pragma once

namespace smemkit::cpu {

#ifdef __x86_64__

template <auto kKernel>
struct Avx2Build;

template <class... Args, void (*kKernel)(Args...)>
struct Avx2Build<kKernel> {
  [[gnu::target("avx2"), gnu::flatten]] static void run(Args... args) { kKernel(args...); }
};

/// `kKernel`, compiled for the widest vectors that this processor has. No build fuses or reorders
/// floating-point operations, so all give the same bits.
template <auto kKernel>
auto vectorised() {
  return __builtin_cpu_supports("avx2") ? &Avx2Build<kKernel>::run : kKernel;
}

#else

template <auto kKernel>
auto vectorised() {
  return kKernel;
}

#endif

}  // namespace smemkit::cpu
