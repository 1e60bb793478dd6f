// The function and the source line of an address in this process, from its files' own tables.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "check/diag/finding.hpp"

struct Dwfl;

namespace smemkit::analysis {

enum class CodeOwner : uint8_t { kProgram, kChecker, kSystem };

struct HostFrame {
  CodeOwner owner = CodeOwner::kProgram;
  std::string function;  // "file+0x1f0" in a stripped program
  diag::SourceLocation where;
};

// Reads nothing until it is asked. Not thread-safe.
class HostSymbols {
 public:
  // A frame for each address, after one for each function that was inlined there.
  std::vector<HostFrame> frames_of(std::span<const uintptr_t> stack);

 private:
  std::shared_ptr<Dwfl> session_;
};

}  // namespace smemkit::analysis
