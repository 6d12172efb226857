#include "analysis/Collectives.h"

#include "analysis/Masks.h"
#include "analysis/Offer.h"
#include "ir/Explanations.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

namespace {

/// The steps of one reduction share all this, and so need one question.
using Likeness = std::tuple<llvm::StringRef, const Node *, const Node *, const Loop *>;

Likeness likenessOf(const Sync &S) {
  return {S.Instruction, S.Guard.node(), S.Operand.node(), S.In};
}

bool isCollective(const Sync &S) { return S.Is == Kind::Collective; }

} // namespace

/// Those that a lane of the mask may not come to, or come to with another mask.
llvm::ArrayRef<const Sync *> Collectives::skippable() {
  if (Skippable)
    return *Skippable;
  Skippable.emplace();
  std::map<Likeness, bool> Answers;
  for (const Sync &S : K.Syncs) {
    if (!isCollective(S) || S.Converged)
      continue;
    const auto [Answer, New] = Answers.try_emplace(likenessOf(S));
    if (New) {
      const Event Here = Q.First.at(S), There = Here.by(Q.SameBlockThread.thread());
      Answer->second = !Q.impossible(Groups.mismatch(Here, There), {Here, There});
    }
    if (Answer->second)
      Skippable->push_back(&S);
  }
  return *Skippable;
}

/// That a lane is at a sync which cannot end while another lane is at the collective `Here`.
Expr Collectives::waitsInstead(const Event &Here, const Event &Waits) const {
  const Sync &S = Here.as<Sync>(), &Else = Waits.as<Sync>();
  const Expr Holds = Groups.holdsUp(Waits, Here);
  return Else.Instruction == S.Instruction ? Holds & ~eq(Here(S.Operand), Waits(Else.Operand))
                                           : Holds;
}

/// For `if (odd) x = shfl(a); else x = shfl(b);`: no lane comes to another sync while it has made
/// fewer collectives of this kind than one that waits for it.
bool Collectives::meetByCount(const Sync &Like) {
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
          !Q.impossible(Stuck & Groups.inGroup(Here, Waits.thread()) &
                            (le(Other, Own) | ~eq(Here(S.Operand), Waits(S.Operand))),
                        {Here, Waits}))
        return false;
    }
  return Entry->second = true;
}

// A lane that falls behind has skipped some call, and waits at a sync after that one.
void Collectives::reportStuck(const Sync &S, CandidateSink &Sink) {
  const Event Here = Q.First.at(S);
  const Expr Apart = Groups.mismatch(Here, Here.by(Q.SameBlockThread.thread()));
  for (const Sync &Else : K.Syncs) {
    const Event Waits = Q.SameBlockThread.at(Else);
    const Expr Stuck = Apart & waitsInstead(Here, Waits);
    if (Stuck.isFalse() || Q.impossible(Stuck, {Here, Waits}))
      continue;
    if (meetByCount(S) || offerDivergence(Q, Sink, Stuck, Here, Waits))
      return;
  }
}

void Collectives::check(CandidateSink &Sink) {
  std::set<Likeness> Seen;
  for (const Sync &S : K.Syncs) {
    if (!isCollective(S) || S.Converged || !Seen.insert(likenessOf(S)).second)
      continue;
    const Event Here = Q.First.at(S);
    if (!offerMisuse(Q, Sink, Here.happens() & ~Groups.inGroup(Here, Here.thread()), Here,
                     explanation::MaskLacksCaller) &&
        llvm::is_contained(skippable(), &S))
      reportStuck(S, Sink);
  }
}

bool Collectives::lanesMeet(const Sync &Collective) {
  if (Collective.Converged && !Collective.Count)
    return true;
  const Event Here = Q.First.at(Collective);
  Expr Sound = Groups.inGroup(Here, Here.thread());
  if (Collective.Count) {
    const Expr Rank = K.Shape.warp() * Nvptx.WarpSize + Collective.Count;
    const Event Source = Here.by(Q.Grid.withRank(Here.thread(), Rank));
    Sound &= lt(Rank, K.Shape.blockSize()) & Source.happens() &
             inMask(Q, Collective.Operand, Here, Source.thread());
  }
  if (!Q.impossible(Here.happens() & ~Sound, Here))
    return false;
  // A lane that skips a vote and makes another one is in the result of both.
  if (!Collective.Count && llvm::is_contained(skippable(), &Collective)) {
    const Expr Apart = Groups.mismatch(Here, Here.by(Q.SameBlockThread.thread()));
    for (const Sync &Else : K.Syncs)
      if (const Event Votes = Q.SameBlockThread.at(Else);
          Else.Instruction == Collective.Instruction &&
          !Q.impossible(Apart & Votes.happens() & before(Here, Votes) &
                            eq(Collective.Operand, Votes(Else.Operand)),
                        {Here, Votes}))
        return false;
  }
  // Lanes meet by mask, so one that has skipped an earlier call would answer that call from here.
  return llvm::none_of(skippable(), [&](const Sync *Earlier) {
    const Event Waits = Q.SameBlockThread.at(*Earlier), Skipped = Waits.by(Here.thread());
    return Earlier->Instruction == Collective.Instruction &&
           !Q.impossible(Groups.mismatch(Waits, Skipped) & before(Skipped, Here) & Here.happens() &
                             eq(Waits(Earlier->Operand), Here(Collective.Operand)),
                         {Here, Waits});
  });
}

std::set<SiteId> Collectives::unsafe() {
  std::set<SiteId> Unsafe;
  for (const Sync &S : K.Syncs)
    if (S.Followed && !lanesMeet(S))
      Unsafe.insert(S.Site);
  return Unsafe;
}

} // namespace gpurace::analysis
