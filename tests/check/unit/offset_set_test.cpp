#include "check/analysis/streams/offset_set.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace smemkit::analysis::streams {
namespace {

constexpr uint64_t kOffsets = 2048;
using PlainSet = std::bitset<kOffsets>;

struct BothSets {
  OffsetSet set;
  PlainSet plain;
};

// Rows of one length at one pitch.
BothSets random_rows(std::mt19937& random) {
  const uint64_t length = 1 + random() % (random() % 2 == 0 ? 4 : 300);
  const uint64_t pitch = length + random() % 70;
  BothSets rows;
  for (uint64_t at = random() % kOffsets, left = random() % 40;
       left != 0 && at + length <= kOffsets; at += pitch, --left) {
    rows.set |= OffsetSet({at, at + length});
    for (uint64_t i = at; i < at + length; ++i) rows.plain.set(i);
  }
  return rows;
}

PlainSet members_of(const OffsetSet& set) {
  PlainSet members;
  for (const Range range : set.ranges())
    for (uint64_t i = range.begin; i < range.end; ++i) members.set(i);
  return members;
}

TEST(OffsetSet, AgreesWithAPlainBitSet) {
  std::mt19937 random(1);
  BothSets all;
  for (int round = 0; round < 2000; ++round) {
    const BothSets rows = random_rows(random);
    ASSERT_EQ(members_of(all.set & rows.set), all.plain & rows.plain);
    if (random() % 2 == 0) {
      all.set |= rows.set;
      all.plain |= rows.plain;
    } else {
      all.set -= rows.set;
      all.plain &= ~rows.plain;
    }
    ASSERT_EQ(members_of(all.set), all.plain);
    ASSERT_EQ(all.set.count(), all.plain.count());
    const uint64_t probe = random() % kOffsets;
    ASSERT_EQ(all.set.contains(probe), all.plain[probe]);

    PlainSet blocks;
    for (uint64_t i = 0; i < kOffsets; ++i)
      if (rows.plain[i]) blocks.set((i + 32) / 128);
    ASSERT_EQ(members_of(rows.set.blocks(128, 32)), blocks);
  }
}

TEST(OffsetSet, KeepsOneFieldOfManyStructsInOneRun) {
  OffsetSet fields;
  for (uint64_t at = 0; at < 1 << 16; at += 16) fields |= OffsetSet({at + 4, at + 8});
  EXPECT_EQ(fields.runs(), 1);
}

}  // namespace
}  // namespace smemkit::analysis::streams
