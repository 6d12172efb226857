#include "driver/ExitStatus.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace gpurace::driver {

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
  for (const report::File &Input : Run.Files)
    if (Input.Failed)
      Status = worse(Status, ExitBadInput);
    else if (!Input.hasVerdict() && !Run.IsProject)
      Count(ir::Verdict::Unknown);
    else if (any_of(Input.Diagnostics, [](const ir::Diagnostic &Message) {
               return Message.Weight == ir::Diagnostic::Level::Warning;
             }))
      Count(ir::Verdict::Conditional);
  for (const report::Kernel *K : Judged) {
    Count(K->activeOutcome());
    // A warning weighs as much as a condition.
    if (any_of(K->Findings, [](const report::Finding &F) { return F.isActive(); }))
      Count(ir::Verdict::Conditional);
  }
  return Status;
}

} // namespace gpurace::driver
