#include "check/device/fatbin.hpp"

#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

namespace smemkit::device {
namespace {

using Bytes = std::span<const std::byte>;

// The layouts that nvcc 13 writes.
constexpr uint32_t kWrapperMagic = 0x4662'43B1;
constexpr uint32_t kContainerMagic = 0xBA55'ED50;
constexpr uint16_t kPtxKind = 1, kCubinKind = 2;
constexpr uint64_t kLz4Flag = 0x2000, kZstdFlag = 0x8000;
constexpr uint64_t kSpecificFlag = 0x10'0000, kFamilyFlag = 0x20'0000;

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

std::string decompress(const Entry& entry) {
  Bytes payload = entry.payload;
  const auto* const source = reinterpret_cast<const char*>(payload.data());
  const uint64_t flags = entry.header.flags;
  const bool is_packed = (flags & (kLz4Flag | kZstdFlag)) != 0;
  const uint64_t plain_bytes = is_packed ? entry.header.plain_bytes : payload.size();
  if (std::max<uint64_t>(plain_bytes, payload.size()) > kMaxPtxBytes)
    throw UnreadableImage("its PTX is larger than 1 GiB");
  if (!is_packed) return {source, payload.size()};

  const size_t size = take(payload, entry.header.compressed_bytes).size();
  if (plain_bytes > size * kMostCompression) throw UnreadableImage(kUndecodable);
  // Left unwritten, so that a false size costs nothing.
  const auto text = std::make_unique_for_overwrite<char[]>(plain_bytes);
  const size_t produced = (flags & kZstdFlag) != 0
                              ? ZSTD_decompress(text.get(), plain_bytes, source, size)
                              : LZ4_decompress_safe(source, text.get(), size, plain_bytes);
  if (produced > plain_bytes) throw UnreadableImage(kUndecodable);
  return {text.get(), produced};
}

std::vector<Entry> entries_of(Bytes container, uint16_t kind) {
  const auto header = read<ContainerHeader>(container);
  if (header.magic != kContainerMagic || header.version != 1)
    throw UnreadableImage(
        fmt::format("its embedded code is in a container of unknown version {}", header.version));
  take(container, header.header_bytes);
  std::vector<Entry> entries;
  while (!container.empty()) {
    Entry entry{read<EntryHeader>(container), {}};
    take(container, std::max<uint64_t>(entry.header.header_bytes, sizeof(EntryHeader)));
    entry.payload = take(container, entry.header.payload_bytes);
    if (entry.header.kind == kind) entries.push_back(entry);
  }
  return entries;
}

// As in "sm_100a" and "sm_100f".
std::string_view suffix_of(const EntryHeader& entry) {
  return (entry.flags & kSpecificFlag) != 0 ? "a" : (entry.flags & kFamilyFlag) != 0 ? "f" : "";
}

// Null if the device can run none. Code for one architecture or family only is preferred only if
// that was asked for.
const Entry* newest_for(const diag::Architecture& architecture, const std::vector<Entry>& entries) {
  const auto device = static_cast<uint32_t>(10 * architecture.major + architecture.minor);
  const auto runs = [&](const EntryHeader& entry) {
    const std::string_view suffix = suffix_of(entry);
    return entry.sm <= device && (suffix.empty() || entry.sm == device ||
                                  (suffix == "f" && entry.sm / 10 == device / 10));
  };
  const std::string_view asked =
      architecture.name.substr(architecture.name.find_last_not_of("af") + 1);
  const auto rank = [&](const EntryHeader& entry) {
    return 2 * entry.sm + (suffix_of(entry) == asked);
  };
  const Entry* best = nullptr;
  for (const Entry& entry : entries)
    if (runs(entry.header) && (best == nullptr || rank(entry.header) > rank(best->header)))
      best = &entry;
  return best;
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

Bytes container_in(std::string_view file) {
  Bytes bytes = std::as_bytes(std::span(file));
  const uint32_t magic = bytes.size() < sizeof magic ? 0 : read<uint32_t>(bytes);
  if (magic == kWrapperMagic) throw UnreadableImage("it holds only a pointer to its code");
  if (magic != kContainerMagic) return {};
  const auto header = read<ContainerHeader>(bytes);
  return take(bytes, header.header_bytes + std::min<uint64_t>(header.entry_bytes, bytes.size()));
}

std::string extract_ptx(Bytes container, const diag::Architecture& architecture) {
  const std::vector<Entry> entries = entries_of(container, kPtxKind);
  if (entries.empty()) throw UnreadableImage("it was built without embedded PTX");
  const Entry* const best = newest_for(architecture, entries);
  if (best == nullptr)
    throw UnreadableImage(fmt::format("its PTX is for sm_{}{}, which {} cannot run",
                                      entries.back().header.sm, suffix_of(entries.back().header),
                                      architecture.name));
  std::string text = decompress(*best);
  text.resize(std::min(text.size(), text.find('\0')));
  return text;
}

std::string extract_cubin(Bytes container, const diag::Architecture& architecture) {
  try {
    const std::vector<Entry> entries = entries_of(container, kCubinKind);
    const Entry* const best = newest_for(architecture, entries);
    const bool runs =
        best != nullptr && static_cast<int>(best->header.sm / 10) == architecture.major;
    return runs ? decompress(*best) : "";
  } catch (const UnreadableImage&) {
    return {};
  }
}

}  // namespace smemkit::device
