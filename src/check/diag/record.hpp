// The encoding of the findings file, private to its writer and reader. They are built together and
// run on one machine, so numbers are stored as they lie in memory.
#pragma once

#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "check/diag/array_use.hpp"
#include "check/diag/finding.hpp"
#include "check/diag/launch.hpp"
#include "check/diag/program_notes.hpp"
#include "check/diag/trace.hpp"

namespace smemkit::diag::record {

// A record is its size (a Size), its Type, the writer's process id, and the type's fields.
using Size = uint32_t;
enum class Type : uint8_t {
  kLoaded,
  kBegin,
  kProgress,
  kEnd,
  kFinding,
  kIncomplete,
  kTrace,
  kArrayUse,
  kArrayUseAgain,
  kContext,
  kLibraryCode,
  kHostWork
};

// Changes whenever the encoding does.
inline constexpr uint32_t kVersion = 4;

template <class T, class Expected>
concept Is = std::is_same_v<std::remove_const_t<T>, Expected>;

auto fields(Is<SourceLocation> auto& x) { return std::tie(x.file, x.line, x.column); }
auto fields(Is<LabelledLocation> auto& x) {
  return std::tie(x.where, x.label, x.callees, x.callers);
}
auto fields(Is<Finding> auto& x) {
  return std::tie(x.kind, x.severity, x.kernel, x.variable, x.count, x.message, x.locations,
                  x.notes, x.help, x.overlap, x.aspect, x.pattern, x.weight, x.stopped_launch);
}
auto fields(Is<Incomplete> auto& x) {
  return std::tie(x.cause, x.message, x.kernel, x.locations, x.notes, x.help);
}
auto fields(Is<LineCounters> auto& x) { return std::tie(x.file, x.line, x.counters); }
auto fields(Is<Launch> auto& x) {
  return std::tie(x.kernel, x.grid, x.block, x.static_shared_bytes, x.dynamic_shared_bytes,
                  x.registers, x.instructions, x.counters, x.lines, x.symbol);
}
auto fields(Is<TraceEvent> auto& x) {
  return std::tie(x.action, x.thread, x.where, x.variable, x.offset_bytes, x.size_bytes, x.type,
                  x.bits, x.defined, x.value_register, x.thread_count);
}
auto fields(Is<Trace> auto& x) {
  return std::tie(x.kernel, x.block_index, x.block_size, x.events, x.omitted_events);
}
auto fields(Is<AccessSite> auto& x) {
  return std::tie(x.where, x.id, x.action, x.width, x.issued_width, x.is_matrix, x.is_fragment);
}
auto fields(Is<ArrayUse> auto& x) {
  return std::tie(x.kernel, x.name, x.start, x.size_bytes, x.spare_bytes, x.is_complete, x.sites,
                  x.shapes, x.patterns);
}
auto fields(Is<Context> auto& x) { return std::tie(x.test, x.host_line); }
auto fields(Is<LibraryCode> auto& x) { return std::tie(x.library, x.kernel, x.variable, x.folder); }
auto fields(Is<HostWork> auto& x) { return std::tie(x.library, x.operation, x.count); }

template <class T>
concept Sequence = requires(T sequence) { sequence.push_back({}); };

template <class T>
void put(std::string& out, const T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (Sequence<T>) {
    put(out, static_cast<Size>(value.size()));
    if constexpr (Is<T, std::string>) {
      out += value;
    } else {
      for (const auto& element : value) put(out, element);
    }
  } else {
    std::apply([&](const auto&... field) { (put(out, field), ...); }, fields(value));
  }
}

template <class... Fields>
std::string encode(Type type, uint32_t process, const Fields&... field) {
  std::string out(sizeof(Size), '\0');
  put(out, type);
  put(out, process);
  (put(out, field), ...);
  const auto size = static_cast<Size>(out.size() - sizeof(Size));
  std::memcpy(out.data(), &size, sizeof size);
  return out;
}

struct Damaged : std::runtime_error {
  Damaged() : std::runtime_error("damaged record") {}
};

inline std::string_view take_bytes(std::string_view& in, size_t count) {
  if (count > in.size()) throw Damaged();
  const std::string_view bytes = in.substr(0, count);
  in.remove_prefix(count);
  return bytes;
}

// Removes one value from the front of `in`. Throws Damaged if there is none.
template <class T>
T get(std::string_view& in) {
  T value{};
  if constexpr (Is<T, bool>) {
    value = get<uint8_t>(in) != 0;
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    take_bytes(in, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  } else if constexpr (Is<T, std::string>) {
    const auto size = get<Size>(in);
    value = take_bytes(in, size);
  } else if constexpr (Sequence<T>) {
    for (auto left = get<Size>(in); left > 0; --left)
      value.push_back(get<typename T::value_type>(in));
  } else {
    std::apply([&]<class... Fields>(Fields&... field) { ((field = get<Fields>(in)), ...); },
               fields(value));
  }
  return value;
}

}  // namespace smemkit::diag::record
