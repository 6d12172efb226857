// A finding with one site, as a check of bounds would give, in each part that handles findings.
#include "lsp/Document.h"
#include "project/baseline/Baseline.h"
#include "project/baseline/Suppressions.h"
#include "project/run/Archive.h"
#include "repair/Candidates.h"

#include <gtest/gtest.h>

namespace gpurace {
namespace {

class OneSite : public testing::TestWithParam<ir::KindInfo> {
protected:
  void SetUp() override {
    report::Finding F;
    F.Kind = GetParam().Kind;
    F.Level = ir::Severity::Error;
    F.Sites = {{.Frames = {{{File, 2, 3}}}, .Does = ir::Action::Write}};
    Run.Files = {{.Kernels = {{.Name = "k",
                               .Where = {File, 1, 17},
                               .Outcome = ir::Verdict::Defect,
                               .Findings = {F}}}}};
    write("a[9] = 1;");
  }

  void write(const std::string &Line) {
    Text.set(File, "__global__ void k() {\n  " + Line + "\n}\n");
  }
  report::Finding &finding() { return Run.Files[0].Kernels[0].Findings[0]; }

  const std::string File = "/no-folder/k.cu", Kind{GetParam().Spelling};
  report::Sources Text;
  report::Report Run;
};

TEST_P(OneSite, MatchesItsBaselineEntryByText) {
  CheckedInput In{File, &Run.Files[0], /*IsWhole=*/true};
  Baseline Recorded = updatedBaseline({}, In, /*IsProject=*/false, Text);
  ASSERT_EQ(Recorded.size(), 1U);
  EXPECT_EQ(Recorded[0].Sites, (std::vector<std::vector<std::string>>{{"a[9] = 1;"}}));
  write("a[8] = 1;");
  applyBaseline(Recorded, In, Text);
  EXPECT_FALSE(finding().InBaseline);
  write("a[9]=1;");
  applyBaseline(Recorded, In, Text);
  EXPECT_TRUE(finding().InBaseline);
}

TEST_P(OneSite, IsSilencedByItsKind) {
  write("a[9] = 1; // gpurace: ignore(" + Kind + "): known");
  Silencer(Text).silence(Run);
  EXPECT_EQ(finding().Suppression, "known");
}

TEST_P(OneSite, GetsNoRepair) {
  Editor Source(File, Text);
  EXPECT_TRUE(candidates(finding(), Source, ir::Nvptx).empty());
}

TEST_P(OneSite, IsShownInAnEditor) {
  std::string Code = Text.text(File).str();
  Document Open(cantFail(llvm::lsp::URIForFile::fromFile(File)), Code, 1);
  Open.setResult(unpack(pack(Run.Files[0])), "", {{File, Code}});
  llvm::json::Value Shown = Open.diagnostics();
  const llvm::json::Array &List = *Shown.getAsObject()->getArray("diagnostics");
  ASSERT_EQ(List.size(), 1U);
  EXPECT_EQ(List[0].getAsObject()->getString("code"), Kind);
  // The one action is to suppress it.
  EXPECT_EQ(Open.codeActions({{1, 0}, {1, 9}}).getAsArray()->size(), 1U);
  EXPECT_TRUE(Open.codeActions({{0, 0}, {0, 9}}).getAsArray()->empty());
}

INSTANTIATE_TEST_SUITE_P(EachKind, OneSite, testing::ValuesIn(ir::FindingKinds));

} // namespace
} // namespace gpurace
