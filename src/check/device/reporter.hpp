// The device's way to the findings file.
#pragma once

#include <set>
#include <string>

#include "check/diag/findings_file.hpp"

namespace smemkit::device {

class Reporter : public diag::FindingsWriter {
 public:
  using FindingsWriter::FindingsWriter;

  // For an Incomplete or a Finding that a loop may repeat without end.
  template <class Record>
  void write_once(const Record& record) {
    if (messages_.insert(record.message).second) write(record);
  }

 private:
  std::set<std::string> messages_;
};

}  // namespace smemkit::device
