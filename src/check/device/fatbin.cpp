#include "check/device/fatbin.hpp"

#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>

namespace smemkit::device {
namespace {

using Bytes = std::span<const std::byte>;

// The layouts that nvcc 13 writes.
constexpr uint32_t kWrapperMagic = 0x4662'43B1;
constexpr uint32_t kContainerMagic = 0xBA55'ED50;
constexpr uint16_t kPtxKind = 1;
constexpr uint64_t kLz4Flag = 0x2000, kZstdFlag = 0x8000, kSpecificFlag = 0x10'0000;

// zstd's limit, a block of 128 KiB in four bytes. LZ4's is lower.
constexpr uint64_t kMostCompression = 32'768;
constexpr const char* kUndecodable = "its PTX cannot be decompressed";

struct Wrapper {
  uint32_t magic, version;
  const void* container;
};

struct ContainerHeader {
  uint32_t magic;
  uint16_t version, header_bytes;
  uint64_t entry_bytes;
};

struct EntryHeader {
  uint16_t kind, version;
  uint32_t header_bytes;
  uint64_t payload_bytes;
  uint32_t compressed_bytes, unused_a[2], sm, unused_b[2];
  uint64_t flags, unused_c, plain_bytes;
};
static_assert(sizeof(EntryHeader) == 64);

struct Entry {
  EntryHeader header;
  Bytes payload;
};

Bytes take(Bytes& bytes, uint64_t count) {
  if (count > bytes.size())
    throw UnreadableImage("its embedded code is damaged or of an unknown layout");
  const Bytes front = bytes.first(count);
  bytes = bytes.subspan(count);
  return front;
}

template <class T>
T read(Bytes bytes) {
  T value;
  std::memcpy(&value, take(bytes, sizeof value).data(), sizeof value);
  return value;
}

// The text ends at its first zero byte.
std::string decompress(const Entry& entry) {
  Bytes payload = entry.payload;
  const auto* const source = reinterpret_cast<const char*>(payload.data());
  const uint64_t flags = entry.header.flags;
  const bool is_packed = (flags & (kLz4Flag | kZstdFlag)) != 0;
  const uint64_t plain_bytes = is_packed ? entry.header.plain_bytes : payload.size();
  if (std::max<uint64_t>(plain_bytes, payload.size()) > kMaxPtxBytes)
    throw UnreadableImage("its PTX is larger than 1 GiB");
  if (!is_packed) return {source, strnlen(source, payload.size())};

  const size_t size = take(payload, entry.header.compressed_bytes).size();
  if (plain_bytes > size * kMostCompression) throw UnreadableImage(kUndecodable);
  // Left unwritten, so that a false size costs nothing.
  const auto text = std::make_unique_for_overwrite<char[]>(plain_bytes);
  const size_t produced = (flags & kZstdFlag) != 0
                              ? ZSTD_decompress(text.get(), plain_bytes, source, size)
                              : LZ4_decompress_safe(source, text.get(), size, plain_bytes);
  if (produced > plain_bytes) throw UnreadableImage(kUndecodable);
  return {text.get(), strnlen(text.get(), produced)};
}

}  // namespace

Bytes find_container(const void* image) {
  const auto magic_of = [](const void* at) {
    return read<uint32_t>({static_cast<const std::byte*>(at), 4});
  };
  if (image != nullptr && magic_of(image) == kWrapperMagic)
    image = static_cast<const Wrapper*>(image)->container;
  if (image == nullptr || magic_of(image) != kContainerMagic) return {};
  const auto* const begin = static_cast<const std::byte*>(image);
  const auto header = read<ContainerHeader>({begin, sizeof(ContainerHeader)});
  return {begin, header.header_bytes + header.entry_bytes};
}

std::string extract_ptx(Bytes container, const diag::Architecture& architecture) {
  const auto header = read<ContainerHeader>(container);
  if (header.magic != kContainerMagic || header.version != 1)
    throw UnreadableImage(
        fmt::format("its embedded code is in a container of unknown version {}", header.version));
  take(container, header.header_bytes);
  const auto device = static_cast<uint32_t>(10 * architecture.major + architecture.minor);
  // Code for one architecture only, such as sm_90a, is preferred only if that was asked for.
  const auto rank = [&](const EntryHeader& entry) {
    return 2 * entry.sm +
           (((entry.flags & kSpecificFlag) != 0) == architecture.name.ends_with('a'));
  };
  std::optional<Entry> best;
  uint32_t too_new = 0;
  while (!container.empty()) {
    Entry entry{read<EntryHeader>(container), {}};
    take(container, std::max<uint64_t>(entry.header.header_bytes, sizeof(EntryHeader)));
    entry.payload = take(container, entry.header.payload_bytes);
    if (entry.header.kind != kPtxKind) continue;
    if (entry.header.sm > device) {
      too_new = entry.header.sm;
    } else if (!best || rank(entry.header) > rank(best->header)) {
      best = entry;
    }
  }
  if (!best)
    throw UnreadableImage(too_new == 0 ? "it was built without embedded PTX"
                                       : fmt::format("its PTX is for sm_{}, which {} cannot run",
                                                     too_new, architecture.name));
  return decompress(*best);
}

}  // namespace smemkit::device
