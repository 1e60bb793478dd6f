// Compiles a function a second time for wider vectors, and picks the version that this CPU can run.
#pragma once

namespace smemkit::sim {

#if defined(__x86_64__)

inline bool cpu_has_wide_vectors() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi2");
}

template <auto Function>
struct Widened;

// Everything that Function calls is inlined, so it must mark its slow paths noinline.
template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct Widened<Function> {
  [[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] static Result call(Arguments... all) {
    return Function(all...);
  }
};

template <auto Function>
auto vectorized() {
  return cpu_has_wide_vectors() ? &Widened<Function>::call : Function;
}

#else

template <auto Function>
auto vectorized() {
  return Function;
}

#endif

}  // namespace smemkit::sim
