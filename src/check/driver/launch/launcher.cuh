// What the program that `smemkit check --launch` generates is made of. It comes before the user's
// source, out of reach of their macros, and it is C++17.
#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <utility>

namespace smemkit_launcher {

inline void require(bool holds, const char* what, const char* array) {
  if (holds) return;
  std::fprintf(stderr, "smemkit: cannot %s `%s`\n", what, array);
  std::exit(EXIT_FAILURE);
}

// Converts to any type, as the next of a seeded row of values.
struct Seeded {
  std::uint64_t* state;
  std::uint64_t integer_bound;

  template <class Value>
  operator Value() const;

  std::uint64_t next() const {  // SplitMix64
    std::uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }
  float next_real() const { return static_cast<float>(next() >> 40) * 0x1p-23F - 1; }
};

template <class Value, class Indices, class = void>
struct TakesFields : std::false_type {};
template <class Value, std::size_t... kIndices>
struct TakesFields<Value, std::index_sequence<kIndices...>,
                   std::void_t<decltype(Value{((void)kIndices, Seeded{})...})>> : std::true_type {};

// Fields past the 64th are zero.
template <class Value, std::size_t... kIndices>
Value seeded_fields(Seeded source, std::index_sequence<kIndices...>) {
  using OneMore = std::make_index_sequence<sizeof...(kIndices) + 1>;
  if constexpr (sizeof...(kIndices) < 64 && TakesFields<Value, OneMore>::value) {
    return seeded_fields<Value>(source, OneMore{});
  } else {
    return Value{((void)kIndices, source)...};
  }
}

template <class Value>
Seeded::operator Value() const {
  if constexpr (std::is_same_v<Value, bool>) {
    return next() % 2 != 0;
  } else if constexpr (std::is_integral_v<Value>) {
    return static_cast<Value>(next() % integer_bound);
  } else if constexpr (std::is_aggregate_v<Value>) {
    return seeded_fields<Value>(*this, std::index_sequence<>{});
  } else if constexpr (std::is_constructible_v<Value, float, float>) {  // a pair of halves
    const float first = next_real();
    return Value(first, next_real());
  } else if constexpr (std::is_constructible_v<Value, float>) {
    return Value(next_real());
  } else {
    return Value{};
  }
}

// Whether a file's numbers of type `Stored` can be read as `Wanted`, which may be a vector of them.
template <class Stored, class Wanted, class = void>
struct CanRead
    : std::bool_constant<std::is_same_v<Stored, Wanted> ||
                         (std::is_integral_v<Stored> && !std::is_floating_point_v<Wanted> &&
                          sizeof(Stored) == sizeof(Wanted)) ||
                         (std::is_class_v<Stored> && std::is_class_v<Wanted> &&
                          std::is_constructible_v<Stored, Wanted> &&
                          sizeof(Stored) == sizeof(Wanted))> {};
template <class Stored>
struct CanRead<Stored, void> : std::true_type {};
template <class Stored, class Wanted, std::size_t kLength>
struct CanRead<Stored, Wanted[kLength]> : CanRead<Stored, Wanted> {};
template <class Stored, class Wanted>
struct CanRead<Stored, Wanted, std::void_t<decltype(Wanted::x)>>
    : std::disjunction<std::is_same<Stored, Wanted>, CanRead<Stored, decltype(Wanted::x)>> {};

template <class Element>
struct Array {
  static_assert(!std::is_pointer_v<Element>, "--launch cannot fill an array of pointers");

  Element* data = nullptr;
  std::size_t bytes;
  const char* name;

  Array(const char* parameter, std::size_t length)
      : bytes(length * sizeof(Element)), name(parameter) {
    require(cudaMalloc(&data, bytes) == cudaSuccess, "allocate", name);
    using Namer = void(const void*, const char*);
    reinterpret_cast<Namer*>(dlsym(RTLD_DEFAULT, "smemkit_check_name_memory"))(data, name);
  }

  template <class Wanted,
            class = std::enable_if_t<CanRead<Element, std::remove_cv_t<Wanted>>::value>>
  operator Wanted*() const {
    return reinterpret_cast<Wanted*>(data);
  }

  // Calls `use` with room for a copy on the host.
  template <class Use>
  void on_host(Use use) const {
    void* const copy = std::calloc(bytes + 1, 1);
    require(copy != nullptr, "allocate a copy of", name);
    use(static_cast<char*>(copy));
    std::free(copy);
  }

  void fill(std::uint64_t seed, std::uint64_t integer_bound) const {
    const Seeded source{&seed, bytes == sizeof(Element) ? 1 : integer_bound};
    on_host([&](char* copy) {
      for (std::size_t offset = 0; offset < bytes; offset += sizeof(Element)) {
        const Element value = source.operator Element();
        std::copy_n(reinterpret_cast<const char*>(&value), sizeof value, copy + offset);
      }
      cudaMemcpy(data, copy, bytes, cudaMemcpyHostToDevice);
    });
  }

  void load(const char* path) const {
    on_host([&](char* copy) {
      std::FILE* const file = std::fopen(path, "rb");
      require(file != nullptr && std::fread(copy, 1, bytes, file) == bytes, "read", name);
      std::fclose(file);
      cudaMemcpy(data, copy, bytes, cudaMemcpyHostToDevice);
    });
  }

  void hand_to_host() const {
    on_host([&](char* copy) { cudaMemcpy(copy, data, bytes, cudaMemcpyDeviceToHost); });
    cudaFree(data);
  }
};

template <class Element, long long... kExtents>
constexpr std::size_t length() {
  static_assert(((kExtents >= 0) && ...), "an array's length cannot be negative");
  static_assert((static_cast<double>(sizeof(Element)) * ... * kExtents) <= 0x1p34,
                "the array is larger than the device's 16 GiB");
  return (std::size_t{1} * ... * kExtents);
}

// Integers stay below it, so that they can index any array of the launch but a lone value.
template <class... Elements>
std::uint64_t integer_bound(const Array<Elements>&... arrays) {
  constexpr std::size_t kMost = 100;
  return std::min(
      {kMost, (arrays.bytes > sizeof(Elements) ? arrays.bytes / sizeof(Elements) : kMost)...});
}

// The checker has reported why a launch failed.
inline void finish_launch() {
  if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
    std::exit(EXIT_FAILURE);
}

extern "C" cudaError_t __real___cudaLaunchKernel(cudaKernel_t, dim3, dim3, void**, std::size_t,
                                                 cudaStream_t);

// The linker sends `<<<...>>>` here. Only now, with its overload chosen, can a kernel ask for more
// shared memory. If the device has too little, the launch is refused, and the report says why.
extern "C" __attribute__((weak)) cudaError_t __wrap___cudaLaunchKernel(cudaKernel_t kernel,
                                                                       dim3 grid, dim3 block,
                                                                       void** arguments,
                                                                       std::size_t shared_bytes,
                                                                       cudaStream_t stream) {
  cudaFuncSetAttribute(static_cast<const void*>(kernel),
                       cudaFuncAttributeMaxDynamicSharedMemorySize,
                       static_cast<int>(std::min<std::size_t>(shared_bytes, INT32_MAX)));
  return __real___cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

}  // namespace smemkit_launcher
