#include "analysis/conditions/Separation.h"

#include "support/Budgets.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

/// If `a` and `b` may be one struct, then `a->x` may be `b->x`, so all that lies behind counts.
bool covers(const std::optional<Pointers> &Side, const Place &At) {
  return !Side || (At.mayBeBehind(Side->Buffer) && !(Side->Stored && At.mayBeIn(Side->Buffer)));
}

/// Whether the link could bring about a race with this write.
bool exposes(const PossibleOverlap &Link, const Access &Write,
             llvm::ArrayRef<const Access *> Uses) {
  for (const auto &[Own, Other] :
       {std::tie(Link.First, Link.Second), std::tie(Link.Second, Link.First)}) {
    if (!covers(Own, Write.At))
      continue;
    // A fetch from a texture is no access of the kernel's, but reads its buffer.
    if (Other && Other->IsTexture)
      return true;
    for (const Access *Each : Uses)
      if (covers(Other, Each->At) && (Each->At.Base != Write.At.Base || !Write.At.buffer()))
        return true;
  }
  return false;
}

} // namespace

std::vector<Precondition> separations(Queries &Q, CandidateSink &Sink) {
  llvm::MapVector<std::pair<Expr, Action>, const Access *> ByBuffer;
  for (const Access &Each : Q.K.Accesses)
    if (Each.At.In->Where == Space::Global && !Each.At.In->Untraced)
      if (const Access *&Known = ByBuffer[{Each.At.Base, Each.action()}];
          !Known || Sink.trusts(Known->Site))
        Known = &Each;
  const llvm::SmallVector<const Access *> Uses(ByBuffer.values());
  const auto Untrusted =
      llvm::filter_to_vector(Uses, [&](const Access *Each) { return !Sink.trusts(Each->Site); });
  std::vector<Precondition> Needed;
  for (const PossibleOverlap &Link : Q.K.PossibleOverlaps) {
    const auto *Write = llvm::find_if(Uses, [&](const Access *Each) {
      return Each->Writes &&
             exposes(Link, *Each,
                     Sink.trusts(Each->Site) ? llvm::ArrayRef(Untrusted) : llvm::ArrayRef(Uses));
    });
    if (Write != Uses.end() && !Q.Solver.refutes(Link.When & Q.launchFactsOn(Link.When)))
      Needed.push_back({.Apart = &Link, .Site = (*Write)->Site});
  }
  // A few say where to look. Many only say that the links were lost.
  static const PossibleOverlap Any;
  if (Needed.size() > budget::SeparatedPairs)
    return {{.Apart = &Any, .Site = Needed.front().Site}};
  return Needed;
}

} // namespace gpurace::analysis
