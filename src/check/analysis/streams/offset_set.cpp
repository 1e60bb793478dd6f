#include "check/analysis/streams/offset_set.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <span>

namespace smemkit::analysis::streams {
namespace {

constexpr uint64_t kFullWord = ~uint64_t{0};

}  // namespace

OffsetSet::OffsetSet(Range range) {
  if (range.begin >= range.end) return;
  const uint64_t first = range.begin / kWordBits, last = (range.end - 1) / kWordBits;
  const uint64_t head = kFullWord << range.begin % kWordBits;
  const uint64_t tail = kFullWord >> (kWordBits - 1 - (range.end - 1) % kWordBits);
  append_words(first, 1, first == last ? head & tail : head);
  if (first == last) return;
  append_words(first + 1, last - first - 1, kFullWord);
  append_words(last, 1, tail);
}

bool OffsetSet::contains(uint64_t offset) const {
  const uint64_t word = offset / kWordBits;
  const auto run = std::ranges::upper_bound(runs_, word, {}, &Run::end);
  return run != runs_.end() && run->first <= word && (run->bits >> offset % kWordBits & 1) != 0;
}

uint64_t OffsetSet::count() const {
  uint64_t total = 0;
  for (const Run& run : runs_) total += (run.end - run.first) * std::popcount(run.bits);
  return total;
}

std::vector<Range> OffsetSet::ranges(size_t most) const {
  std::vector<Range> found;
  const auto add = [&](uint64_t begin, uint64_t size) {
    if (found.empty() || found.back().end != begin) {
      if (found.size() == most) return false;
      found.push_back({begin, begin});
    }
    found.back().end += size;
    return true;
  };
  for (const Run& run : runs_) {
    if (run.bits == kFullWord) {
      if (!add(run.first * kWordBits, (run.end - run.first) * kWordBits)) return found;
      continue;
    }
    for (uint64_t word = run.first; word < run.end; ++word) {
      for (uint64_t bits = run.bits; bits != 0; bits &= bits + (bits & -bits)) {
        const int skipped = std::countr_zero(bits);
        if (!add(word * kWordBits + skipped, std::countr_one(bits >> skipped))) return found;
      }
    }
  }
  return found;
}

OffsetSet OffsetSet::blocks(uint64_t block_size, uint64_t shift) const {
  OffsetSet result;
  uint64_t covered = 0;
  for (const Run& run : runs_) {
    const uint64_t lowest = run.first * kWordBits + std::countr_zero(run.bits) + shift;
    const uint64_t highest = run.end * kWordBits - 1 - std::countl_zero(run.bits) + shift;
    const Range range{std::max(covered, lowest / block_size), highest / block_size + 1};
    result |= OffsetSet(range);
    covered = range.end;
  }
  return result;
}

void OffsetSet::append_words(uint64_t first, uint64_t count, uint64_t bits) {
  if (count == 0 || bits == 0) return;
  if (!empty() && runs_.back().end == first && runs_.back().bits == bits) {
    runs_.back().end += count;
  } else {
    runs_.push_back({first, first + count, bits});
  }
}

OffsetSet::Window OffsetSet::window_for(const OffsetSet& other) const {
  const auto begin = std::ranges::lower_bound(runs_, other.runs_.front().first, {}, &Run::end);
  const auto end = std::ranges::upper_bound(runs_, other.runs_.back().end, {}, &Run::first);
  return {static_cast<size_t>(begin - runs_.begin()), static_cast<size_t>(end - runs_.begin())};
}

template <class Combine>
OffsetSet OffsetSet::combined(Window window, const OffsetSet& other, Combine combine) const {
  std::span<const Run> mine = std::span(runs_).first(window.end).subspan(window.begin);
  std::span<const Run> theirs = other.runs_;
  OffsetSet result;
  for (uint64_t word = 0; !mine.empty() || !theirs.empty();) {
    uint64_t next = UINT64_MAX;  // where either side's bits change
    const auto bits_here = [&](std::span<const Run> side) -> uint64_t {
      if (side.empty()) return 0;
      const bool has_begun = side.front().first <= word;
      next = std::min(next, has_begun ? side.front().end : side.front().first);
      return has_begun ? side.front().bits : 0;
    };
    const uint64_t bits = combine(bits_here(mine), bits_here(theirs));
    result.append_words(word, next - word, bits);
    word = next;
    if (!mine.empty() && mine.front().end == word) mine = mine.subspan(1);
    if (!theirs.empty() && theirs.front().end == word) theirs = theirs.subspan(1);
  }
  return result;
}

void OffsetSet::replace(Window window, const OffsetSet& part) {
  const size_t kept = std::min(window.end - window.begin, part.runs());
  const auto after = std::copy_n(part.runs_.begin(), kept, runs_.begin() + window.begin);
  runs_.insert(runs_.erase(after, runs_.begin() + window.end), part.runs_.begin() + kept,
               part.runs_.end());
}

OffsetSet& OffsetSet::operator|=(const OffsetSet& other) {
  if (other.empty()) return *this;
  const Window window = window_for(other);
  replace(window, combined(window, other, std::bit_or()));
  return *this;
}

OffsetSet& OffsetSet::operator-=(const OffsetSet& other) {
  if (empty() || other.empty()) return *this;
  const OffsetSet common = *this & other;
  if (common.empty()) return *this;
  const Window window = window_for(common);
  replace(window, combined(window, common, std::bit_xor()));
  return *this;
}

OffsetSet OffsetSet::operator&(const OffsetSet& other) const {
  if (runs() < other.runs()) return other & *this;
  if (other.empty()) return {};
  const Window window = window_for(other);
  return window.begin == window.end ? OffsetSet() : combined(window, other, std::bit_and());
}

}  // namespace smemkit::analysis::streams
