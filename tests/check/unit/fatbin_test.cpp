#include "check/device/fatbin.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <vector>

namespace smemkit::device {
namespace {

struct Entry {
  uint16_t kind;
  uint32_t sm;
  uint64_t flags;
  std::string payload;
  uint64_t plain_bytes = 8;
};

constexpr uint16_t kPtx = 1, kMachineCode = 2;

std::vector<std::byte> container(const std::vector<Entry>& entries) {
  std::vector<std::byte> bytes(16);
  const auto put = [&](size_t at, auto value) { std::memcpy(&bytes[at], &value, sizeof value); };
  for (const Entry& entry : entries) {
    const size_t at = bytes.size();
    bytes.resize(at + 64 + entry.payload.size());
    put(at, entry.kind);
    put(at + 4, uint32_t{64});
    put(at + 8, uint64_t{entry.payload.size()});
    put(at + 16, static_cast<uint32_t>(entry.payload.size()));
    put(at + 28, entry.sm);
    put(at + 40, entry.flags);
    put(at + 56, entry.plain_bytes);
    std::memcpy(&bytes[at + 64], entry.payload.data(), entry.payload.size());
  }
  put(0, uint64_t{0x0010'0001'BA55'ED50});
  put(8, uint64_t{bytes.size() - 16});
  return bytes;
}

std::string extract(std::span<const std::byte> bytes, std::string_view architecture = "sm_90") {
  return extract_ptx(bytes, *diag::find_architecture(architecture));
}

TEST(Fatbin, GivesTheNewestPtxThatTheDeviceCanRun) {
  const auto bytes = container({{kMachineCode, 90, 0, "code"},
                                {kPtx, 90, 0x10'0000, "90a"},
                                {kPtx, 90, 0, "90"},
                                {kPtx, 80, 0, "80"},
                                {kPtx, 100, 0, "100"}});
  EXPECT_EQ(find_container(bytes.data()).size(), bytes.size());
  EXPECT_EQ(extract(bytes), "90");
  EXPECT_EQ(extract(bytes, "sm_90a"), "90a");
  EXPECT_EQ(extract(bytes, "sm_86"), "80");
  EXPECT_THROW(extract(bytes, "sm_75"), UnreadableImage);
}

TEST(Fatbin, KeepsCodeForOneArchitectureOrFamilyToIt) {
  const auto bytes = container({{kPtx, 80, 0, "80"},
                                {kPtx, 90, 0x10'0000, "90a"},
                                {kPtx, 100, 0x20'0000, "100f"},
                                {kPtx, 100, 0x10'0000, "100a"}});
  EXPECT_EQ(extract(bytes, "sm_100a"), "100a");
  EXPECT_EQ(extract(bytes, "sm_100f"), "100f");
  EXPECT_EQ(extract(bytes, "sm_103a"), "100f");
  EXPECT_EQ(extract(bytes, "sm_120"), "80");
}

TEST(Fatbin, Decompresses) {
  EXPECT_EQ(extract(container({{kPtx, 90, 0x2000, "\x30ptx"}})), "ptx");
  EXPECT_EQ(extract(container(
                {{kPtx, 90, 0x8000, std::string("\x28\xB5\x2F\xFD\x20\x03\x19\0\0ptx", 12)}})),
            "ptx");
}

TEST(Fatbin, RefusesASizeThatThePayloadCannotHold) {
  for (const uint64_t plain_bytes : {uint64_t{kMaxPtxBytes}, ~uint64_t{0}})
    EXPECT_THROW(extract(container({{kPtx, 90, 0x2000, "\x30ptx", plain_bytes}})), UnreadableImage);
}

TEST(Fatbin, RefusesWhatIsDamaged) {
  EXPECT_THROW(extract(container({{kPtx, 90, 0x8000, "not zstd"}})), UnreadableImage);
  const auto bytes = container({{kPtx, 90, 0, "text"}});
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(extract(std::span(bytes).first(size)), UnreadableImage);
}

}  // namespace
}  // namespace smemkit::device
