#include "cli/failure.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <new>
#include <stdexcept>
#include <string>

#include "smemkit/error.hpp"

namespace smemkit::cli {

void print_error(std::string_view message) {
  std::string line = "smemkit: error: ";
  for (const char character : message) {
    const auto byte = static_cast<unsigned char>(character);
    line += byte < 0x20 || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string{character};
  }
  std::fputs((line + '\n').c_str(), stderr);
}

int report_failure() {
  try {
    throw;
  } catch (const Error& error) {
    print_error(error.what());
    return error.kind() == Error::Kind::kInvalidArgument ? kExitWrongCall : kExitFailure;
  } catch (const std::invalid_argument& error) {
    print_error(error.what());
    return kExitWrongCall;
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return kExitFailure;
}

}  // namespace smemkit::cli
