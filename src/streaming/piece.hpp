#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "streaming/box.hpp"

namespace smemkit::streaming {

/// A box of a host array, and the type in which it is staged.
struct Part {
  View array;
  Box box;
  DType dtype;

  [[nodiscard]] ArraySpec staged() const { return {dtype, shape_of(box)}; }
};

/// The work on one tile. Pieces are computed in order, and delivered in order.
struct Piece {
  std::vector<Part> inputs;
  /// Fills `result` from row-major copies of the inputs, which it may overwrite.
  std::function<void(std::span<const View> inputs, const View& result, Stream stream)> compute;
  ArraySpec result;
  /// The part of the result that goes to `out_box` of `out`.
  Box kept;
  View out;
  Box out_box;
  /// If set, takes the kept part in place of a plain copy.
  std::function<void(const View& kept, const View& destination)> deliver;
  /// What the op's scratch, and whatever passes from piece to piece, may take.
  std::size_t spare_bytes = 0;
};

/// An op as a space of indices, which can be cut into tiles of any size.
struct Plan {
  std::vector<int64_t> extents;
  /// Of all tiles of one size, the one in the middle of the space must need the most memory.
  std::function<Piece(const Box& tile)> piece;
  /// The axes along which pieces pass something on. Tiles run through these first.
  std::vector<int> chained_axes;
  /// The least size of a tile; empty for 1 along each axis.
  std::vector<int64_t> smallest;
};

inline std::size_t bytes_of(const ArraySpec& spec) {
  return volume_of(whole(spec.shape)) * size_of(spec.dtype);
}

/// The room that an array takes in a staging buffer, which keeps the next one aligned.
inline std::size_t room_for(const ArraySpec& spec) {
  const std::size_t bytes = bytes_of(spec);
  const std::size_t alignment = bytes < 4096 ? 16 : 256;
  return (bytes + alignment - 1) / alignment * alignment;
}

/// The size of the staging buffer that holds a piece's inputs and its result.
inline std::size_t room_for(const Piece& piece) {
  std::size_t bytes = room_for(piece.result);
  for (const Part& part : piece.inputs) bytes += room_for(part.staged());
  return bytes;
}

}  // namespace smemkit::streaming
