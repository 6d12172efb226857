#include "analysis/Collectives.h"
#include "analysis/checks/Hangs.h"
#include "ir/Explanations.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

class StuckLanes {
public:
  explicit StuckLanes(const CheckContext &In) : In(In), Q(In.Q), K(In.K) {}

  void report(const Sync &S);

private:
  Expr waitsInstead(const Event &Here, const Event &Waits) const;
  bool meetByCount(const Sync &Like);

  const CheckContext &In;
  Queries &Q;
  const Kernel &K;
  std::map<llvm::StringRef, bool> Counted;
};

/// That a lane is at a sync which cannot end while another lane is at the collective `Here`.
Expr StuckLanes::waitsInstead(const Event &Here, const Event &Waits) const {
  const Sync &S = Here.as<Sync>(), &Else = Waits.as<Sync>();
  const Expr Holds = holdsUp(In, Waits, Here);
  return Else.Instruction == S.Instruction ? Holds & ~eq(Here(S.Operand), Waits(Else.Operand))
                                           : Holds;
}

/// For `if (odd) x = shfl(a); else x = shfl(b);`: no lane comes to another sync while it has made
/// fewer collectives of this kind than one that waits for it.
bool StuckLanes::meetByCount(const Sync &Like) {
  const auto [Entry, New] = Counted.try_emplace(Like.Instruction, false);
  if (!New || Like.Operand.has(VariesByIteration))
    return Entry->second;
  const auto Alike = llvm::make_filter_range(
      K.Syncs, [&](const Sync &S) { return S.Instruction == Like.Instruction; });
  ExecutionCount Made;
  for (const Sync &S : Alike) {
    if (S.Operand != Like.Operand)
      return false;
    Made.add(S, Q.C.truth(true));
  }
  for (const Sync &S : Alike)
    for (const Sync &Else : K.Syncs) {
      const Event Here = Q.First.at(S), Waits = Q.SameBlockThread.at(Else);
      const Expr Stuck = Here.happens() & waitsInstead(Here, Waits);
      if (Stuck.isFalse())
        continue;
      const Expr Own = Made.before(Here), Other = Made.before(Waits);
      if (!Own || !Other ||
          !Q.impossible(Stuck & inGroup(Q, Here, Waits.thread()) &
                            (le(Other, Own) | ~eq(Here(S.Operand), Waits(S.Operand))),
                        {Here, Waits}))
        return false;
    }
  return Entry->second = true;
}

// A lane that falls behind has skipped some call, and waits at a sync after that one.
void StuckLanes::report(const Sync &S) {
  const Event Here = Q.First.at(S);
  const Expr Apart = mismatch(Q, Here, Here.by(Q.SameBlockThread.thread()));
  for (const Sync &Else : K.Syncs) {
    const Event Waits = Q.SameBlockThread.at(Else);
    const Expr Stuck = Apart & waitsInstead(Here, Waits);
    if (Stuck.isFalse() || Q.impossible(Stuck, {Here, Waits}))
      continue;
    if (meetByCount(S) || offerDivergence(In, Stuck, Here, Waits))
      return;
  }
}

} // namespace

void checkCollectives(const CheckContext &In) {
  const std::vector<const Sync *> Skippable = skippableCollectives(In.Q);
  StuckLanes Stuck(In);
  std::set<Likeness> Seen;
  for (const Sync &S : In.K.Syncs) {
    if (S.Is != Sync::Kind::Collective || S.Converged || S.NonUniform ||
        !Seen.insert(likenessOf(S)).second)
      continue;
    const Event Here = In.Q.First.at(S);
    if (!offerMisuse(In, Here.happens() & ~inGroup(In.Q, Here, Here.thread()), Here,
                     explanation::MaskLacksCaller) &&
        llvm::is_contained(Skippable, &S))
      Stuck.report(S);
  }
}

} // namespace gpurace::analysis
