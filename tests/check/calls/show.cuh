// Prints what calls return. On stderr, it also names each line that should get a finding.
#pragma once

#include <cstdio>
#include <map>
#include <string>

// A call whose failure is the program's fault.
#define CALL(...) show(#__VA_ARGS__, __LINE__, (__VA_ARGS__))
// A call whose failure a correct program may meet, or that only repeats an earlier one.
#define HANDLED(...) show(#__VA_ARGS__, 0, (__VA_ARGS__))
#define VALUE(...) std::printf("%s: %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

inline std::string outcome(cudaError_t code) {
  cudaGetLastError();
  return code == cudaSuccess ? "ok" : cudaGetErrorName(code) + sizeof "cudaError" - 1;
}

template <class Code>
std::string outcome(Code code) {
  return code == 0 ? "ok" : std::to_string(code);
}

inline void blame(int line) { std::fprintf(stderr, "misused: %d\n", line); }

template <class Code>
void show(const char* text, int line, Code code) {
  if (code != 0 && line != 0) blame(line);
  std::printf("%s: %s\n", text, outcome(code).c_str());
}

// Runs the group that the argument names. With none, lists the groups.
inline int run_group(int argc, char** argv, const std::map<std::string, void (*)()>& groups) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (argc > 1) {
    groups.at(argv[1])();
  } else {
    for (const auto& [name, group] : groups) std::puts(name.c_str());
  }
  return 0;
}
