// The calls that lead to an access, in the shapes that the formats need.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "check/diag/finding.hpp"

namespace smemkit::report {

// Innermost first, with `where` after its callees.
std::vector<diag::SourceLocation> whole_chain(const diag::LabelledLocation& location);

// Which lines of the whole chain to show, outermost first: its ends, and those around `where`.
std::vector<size_t> shown_calls(const diag::LabelledLocation& location);

// "gemm.cu:31 -> tile.cuh:80 -> (9 more) -> copy.hpp:12"; empty if there are no calls.
std::string chain_text(const diag::LabelledLocation& location);

// Each location, followed by the lines of its chain outside CUDA's own headers, without repeats.
std::vector<diag::LabelledLocation> flattened(std::span<const diag::LabelledLocation> locations);
// The same, and then the lines of the findings that are grouped with it.
std::vector<diag::LabelledLocation> flattened(const diag::Finding& finding);

// The lines that only the grouped findings name, in order.
std::vector<diag::LabelledLocation> lines_of_group(const diag::Finding& finding);

// For the line at `index` of the whole chain.
std::string call_label(const diag::LabelledLocation& location, size_t index);

std::string file_name(const diag::SourceLocation& where);

}  // namespace smemkit::report
