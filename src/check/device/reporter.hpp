// The device's way to the findings file.
#pragma once

#include <set>
#include <string>

#include "check/analysis/python_stack.hpp"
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

  // What is written from now on comes of that line of Python, and of pytest's running test.
  // Returns whether an earlier test has given way to another.
  bool follow(diag::SourceLocation python_line = {}) {
    diag::Context now{analysis::running_test(), std::move(python_line)};
    const bool is_next_test =
        !context_.test.empty() && !now.test.empty() && now.test != context_.test;
    if (now != context_) write(context_ = std::move(now));
    return is_next_test;
  }

 private:
  diag::Context context_;
  std::set<std::string> messages_;
};

}  // namespace smemkit::device
