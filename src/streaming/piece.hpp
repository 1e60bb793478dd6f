#pragma once

#include <cstddef>
#include <functional>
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

/// A piece's arrays on the device that computes.
struct Workspace {
  /// Row-major copies of the piece's parts.
  ops::Views inputs;
  View result;
  /// Holds what the piece before left in it.
  std::byte* states;
  Stream stream;
};

/// The work on one tile. Pieces are computed in order, and delivered in order.
struct Piece {
  std::vector<Part> inputs;
  std::function<void(const Workspace&)> compute;
  ArraySpec result;
  /// The part of the result that goes to `out_box` of `out`, unless the piece gives only states.
  Box kept;
  View out;
  Box out_box;
  bool gives_result = true;
  /// The size of `Workspace::states`.
  std::size_t state_bytes = 0;
  /// What the op's scratch may take.
  std::size_t scratch_bytes = 0;
};

/// A box of a plan's space. Tiles that differ only along the plan's chained axes form a chain, and
/// come in a row.
struct Tile {
  Box box;
  int64_t link = 0;  ///< Its place in its chain.
  int64_t links = 1;
};

/// An op as a space of indices, which can be cut into tiles of any size.
struct Plan {
  std::vector<int64_t> extents;
  /// No piece may need more memory than that of a whole tile at the corner of the space.
  std::function<Piece(const Tile&)> piece;
  /// The axes along which pieces pass states on, from the one that changes fastest.
  std::vector<int> chained_axes;
  /// Chains run from the far end of those axes.
  bool is_reversed = false;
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
