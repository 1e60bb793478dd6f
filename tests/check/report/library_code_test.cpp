#include "check/report/library_code.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "check/diag/abridged_name.hpp"
#include "check/driver/scratch_folder.hpp"
#include "check/report/json.hpp"
#include "check/report/short_text.hpp"
#include "check/report/text.hpp"

namespace smemkit::report {
namespace {

namespace fs = std::filesystem;
using diag::abridged_name;
using diag::Kind;

// Each chain's files, innermost first.
diag::Finding warning(Kind kind, const std::vector<std::vector<std::string>>& chains) {
  diag::Finding finding{.kind = kind, .severity = diag::Severity::kWarning, .kernel = "k"};
  for (const std::vector<std::string>& chain : chains) {
    diag::LabelledLocation& location = finding.locations.emplace_back();
    location.where = {chain[0], 1};
    for (size_t call = 1; call < chain.size(); ++call) location.callers.push_back({chain[call], 1});
  }
  return finding;
}

Report edited(diag::Finding finding, std::vector<diag::LibraryCode> marks = {}) {
  Report report{.main_file = "/app/main.cu", .findings = {std::move(finding)}};
  report.library_code = std::move(marks);
  Authorship authorship(report, {});
  fold_library_warnings(report, authorship);
  lead_with_own_lines(report, authorship);
  return report;
}

// The library if the warning is folded, or else the file that it leads with.
std::string outcome(diag::Finding finding, std::vector<diag::LibraryCode> marks = {}) {
  const Report report = edited(std::move(finding), std::move(marks));
  return report.folded.empty() ? report.findings[0].locations[0].where.file
                               : report.folded[0].library;
}

std::string conflict_in(const std::vector<std::string>& chain) {
  return outcome(warning(Kind::kBankConflict, {chain}));
}

TEST(LibraryCode, FoldsWhatALibraryDecidesButNotWhatItsAccessorsAreTold) {
  const std::string user = "/app/main.cu", cute = "/x/include/cute/copy.hpp";
  EXPECT_EQ(conflict_in({"/cuda/include/cccl/cub/block/scan.cuh", user}), "CUB");
  EXPECT_EQ(conflict_in({cute, "/x/include/cutlass/gemm/mma.hpp", user}), "CUTLASS");
  EXPECT_EQ(conflict_in({"/v/site-packages/triton/language/standard.py", "/app/a.py"}), "Triton");
  EXPECT_EQ(conflict_in({"/v/site-packages/flash/ops.py"}), "flash");
  EXPECT_EQ(conflict_in({cute, user}), user);
  EXPECT_EQ(conflict_in({"/usr/local/cuda/include/cuda_fp16.hpp", user}), user);
  EXPECT_EQ(conflict_in({"/v/site-packages/torch/include/ATen/core/TensorAccessor.h", user}), user);
  EXPECT_EQ(conflict_in({user, "/cuda/include/cccl/cub/agent/for.cuh"}), user);
  EXPECT_EQ(conflict_in({"/app/include/mine.cuh", user}), "/app/include/mine.cuh");
  EXPECT_EQ(conflict_in({"/elsewhere/unknown.cuh", user}), user);
  EXPECT_EQ(conflict_in({"/elsewhere/unknown.cuh"}), "/elsewhere/unknown.cuh");
}

TEST(LibraryCode, KnowsThunderKittensByItsMainHeader) {
  const driver::ScratchFolder scratch;
  const fs::path include = scratch.path() / "tk/include";
  fs::create_directories(include);
  std::ofstream(include / "kittens.cuh").flush();
  EXPECT_EQ(conflict_in({include / "ops/load.cuh", "/app/main.cu"}), "ThunderKittens");
}

TEST(LibraryCode, ARaceBetweenTwoCallsIsTheUsers) {
  const std::string scan = "/cuda/include/cccl/cub/block/scan.cuh";
  diag::Finding race = warning(Kind::kRace, {{scan, "/app/main.cu"}, {scan, "/app/main.cu"}});
  EXPECT_EQ(outcome(race), "CUB");
  race.locations[1].callers[0].line = 2;
  EXPECT_EQ(outcome(race), "/app/main.cu");
}

TEST(LibraryCode, TritonLaysOutSharedMemoryButNotGlobal) {
  diag::Finding finding = warning(Kind::kBankConflict, {{"/app/norm.py"}});
  finding.variable = "global_smem";
  EXPECT_EQ(outcome(finding), "Triton");
  finding.variable = "x_ptr";
  EXPECT_EQ(outcome(finding), "/app/norm.py");
}

TEST(LibraryCode, AnErrorInAMarkedKernelStaysAndLeadsWithItsLaunch) {
  diag::Finding finding = warning(Kind::kRace, {{"/cache/generated.cu"}});
  finding.launched_at = {"/app/train.py", 7};
  EXPECT_EQ(outcome(finding, {{.library = "CuPy", .kernel = "k"}}), "CuPy");
  EXPECT_EQ(outcome(finding, {{.library = "PyTorch", .folder = "/cache"}}), "PyTorch");
  EXPECT_EQ(outcome(finding, {{.library = "CuPy", .kernel = "other"}}), "/cache/generated.cu");
  finding.severity = diag::Severity::kError;
  EXPECT_EQ(outcome(finding, {{.library = "CuPy", .kernel = "k"}}), "/app/train.py");
}

TEST(Remarks, NameTheTestsAndTheWorkThatRanOnTheCpu) {
  Report report = edited(warning(Kind::kRace, {{"/app/a.py"}}));
  report.findings[0].tests = {"test_rows", "test_columns"};
  report.host_work = {{"PyTorch", "aten::add", 2}, {"PyTorch", "aten::mm", 3}};
  for (const std::string& text : {to_text(report, {}), to_short_text(report, {})}) {
    EXPECT_NE(text.find("in test `test_rows` and 1 other test"), std::string::npos);
    EXPECT_NE(text.find("5 operations of PyTorch ran on the CPU, unchecked: aten::mm, aten::add"),
              std::string::npos);
  }
  std::ostringstream json;
  write_json(report, json);
  EXPECT_NE(json.str().find(R"("tests":["test_rows","test_columns"])"), std::string::npos);
  EXPECT_NE(json.str().find(R"("operation":"aten::mm","count":3)"), std::string::npos);
}

TEST(AbridgedName, LosesNamespacesThenDepthThenArguments) {
  const std::string space(100, 'n'), word(30, 'w');
  EXPECT_EQ(abridged_name("ns::scan<std::plus<int> >"), "ns::scan<std::plus<int> >");
  EXPECT_EQ(abridged_name("ns::scan<" + space + "::a::Hub<int>::Policy, " + space + "::Op*>"),
            "ns::scan<Hub<int>::Policy, Op*>");
  EXPECT_EQ(abridged_name("gemm<Kernel<Tile<" + space + ">, 4> >"), "gemm<Kernel<Tile<...>, 4>>");
  EXPECT_EQ(abridged_name("k<" + word + ", " + word + ", " + word + ">"),
            "k<" + word + ", " + word + ", ...>");
  EXPECT_EQ(abridged_name("k<" + space + ">"), "k<...>");
  EXPECT_EQ(abridged_name("add[abi:" + space + "]"), "add");
}

}  // namespace
}  // namespace smemkit::report
