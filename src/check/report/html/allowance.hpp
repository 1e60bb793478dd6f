// A share of the page's size.
#pragma once

#include <string>

#include "check/report/json_values.hpp"

namespace smemkit::report {

// JSON that cannot end, or change the meaning of, the script element that holds it.
inline std::string embedded(const Json& value) {
  std::string text;
  for (const char c : dump(value)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

class Allowance {
 public:
  explicit Allowance(size_t bytes) : bytes_left_(bytes) {}

  // Appends `item` to the array `list`. Once one does not fit, no more are taken.
  bool add(Json& list, Json item) {
    if (is_spent()) return false;
    const size_t bytes = embedded(item).size() + 1;
    if (bytes >= bytes_left_) {
      bytes_left_ = 0;
      return false;
    }
    bytes_left_ -= bytes;
    list.push_back(std::move(item));
    return true;
  }
  bool is_spent() const { return bytes_left_ == 0; }

 private:
  size_t bytes_left_;
};

}  // namespace smemkit::report
