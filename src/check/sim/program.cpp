#include "check/sim/program.hpp"

namespace smemkit::sim {

std::vector<diag::SourceLocation> Program::source_lines(Site site) const {
  const ptx::LocationId where = site == kNoSite ? location : code[site].location;
  std::vector<diag::SourceLocation> found = lines->user_lines(where);
  if (found.empty()) found.push_back(lines->line(where));
  return found;
}

bool Program::reaches(Site from, Site to) const {
  std::vector<bool> seen(code.size());
  std::vector<Site> pending = {from};
  while (!pending.empty()) {
    const Instruction& instruction = code[pending.back()];
    pending.pop_back();
    for (const Site next : {instruction.falls_through() ? instruction.site + 1 : kNoSite,
                            instruction.flow == Flow::kBranch ? instruction.target : kNoSite}) {
      if (next == to) return true;
      if (next == kNoSite || seen[next]) continue;
      seen[next] = true;
      pending.push_back(next);
    }
  }
  return false;
}

}  // namespace smemkit::sim
