// The pieces of JSON that several formats share.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "check/diag/finding.hpp"
#include "check/diag/launch.hpp"

namespace smemkit::report {

using Json = nlohmann::ordered_json;

// As in the JSON report.
Json to_json(const diag::Finding& finding);
Json to_json(const diag::Incomplete& reason);
Json with_counters(Json object, const diag::Counters& counters);

// On one line. Paths and assertion texts need not be UTF-8, but the result is.
std::string dump(const Json& value);

}  // namespace smemkit::report
