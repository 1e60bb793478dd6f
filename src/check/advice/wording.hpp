// Tells each bank conflict what the search of its array's layouts found.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "check/advice/search.hpp"

namespace smemkit::advice {

// Adds notes and help to the bank conflicts among `findings`. Returns the advice for each of their
// arrays that has some.
std::vector<Advice> advise(std::span<diag::Finding> findings, std::span<const diag::ArrayUse> uses);

// "pad each row from 16 to 18 elements"
std::string instruction(const Layout& layout, uint32_t element_bytes);

}  // namespace smemkit::advice
