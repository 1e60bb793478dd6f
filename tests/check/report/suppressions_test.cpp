#include "check/report/suppressions.hpp"

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <random>

namespace smemkit::report {
namespace {

std::string file_with(const std::string& entries) {
  return R"({"format": 1, "suppressions": [)" + entries + "]}";
}

bool applies(const std::string& entry) {
  const diag::Finding finding{
      .kind = diag::Kind::kRace,
      .kernel = "ns::scan<float [4], 16>",
      .locations = {{.where = {"/src/vendor/old/scan.cuh", 3}}, {.where = {"main.cu", 9}}}};
  return parse_suppressions(file_with(entry)).at(0).applies_to(finding);
}

std::string refusal(const std::string& text) {
  try {
    parse_suppressions(text);
  } catch (const BadSuppressions& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Suppression, AppliesWhereEveryFieldAgrees) {
  for (const char* entry :
       {R"({"kind": "race"})", R"({"kernel": "ns::scan"})", R"({"kernel": "*scan<float [4], *>"})",
        R"({"file": "./main.cu"})", R"({"file": "vendor/*"})", R"({"file": "/src/*.cuh"})",
        R"({"kind": "race", "kernel": "*", "file": "scan.cuh", "reason": ""})"})
    EXPECT_TRUE(applies(entry)) << entry;
  for (const char* entry :
       {R"({"kind": "trap"})", R"({"kernel": "scan"})", R"({"kernel": "ns::sca"})",
        R"({"file": "ain.cu"})", R"({"file": "vendor"})", R"({"file": "/vendor/*"})",
        R"({"kind": "race", "file": "other.cu"})"})
    EXPECT_FALSE(applies(entry)) << entry;
}

TEST(Suppression, AStarMatchesAsTheShellsDoes) {
  std::mt19937 random(1);
  const auto word = [&](std::string_view letters) {
    std::string text(random() % 7, ' ');
    for (char& c : text) c = letters[random() % letters.size()];
    return text;
  };
  for (int round = 0; round < 5000; ++round) {
    const std::string pattern = word("ab*"), text = word("ab");
    ASSERT_EQ(matches(pattern, text), fnmatch(pattern.c_str(), text.c_str(), 0) == 0)
        << pattern << " " << text;
  }
}

TEST(Suppression, ABadFileIsRefusedWithItsCause) {
  std::string most = R"({"kind": "race"})";
  for (size_t count = 1; count < kMaxSuppressions; ++count) most += R"(, {"kind": "race"})";
  const std::pair<std::string, const char*> cases[] = {
      {"", "it is not JSON"},
      {"\n\nrace: tile", "line 3"},
      {"[]", R"(expected {"format": 1)"},
      {R"({"suppressions": []})", R"(expected {"format": 1)"},
      {R"({"format": 2, "rules": []})", "its format is 2"},
      {file_with("7"), "entry 1 is 7"},
      {file_with(R"({"reason": "old"})"), "would suppress everything"},
      {file_with(R"({"kind": "race"}, {"kind": "races"})"), R"(entry 2 has the kind "races")"},
      {file_with(R"({"kernal": "k"})"), R"(the field "kernal")"},
      {file_with(R"({"file": ["a", "b"]})"), R"("file" is ["a","b"])"},
      {file_with(R"({"file": "a", "file": "b"})"), R"("file" is given twice)"},
      {file_with(std::string(100'000, '[')), "nests more than 8 deep"},
      {file_with(most), "accepted"},
      {file_with(most + ", {}"), "more than 10000 entries"},
      {file_with(std::string(kMaxSuppressionBytes, ' ')), "larger than 4 MiB"}};
  for (const auto& [text, words] : cases)
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, refusal(text));
}

}  // namespace
}  // namespace smemkit::report
