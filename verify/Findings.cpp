#include "verify/Findings.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace {
using namespace ir;
using analysis::Candidate;

uint64_t Findings::work() const { return In.Q.C.work() + In.Q.Solver.work() + In.Steps / 4; }

bool Findings::cares(SiteId A, SiteId B) {
  if (Tried.empty() && !Allowance.isStarted())
    return true;
  if (In.Options.VerdictOnly && OnNew.Confirmed > 0)
    return false;
  llvm::SmallVector<FindingKey, 2> Open = In.Keys.between(A, B);
  const bool IsDone = !Open.empty() && llvm::all_of(Open, [&](const FindingKey &Key) {
    const auto Found = Tried.find(Key);
    return Found != Tried.end() && Found->second.Tries >= budget::CandidatesOfFinding;
  });
  const bool MayBeOther = A == B && In.Options.Rules.seeksFurther();
  if (IsDone && !MayBeOther && (A != B || !In.Keys.hasOtherKeys(A)))
    return false;
  if (const auto Barrier =
          Open.empty() && A == B && !MayBeOther ? Tried.find(In.Keys.ofBarrier(A)) : Tried.end();
      Barrier != Tried.end() && Barrier->second.Tries >= budget::CandidatesOfFinding)
    return false;
  PairStart = work();
  const Budget *Reached = Open.empty() ? Allowance.reached(0, PairStart) : nullptr;
  for (const FindingKey &Key : Open)
    if (Reached = Allowance.reached(Key.Object, PairStart); !Reached)
      break;
  if (!Reached)
    return true;
  In.Q.C.Budgets.note(*Reached);
  // A baseline or a suppression must not pass a kernel whose other pairs nobody looked at.
  if (!Limited)
    Limited = Note{userLocation(In.Ids.stack(A)),
                   "the proof stopped at the limit on looking for more findings"};
  return false;
}

void Findings::finish() {
  // Beside a defect, or what is not modelled, a mere candidate is likely to be an echo of that.
  // An accepted defect fails no run, so beside it the candidate has to stay.
  if (OnNew.Confirmed > 0) {
    const auto IsEcho = [this](const Finding &F) {
      return F.Level == Severity::Possible && !In.isAccepted(F);
    };
    if (const auto First = llvm::find_if(Result.Findings, IsEcho);
        First != Result.Findings.end() && !Limited)
      Limited = Note{userLocation(First->Sites[0].Frames),
                     "the proof stopped at a candidate that no run showed, beside a defect"};
    llvm::erase_if(Result.Findings, IsEcho);
  } else if (OnAccepted.Confirmed == 0 && !Result.Obstacles.empty()) {
    llvm::erase_if(Result.Findings, [](const Finding &F) { return F.Level == Severity::Possible; });
  }
  if (Limited)
    Result.Obstacles.push_back(*Limited);
}

void Findings::stopped(SiteId At, const std::string &Reason) {
  const Note New{userLocation(In.Ids.stack(At)), "the proof stopped at " + Reason};
  Allowance.start(work());
  if (!llvm::is_contained(Result.Obstacles, New))
    Result.Obstacles.push_back(New);
}

/// One finding for each key: the gravest.
void Findings::record(const FindingKey &Key, Finding Made) {
  std::optional<size_t> &Index = Tried[Key].Index;
  if (!Index) {
    Index = Result.Findings.size();
    Result.Findings.push_back(std::move(Made));
  } else if (Made.Level < Result.Findings[*Index].Level) {
    Result.Findings[*Index] = std::move(Made);
  }
}

void Findings::consider(const Candidate &Found) {
  const FindingKey Key = In.Keys.of(Found);
  const auto [Entry, IsFirst] = Tried.try_emplace(Key);
  Progress &State = Entry->second;
  if (IsFirst)
    State.Barriers = In.Keys.barriersBetween(Found);
  Confirmer Runs(In, Found, State.Barriers);
  if (!isError(Found.Kind)) {
    if (!State.Index)
      if (const std::optional<analysis::Example> Given = analysis::Witnesses(In.Q, Found).next())
        record(Key, Runs.describe(&*Given));
    return;
  }
  if (State.Tries >= budget::CandidatesOfFinding)
    return;

  const uint64_t Start = work();
  const bool MayBeAccepted = Runs.mayBeAccepted();
  std::optional<Finding> Made = Runs.decide(MayBeAccepted ? OnAccepted : OnNew);
  const bool IsDefect = Made && Made->Level == Severity::Error;
  State.Tries += IsDefect || !In.Options.Confirm ? budget::CandidatesOfFinding.Value : 1;

  const bool IsFree = IsDefect ? In.isAccepted(*Made) : MayBeAccepted;
  Effort &Account = IsFree ? OnAccepted : OnNew;
  ++(IsDefect ? Account.Confirmed : Account.Unconfirmed);
  if (IsFree) {
    Allowance.refund(work() - PairStart);
    PairStart = work();
  } else if (IsDefect) {
    Allowance.addDefect(Key.Object, work());
  } else {
    Allowance.start(Start);
    Allowance.addUnconfirmed(Key.Object);
  }

  if (!Made)
    return stopped(Found.Events[0].step().Site, "the solver's limit on work");
  const FindingKey Shown =
      hangs(Made->Kind) ? In.Keys.ofBarrier(Made->Sites[0].Id, Made->Kind) : Key;
  if (IsDefect && OnDefect)
    OnDefect(*Made);
  record(Shown, std::move(*Made));
}

} // namespace gpurace
