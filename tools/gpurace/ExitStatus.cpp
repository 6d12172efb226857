#include "tools/gpurace/ExitStatus.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace gpurace {

ExitStatus worse(ExitStatus A, ExitStatus B) {
  return A == ExitPassed || B == ExitPassed ? std::max(A, B) : std::min(A, B);
}

static ExitStatus statusOf(ir::Verdict Outcome, FailOn Threshold) {
  static constexpr ir::Verdict Mildest[] = {ir::Verdict::Defect, ir::Verdict::Possible,
                                            ir::Verdict::Unknown, ir::Verdict::Conditional};
  if (Outcome > Mildest[static_cast<unsigned>(Threshold)])
    return ExitPassed;
  return Outcome == ir::Verdict::Defect ? ExitDefect : ExitUndecided;
}

ExitStatus exitStatus(const report::Report &Run, FailOn Threshold) {
  ExitStatus Status = ExitPassed;
  auto Count = [&](ir::Verdict Outcome) { Status = worse(Status, statusOf(Outcome, Threshold)); };
  std::vector<const report::Kernel *> Judged = judgedKernels(Run);
  using Level = ir::Diagnostic::Level;
  for (const report::File &Input : Run.Files) {
    auto Has = [&](Level Weight) {
      return any_of(Input.Diagnostics, [&](const auto &Each) { return Each.Weight == Weight; });
    };
    if (Input.Failed || Has(Level::Error))
      Status = worse(Status, ExitBadInput);
    else if (!Input.hasVerdict() && !Run.IsProject)
      Count(ir::Verdict::Unknown);
    else if (Has(Level::Warning))
      Count(ir::Verdict::Conditional);
  }
  for (const report::Kernel *K : Judged) {
    Count(K->activeOutcome());
    // A warning weighs as much as a condition.
    if (any_of(K->Findings, [](const report::Finding &F) { return F.isActive(); }))
      Count(ir::Verdict::Conditional);
  }
  return Status;
}

} // namespace gpurace
