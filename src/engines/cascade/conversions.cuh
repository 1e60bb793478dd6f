#pragma once

#include <cstring>

#include "engines/cascade/program.hpp"
#include "engines/neighbourhood/any_type.cuh"
#include "engines/neighbourhood/values.cuh"

// Elements move as bits, for which a transfer is compiled once per size.
namespace smemkit::cascade {

template <class To, class From>
__device__ __forceinline__ To with_same_bits(From from) {
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

/// Calls `visit` with an unsigned integer as large as the transfer's elements.
template <class Cell, class Visit>
__device__ __forceinline__ void visit_bits(const Transfer& transfer, Visit visit) {
  if (transfer.element_bytes == 4) return visit(uint32_t{});
  if constexpr (sizeof(Cell) == 8) {
    if (std::is_integral_v<Cell> || transfer.element_bytes == 8) return visit(uint64_t{});
  }
  if constexpr (!std::is_same_v<Cell, uint64_t>) {
    transfer.element_bytes == 2 ? visit(uint16_t{}) : visit(uint8_t{});
  }
}

/// Calls `visit` with the type of the transfer's elements, if a `Cell` of numbers may serve it.
template <class Cell, class Bits, class Visit>
__device__ __forceinline__ void visit_number_type(const Transfer& transfer, Visit visit) {
  visit_real<__half, __nv_bfloat16>(transfer.dtype, [&]<class T>(std::type_identity<T> type) {
    if constexpr (sizeof(T) == sizeof(Bits) &&
                  (sizeof(Cell) == 8 || std::is_same_v<Working<T>, Cell>))
      visit(type);
  });
}

/// Calls `use` with the function from an element's bits to a cell.
template <class Cell, class Bits, class Use>
__device__ __forceinline__ void with_decoder(const Transfer& transfer, Use use) {
  if constexpr (std::is_integral_v<Cell>) {
    if (sizeof(Bits) > 1 && transfer.keys.are_of_floats()) {
      use([&](Bits bits) { return transfer.keys.of_float<Cell>(bits); });
    } else {
      use([&](Bits bits) { return transfer.keys.of_integer<Cell>(bits); });
    }
  } else {
    visit_number_type<Cell, Bits>(transfer, [&]<class T>(std::type_identity<T>) {
      use([](Bits bits) { return widened<Cell>(with_same_bits<T>(bits)); });
    });
  }
}

template <class Cell, class Bits, class Use>
__device__ __forceinline__ void with_encoder_to(const Transfer& transfer, Use use) {
  if constexpr (std::is_integral_v<Cell>) {
    if (sizeof(Bits) > 1 && transfer.keys.are_of_floats()) {
      use([&](Cell key) { return static_cast<Bits>(transfer.keys.bits(key)); });
    } else {
      use([&](Cell key) { return static_cast<Bits>(transfer.keys.integer_bits(key)); });
    }
  } else if (transfer.converts) {
    if constexpr (sizeof(Bits) < 4 || sizeof(Cell) == 8)
      use([](Cell number) { return narrowed<Bits>(number); });
  } else {
    visit_number_type<Cell, Bits>(transfer, [&]<class T>(std::type_identity<T>) {
      if constexpr (!std::is_integral_v<T>)
        use([](Cell number) { return with_same_bits<Bits>(narrowed<T>(number)); });
    });
  }
}

/// Calls `use` with the function from a cell to an element's bits.
template <class Cell, class Use>
__device__ __forceinline__ void with_encoder(const Transfer& transfer, Use use) {
  visit_bits<Cell>(transfer, [&]<class Bits>(Bits) { with_encoder_to<Cell, Bits>(transfer, use); });
}

}  // namespace smemkit::cascade
