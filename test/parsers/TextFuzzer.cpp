// Gives any bytes to the driver's readers of source text: the header with its flags, `ignore`
// comments, formulas, and the statements that repairs edit.
#include "project/baseline/Suppressions.h"
#include "project/plan/Formula.h"
#include "project/plan/Header.h"
#include "project/plan/Options.h"
#include "repair/Candidates.h"

using namespace gpurace;

static void readHeader(const std::string &Text) {
  Options Asked;
  std::vector<ir::Diagnostic> Warnings;
  if (std::optional<Header> Parsed = parseHeader(Text))
    llvm::consumeError(applyFlags({FlagList::Source::Header, Parsed->Flags}, Asked, Warnings));
  // No header may make gpurace write anything.
  assert(Asked.Output.empty() && Asked.WriteBaseline.empty() && !Asked.Fix &&
         Asked.Check.Compile.CacheDir.empty());
}

/// Takes the first `@` and the last for a finding's two sites.
static void repair(const std::string &File, report::Sources &Text) {
  llvm::StringRef Whole = Text.text(File);
  if (!Whole.contains('@'))
    return;
  report::Finding F;
  F.Kind = ir::FindingKinds[Whole.size() % 3].Kind;
  F.Sites.resize(2);
  F.Sites[0] = {1, {{Text.locate(File, Whole.begin() + Whole.find('@'))}}, ir::Action::Read};
  F.Sites[1] = {2, {{Text.locate(File, Whole.begin() + Whole.rfind('@'))}}, ir::Action::Write};
  F.Sites[1].By.Block[0] = Whole.size() % 2;
  assert(Text.expression(F.where()).End <= Text.line(F.where()).size());
  Editor Source(File, Text);
  for (const Candidate &Proposed : candidates(F, Source, ir::Nvptx))
    Source.apply(Proposed.withAssertions());
}

extern "C" int LLVMFuzzerTestOneInput(const char *Bytes, size_t Size) {
  std::string Text(Bytes, Size), File = "fuzz.cu";
  report::Sources Files;
  Files.set(File, Text);
  readHeader(Text);
  llvm::consumeError(evaluate(Text, {{"N", "4"}}).takeError());
  ignoreComments(File, Files);
  repair(File, Files);
  return 0;
}
