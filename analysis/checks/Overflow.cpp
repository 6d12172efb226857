// The check that the 32-bit arithmetic behind each address keeps to its type.
#include "analysis/checks/Check.h"
#include "analysis/conditions/Ranges.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

/// An overflow that only a larger buffer would reach is no finding.
constexpr Int LargestBuffer = 80'000'000'000;

void checks::overflow(const CheckContext &In) {
  Ranges Indices(In.Q, FindingKind::IndexOverflow);
  // An outer operator comes first, and its condition mostly covers those inside.
  for (const Arithmetic &Each : In.K.Indices) {
    if (In.Sink.trusts(Each.Site))
      continue;
    const Expr Value = Each.At.Offset, Fits = Each.Bytes ? le(Each.Bytes, LargestBuffer) : Expr();
    llvm::SmallVector<Expr, 2> Margins{-Value + (power2(Each.IsSigned ? 31 : 32) - 1)};
    if (Each.HasFloor)
      Margins.push_back(Value + power2(31));
    for (const Expr Margin : Margins)
      if (std::optional<Candidate> Fault =
              Margin.range().Lo < 0 ? Indices.check({Each, Margin, Ranges::Caps::All, Fits})
                                    : std::nullopt) {
        Fault->Does = {Action::Computes, Action::Computes};
        Fault->NeedsOwnThreads = true;
        Fault->Explanation = Each.IsSigned ? "the value does not fit a signed integer of 32 bits"
                                           : "the value wraps at 2^32";
        In.offer(std::move(*Fault));
      }
  }
  llvm::append_range(In.Result.Conditions, Indices.conditions());
}

} // namespace gpurace::analysis
