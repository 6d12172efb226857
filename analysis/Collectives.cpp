#include "analysis/Collectives.h"

#include "analysis/Masks.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

/// Whether the lanes whose values a collective needs are all at this very call.
bool lanesMeet(Queries &Q, const Sync &Collective, llvm::ArrayRef<const Sync *> Skippable) {
  const Kernel &K = Q.K;
  if (Collective.Converged && !Collective.Count)
    return true;
  const Event Here = Q.First.at(Collective);
  Expr Sound = inGroup(Q, Here, Here.thread());
  if (Collective.Count) {
    const Expr Rank = K.Shape.warp() * K.Shape.Machine.WarpSize + Collective.Count;
    const Event Source = Here.by(Q.Grid.withRank(Here.thread(), Rank));
    Sound &= lt(Rank, K.Shape.blockSize()) & Source.happens() &
             inMask(Q, Collective.Operand, Here, Source.thread());
  }
  if (!Q.impossible(Here.happens() & ~Sound, Here))
    return false;
  // A lane that has left would change whom its warp elects.
  if (Collective.Instruction == "elect" && llvm::is_contained(Skippable, &Collective))
    return false;
  // A lane that skips a vote and makes another one is in the result of both.
  if (!Collective.Count && llvm::is_contained(Skippable, &Collective)) {
    const Expr Apart = mismatch(Q, Here, Here.by(Q.SameBlockThread.thread()));
    for (const Sync &Else : K.Syncs)
      if (const Event Votes = Q.SameBlockThread.at(Else);
          Else.Instruction == Collective.Instruction &&
          !Q.impossible(Apart & Votes.happens() & sequencedBefore(Here, Votes) &
                            eq(Collective.Operand, Votes(Else.Operand)),
                        {Here, Votes}))
        return false;
  }
  // Lanes meet by mask, so one that has skipped an earlier call would answer that call from here.
  return llvm::none_of(Skippable, [&](const Sync *Earlier) {
    const Event Waits = Q.SameBlockThread.at(*Earlier), Skipped = Waits.by(Here.thread());
    return Earlier->Instruction == Collective.Instruction &&
           !Q.impossible(mismatch(Q, Waits, Skipped) & sequencedBefore(Skipped, Here) &
                             Here.happens() & eq(Waits(Earlier->Operand), Here(Collective.Operand)),
                         {Here, Waits});
  });
}

/// Whether the whole block, or the whole warp, makes each instance of the sync together. Lanes meet
/// by mask, so one warp sync that some skip could pair any other with the wrong one.
bool groupMeets(Queries &Q, const Sync &Made) {
  return llvm::all_of(Q.K.Syncs, [&](const Sync &S) {
    if (S.Is != Made.Is || (S.Is == Sync::Kind::Block && &S != &Made))
      return true;
    const Event Here = Q.First.at(S), There = Here.by(Q.SameBlockThread.thread());
    return Q.impossible(mismatch(Q, Here, There), {Here, There});
  });
}

} // namespace

Likeness likenessOf(const Sync &S) {
  return {S.Instruction, S.Guard.node(), S.Operand.node(), S.In};
}

std::vector<const Sync *> skippableCollectives(Queries &Q) {
  std::vector<const Sync *> Skippable;
  std::map<Likeness, bool> Answers;
  for (const Sync &S : Q.K.Syncs) {
    if (S.Is != Sync::Kind::Collective || S.Converged || S.NonUniform)
      continue;
    const auto [Answer, New] = Answers.try_emplace(likenessOf(S));
    if (New) {
      const Event Here = Q.First.at(S), There = Here.by(Q.SameBlockThread.thread());
      Answer->second = !Q.impossible(mismatch(Q, Here, There), {Here, There});
    }
    if (Answer->second)
      Skippable.push_back(&S);
  }
  return Skippable;
}

std::set<SiteId> unsafeCollectives(Queries &Q) {
  std::set<SiteId> Unsafe;
  if (llvm::none_of(Q.K.Syncs, [](const Sync &S) { return S.Followed; }))
    return Unsafe;
  const std::vector<const Sync *> Skippable = skippableCollectives(Q);
  for (const Sync &S : Q.K.Syncs)
    if (S.Followed &&
        !(S.Is == Sync::Kind::Collective ? lanesMeet(Q, S, Skippable) : groupMeets(Q, S)))
      Unsafe.insert(S.Site);
  return Unsafe;
}

} // namespace gpurace::analysis
