#include "check/analysis/cub_collectives.hpp"

#include <string_view>

#include "check/sim/warp.hpp"

namespace smemkit::analysis {

bool CubCollectives::are_running(const sim::Culprits& who) {
  if (program_.location == ptx::kNoLocation)
    return program_.name.starts_with("cub::") || program_.name.starts_with("thrust::");
  for (const sim::Frame* frame = &who.warp.frame(); frame->caller != nullptr; frame = frame->caller)
    if (contain(frame->call)) return true;
  return contain(who.site);
}

bool CubCollectives::contain(sim::Site site) {
  if (!places_) places_ = find_places();
  const auto [answer, is_new] = answers_.try_emplace(site);
  if (is_new)
    answer->second = places_->contains(program_.lines->line(program_.code[site].location));
  return answer->second;
}

// Some of an operator's instructions lose the calls that they were inlined through, so one of a
// place speaks for all.
std::set<diag::SourceLocation> CubCollectives::find_places() const {
  std::set<ptx::LocationId> locations;
  for (const sim::Instruction& instruction : program_.code) locations.insert(instruction.location);
  std::set<diag::SourceLocation> places;
  for (const ptx::LocationId location : locations)
    for (const std::string_view folder : {"/cub/block/", "/cub/warp/", "/cub/thread/"})
      if (program_.lines->passes_through_system_header(location, folder))
        places.insert(program_.lines->line(location));
  return places;
}

}  // namespace smemkit::analysis
