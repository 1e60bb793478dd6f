// Any text is either refused in printable words, or gives suppressions that can be applied.
#include "check/report/suppressions.hpp"
#include "check/report/terminal_text.hpp"
#include "fuzzer.hpp"

namespace report = smemkit::report;

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    for (const report::Suppression& suppression :
         report::parse_suppressions({reinterpret_cast<const char*>(data), size})) {
      const smemkit::diag::Finding described{
          .kind = suppression.kind.value_or(smemkit::diag::Kind::kTrap),
          .kernel = suppression.kernel.value_or("scale") + "<float>",
          .locations = {{.where = {"/project/" + suppression.file.value_or("scale.cu"), 1}}}};
      const bool is_template = suppression.kernel.value_or("").find('<') != std::string::npos;
      expect(suppression.applies_to(described) || is_template, "a pattern matches itself");
    }
  } catch (const report::BadSuppressions& error) {
    expect(report::printable(error.what()) == error.what(), "a refusal is printable");
  }
  return 0;
}
