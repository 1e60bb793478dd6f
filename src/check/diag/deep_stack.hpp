// For library routines that recurse once for each character of a name.
#pragma once

#include <cstddef>
#include <functional>

namespace smemkit::diag {

// Runs `work` on a stack with room for that many characters, and passes on what it throws.
void with_stack_for(size_t characters, const std::function<void()>& work);

}  // namespace smemkit::diag
