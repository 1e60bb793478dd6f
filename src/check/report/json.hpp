// The report for programs. Its fields are public: they may be added to, never changed.
#pragma once

#include <iosfwd>

#include "check/report/report.hpp"

namespace smemkit::report {

void write_json(const Report& report, std::ostream& out);

}  // namespace smemkit::report
