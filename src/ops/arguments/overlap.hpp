#pragma once

#include "smemkit/view.hpp"

// Both tests are exact for views made by slicing, transposing and broadcasting. On strides so
// tangled that a short search cannot tell, they answer true.
namespace smemkit {

/// Whether some byte belongs to both views. Interleaved views, such as the even and the odd
/// elements of one array, share none.
bool share_memory(const View& a, const View& b);

/// Whether two elements of the view have one address.
bool overlaps_itself(const View& view);

}  // namespace smemkit
