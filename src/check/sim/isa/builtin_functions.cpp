// The device functions that the CUDA runtime supplies: printf and assert.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "check/sim/address_space.hpp"
#include "check/sim/executor.hpp"
#include "check/sim/isa/instruction_set.hpp"

namespace smemkit::sim::isa {
namespace {

// The GPU's buffer is smaller, and also loses what does not fit.
constexpr size_t kMaxOutputBytes = size_t{64} << 20;
constexpr size_t kMaxFieldBytes = size_t{1} << 16;

// One thread's view of memory through generic addresses. What is not there reads as zero.
class Caller {
 public:
  Caller(Warp& warp, const Instruction& call, uint32_t lane)
      : warp_(warp),
        instruction_(call),
        call_(warp.executor().program().calls[call.target]),
        lane_(lane) {}

  uint64_t argument(size_t index) {
    const Slot& slot = call_.arguments[index];
    return read(kLocalWindow + warp_.frame().first_local_byte + slot.offset,
                std::min(slot.size, 8U));
  }

  void set_result(uint32_t value) {
    for (const Slot& slot : call_.results) {
      const uint32_t row = (warp_.frame().first_local_byte + slot.offset) / 4;
      warp_.locals().values()[row][lane_] = value;
      warp_.locals().define(row, lane_bit(lane_));
    }
  }

  uint64_t read(uint64_t address, uint32_t bytes) {
    uint64_t value = 0;
    for (uint32_t i = 0; i < bytes; ++i) value |= uint64_t{read_byte(address + i)} << 8 * i;
    return value;
  }

  std::string read_string(uint64_t address) {
    std::string text;
    while (const uint8_t byte = read_byte(address++)) text += static_cast<char>(byte);
    return text;
  }

 private:
  uint8_t read_byte(uint64_t address) {
    const auto low = static_cast<uint32_t>(address);
    if (const auto offset = static_cast<uint32_t>(local_offset(low));
        address - low == kLocalWindow && offset < warp_.frame().local_end()) {
      const auto [bits, origin] = warp_.locals().undefined(offset / 4, lane_);
      if ((bits >> offset % 4 * 8 & 0xFF) != 0 && !std::exchange(has_reported_, true))
        warp_.executor().notify(
            &Observer::on_undefined_use,
            UndefinedUse{warp_.culprits(instruction_, lane_bit(lane_)), UndefinedUse::Use::kOutput,
                         warp_.computed(origin, instruction_, lane_)});
      return warp_.locals().values()[offset / 4][lane_] >> offset % 4 * 8;
    }
    if (is_shared(address) &&
        warp_.executor().shared_layout().allows(shared_offset(low), 1, shared_tag(address)))
      return static_cast<uint8_t>(warp_.block().shared().data[shared_offset(low)]);
    const Allocation* const allocation = warp_.executor().launch().memory->find(address);
    if (allocation == nullptr || !allocation->contains(address, 1)) return 0;
    return static_cast<uint8_t>(allocation->data[address - allocation->address]);
  }

  Warp& warp_;
  const Instruction& instruction_;
  const Call& call_;
  uint32_t lane_;
  bool has_reported_ = false;
};

template <class T>
void append_formatted(std::string& text, const std::string& specification, T value) {
  const int length = std::snprintf(nullptr, 0, specification.c_str(), value);
  if (length <= 0 || static_cast<size_t>(length) > kMaxFieldBytes) return;
  const size_t start = text.size();
  text.resize(start + length);
  std::snprintf(text.data() + start, length + 1, specification.c_str(), value);
}

// Returns the number of arguments, which lie at `address`, each aligned to its size.
uint32_t format(Caller& caller, std::string_view pattern, uint64_t address, std::string& text) {
  uint32_t count = 0;
  const auto next = [&](uint32_t bytes) {
    ++count;
    address = round_up(address, bytes) + bytes;
    return caller.read(address - bytes, bytes);
  };
  for (size_t i = 0; i < pattern.size(); ++i) {
    const size_t end = pattern[i] == '%'
                           ? pattern.find_first_not_of("-+ #0123456789.*hlzjtL", i + 1)
                           : std::string_view::npos;
    if (end == std::string_view::npos) {
      text += pattern[i];
      continue;
    }
    std::string specification;
    bool is_long = false;
    for (const char c : pattern.substr(i, end - i)) {
      if (std::strchr("lzjtL", c) != nullptr) {
        is_long = true;
      } else {
        specification +=
            c == '*' ? std::to_string(static_cast<int32_t>(next(4))) : std::string(1, c);
      }
    }
    const char conversion = pattern[end];
    if (std::strchr("diouxX", conversion) != nullptr && is_long) {
      append_formatted(text, specification + "ll" + conversion, next(8));
    } else if (std::strchr("diouxXc", conversion) != nullptr) {
      append_formatted(text, specification + conversion, static_cast<uint32_t>(next(4)));
    } else if (std::strchr("eEfFgGaA", conversion) != nullptr) {
      append_formatted(text, specification + conversion, std::bit_cast<double>(next(8)));
    } else if (conversion == 'p') {
      append_formatted(text, specification + 'p', reinterpret_cast<void*>(next(8)));
    } else if (conversion == 's') {
      const uint64_t string = next(8);
      append_formatted(text, specification + 's',
                       string == 0 ? "(null)" : caller.read_string(string).c_str());
    } else {
      text += conversion == '%' ? "%" : pattern.substr(i, end + 1 - i);
    }
    i = end;
  }
  return count;
}

void run_printf(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  std::string& output = warp.executor().output();
  for (const uint32_t lane : Each(lanes)) {
    Caller caller(warp, instruction, lane);
    std::string text;
    caller.set_result(
        format(caller, caller.read_string(caller.argument(0)), caller.argument(1), text));
    if (output.size() < kMaxOutputBytes) output += text;
  }
}

void run_assert_fail(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  Caller caller(warp, instruction, first_lane(lanes));
  const std::string assertion = caller.read_string(caller.argument(0));
  warp.executor().notify(&Observer::on_trap, warp.culprits(instruction, lanes), assertion);
  throw Stop{Stop::Reason::kAssertion};
}

}  // namespace

Handler builtin_function(std::string_view name, const Call& call) {
  if (name == "vprintf" && call.arguments.size() == 2) return run_printf;
  if (name == "__assertfail" && !call.arguments.empty()) return run_assert_fail;
  return nullptr;
}

}  // namespace smemkit::sim::isa
