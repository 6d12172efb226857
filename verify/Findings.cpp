#include "verify/Findings.h"

#include "frontend/device/vocabulary/Names.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "support/CpuTime.h"
#include "verify/SeparateBarrier.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/Function.h"

namespace gpurace {
using namespace ir;
using analysis::Candidate;
using End = runtime::RunResult::End;

namespace {

/// Candidates with one key, after which it stays `possible`.
constexpr unsigned MaxTries = 3;
/// The first candidates get every launch and fill that there is, and later ones the first launch.
constexpr unsigned ThoroughCandidates = 3;
/// For most runs, for one that skips loops, and for a last try.
constexpr uint64_t QuickSteps = 300'000, BriefSteps = 3'000'000, LongSteps = 30'000'000;
constexpr const char *OutOfSteps = "the run of its witness reached the limit on steps";
constexpr Fill Fills[] = {Fill::One, Fill::Random, Fill::Zero, Fill::Index};

std::string hindranceOf(const runtime::RunResult &Run) {
  if (Run.Ended == End::OutOfSteps)
    return OutOfSteps;
  return Run.Ended == End::Finished || Run.Ended == End::Stopped
             ? ""
             : "the run of its witness ended early: " + Run.Reason;
}

} // namespace

uint64_t Findings::work() const { return Q.C.work() + Q.Solver.work() + StepsTaken / 4; }

bool Findings::cares(SiteId A, SiteId B) {
  if (Tried.empty() && !Allowance.isStarted())
    return true;
  if (Options.VerdictOnly && OnNew.Confirmed > 0)
    return false;
  llvm::SmallVector<FindingKey, 2> Open = Keys.between(A, B);
  const bool IsDone = !Open.empty() && llvm::all_of(Open, [&](const FindingKey &Key) {
    const auto Found = Tried.find(Key);
    return Found != Tried.end() && Found->second.Tries >= MaxTries;
  });
  if (IsDone && (A != B || !Keys.hasOtherKeys(A)))
    return false;
  if (const auto Barrier = Open.empty() && A == B ? Tried.find(Keys.ofBarrier(A)) : Tried.end();
      Barrier != Tried.end() && Barrier->second.Tries >= MaxTries)
    return false;
  PairStart = work();
  if (Open.empty() ? Allowance.allows(0, PairStart) : llvm::any_of(Open, [&](const auto &Key) {
        return Allowance.allows(Key.Object, PairStart);
      }))
    return true;
  // A baseline or a suppression must not pass a kernel whose other pairs nobody looked at.
  if (!Limited)
    Limited = Note{userLocation(Ids.stack(A)),
                   "the proof stopped at the limit on looking for more findings"};
  return false;
}

void Findings::finish() {
  // Beside a defect, or what is not modelled, a mere candidate is likely to be an echo of that.
  // An accepted defect fails no run, so beside it the candidate has to stay.
  if (OnNew.Confirmed > 0) {
    const auto IsEcho = [this](const Finding &F) {
      return F.Level == Severity::Possible && !isAccepted(F);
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
  const Note New{userLocation(Ids.stack(At)), "the proof stopped at " + Reason};
  Allowance.start(work());
  if (!llvm::is_contained(Result.Obstacles, New))
    Result.Obstacles.push_back(New);
}

runtime::RunResult Findings::run(Attempt &Try, const Witness &Launch, uint64_t Steps) {
  Q.C.Watchdog();
  runtime::RunOptions How{.Rules = Options.Rules, .MaxSteps = Steps};
  How.StopAt = {Try.Found.Events[0].step().Site, Try.Found.Events[1].step().Site};
  const auto Timer = charge(Costs.Runs);
  runtime::RunResult Seen = runtime::run(Kernel, Launch, How);
  StepsTaken += Seen.Steps;
  Try.Spent.Steps += Seen.Steps;
  return Seen;
}

bool Findings::areSeparate(SiteId Barrier, SiteId Other) {
  if (Keys.ofBarrier(Barrier) == Keys.ofBarrier(Other))
    return false;
  const auto WaitsAt = [&](SiteId At) {
    Expr Waits = Q.C.truth(false);
    for (const Sync &S : Q.K.Syncs)
      if (S.Site == At && S.Is != Sync::Kind::Return)
        Waits |= Q.First.at(S).happens();
    return Waits;
  };
  return !Q.Solver.refutes(Q.K.Shape.Legal & WaitsAt(Barrier) & WaitsAt(Other));
}

bool Findings::adopt(const Attempt &Try, runtime::Observation Seen, Finding &Made) {
  const bool Diverges = Try.Found.Kind == FindingKind::BarrierDivergence;
  if (Diverges ? Seen.Kind != Try.Found.Kind
               : !isError(Seen.Kind) || !Keys.isRace(Try.Key, Seen.Kind, Seen.Sites))
    return false;
  Finding Shown = Made;
  Shown.Kind = Seen.Kind;
  Shown.Level = Severity::Error;
  Shown.Confirmed = Confirmation::Cpu;
  Shown.Sites.assign(Seen.Sites.begin(), Seen.Sites.end());
  for (Site &Each : Shown.Sites)
    Each.Frames = Ids.stack(Each.Id);
  if (Seen.Size > 0)
    Shown.Cell = vocabulary::nameCell(Kernel, Seen.Object, Seen.Offset, Seen.Size).Name;
  // A new divergence at another barrier stands for this one too. An accepted one would hide it.
  if (Diverges && Keys.ofBarrier(Seen.Sites[0].Id) != Try.Key &&
      (Try.IsAccepted || isAccepted(Shown))) {
    if (Keys.ofBarrier(Seen.Sites[1].Id) != Try.Key)
      return false;
    // Each of the two threads waits at a barrier that the other skips.
    std::swap(Shown.Sites[0], Shown.Sites[1]);
    std::swap(Shown.Sites[0].Does, Shown.Sites[1].Does);
  }
  // The candidate's explanation says nothing of another barrier.
  if (Diverges && Keys.ofBarrier(Shown.Sites[0].Id) != Try.Key)
    Shown.Notes.clear();
  if (Diverges && isAccepted(Shown) && areSeparate(Shown.Sites[0].Id, Shown.Sites[1].Id))
    Shown.Notes.push_back({userLocation(Shown.Sites[1].Frames), SeparateBarrierNote.str()});
  Made = std::move(Shown);
  return true;
}

Finding Findings::describe(const Candidate &Found, const analysis::Example *Given) {
  const FindingKey Key = Keys.of(Found);
  Finding Made{.Kind = Found.Kind,
               .Level = isError(Found.Kind) ? Severity::Possible : Severity::Warning,
               .Object = Keys.objectName(Key),
               .Barriers = Tried[Key].Barriers};
  if (!Found.Explanation.empty())
    Made.Notes.push_back({{}, Found.Explanation});
  for (const auto [At, Does] : llvm::zip(Found.Events, Found.Does))
    Made.Sites.push_back({At.step().Site, Ids.stack(At.step().Site), Does});
  if (Found.Does[0] <= Action::Atomic) {
    const Access &First = Found.Events[0].as<Access>();
    if (First.At.In->Untraced)
      Made.Cell = "memory behind a pointer that could not be traced";
    else if (Given && First.Size.isConst())
      Made.Cell = vocabulary::nameCell(Kernel, Given->Object, Given->Offset,
                                       static_cast<unsigned>(First.Size.value()))
                      .Name;
    else
      Made.Cell = vocabulary::nameObject(Kernel, First.At.In->Root);
  }
  if (!Given)
    return Made;
  Made.Replay = Given->Launch;
  Made.Replay.Arguments.resize(Kernel.arg_size());
  for (const auto [Each, By] : llvm::zip(Made.Sites, Given->Launch.Threads))
    Each.By = By;
  for (const auto &[Of, Value] : Given->Inputs)
    Made.Inputs.push_back(Of->IsPointer ? Input{toString(Of->Value), "nullptr"}
                                        : Input{Of->Name, toString(Value)});
  for (const Seed &Cell : llvm::ArrayRef(Given->Launch.Seeds).take_back(Given->Loaded)) {
    const vocabulary::Named Called =
        vocabulary::nameCell(Kernel, Cell.Object, Cell.Offset, Cell.Size);
    const int64_t Signed = llvm::SignExtend64(Cell.Value, 8 * Cell.Size);
    if (Made.Inputs.size() < 8)
      Made.Inputs.push_back(
          {Called.Name, Called.Holds == vocabulary::Named::Type::Signed
                            ? std::to_string(Signed)
                            : std::to_string(Cell.Value & llvm::maxUIntN(8 * Cell.Size))});
  }
  return Made;
}

bool Findings::shows(Attempt &Try, Witness Launch, uint64_t Steps, Finding &Made,
                     runtime::RunResult &Run) {
  Launch.Arguments.resize(Kernel.arg_size());
  for (const Fill Rest : Fills) {
    Launch.Rest = Rest;
    Run = run(Try, Launch, Steps);
    for (const runtime::Observation &Seen : Run.Seen)
      if (adopt(Try, Seen, Made)) {
        Made.Replay = Launch;
        return true;
      }
    if (Run.Ended == End::OutOfSteps && (Rest != Fill::One || Steps > QuickSteps))
      break;
    std::swap(Launch.Threads[0], Launch.Threads[1]);
  }
  return false;
}

bool Findings::confirm(Attempt &Try, analysis::Witnesses &Launches, const analysis::Example &Given,
                       Finding &Made) {
  const Candidate &Found = Try.Found;
  const Effort &Spent = Try.Spent;
  runtime::RunResult Run, Short;
  if (shows(Try, Given.Launch, QuickSteps, Made, Run))
    return true;
  // Where the two have met already and stored one value, running on would show nothing else.
  const bool Met = llvm::any_of(Run.Seen, [&](const runtime::Observation &Seen) {
    return Seen.Kind == FindingKind::SameValueWrite && Keys.isRace(Try.Key, Seen.Kind, Seen.Sites);
  });
  if (Run.Ended == End::OutOfSteps && !Met) {
    if (Given.Brief && shows(Try, *Given.Brief, BriefSteps, Made, Short))
      return true;
    if (const std::optional<analysis::Example> Wide =
            Spent.Steps < BriefSteps ? Launches.spread() : std::nullopt;
        Wide && !analysis::opaqueInputOf(Q.K, Found, Wide->Launch))
      if (Finding Other = describe(Found, &*Wide);
          shows(Try, Wide->Launch, 2 * QuickSteps, Other, Short)) {
        Made = std::move(Other);
        return true;
      }
    // A long run is for a collision that is certain, and on which the verdict still hangs.
    const bool Worth = Spent.Confirmed == 0 && !analysis::approximationIn(Q.K, Found.Collision);
    if (Spent.Steps < (Worth ? 2 * LongSteps : BriefSteps) &&
        shows(Try, Given.Launch, Worth && Spent.Steps < LongSteps ? LongSteps : BriefSteps, Made,
              Run))
      return true;
  }
  if (Try.Hindrance.empty())
    Try.Hindrance =
        Met ? "the two stored the same value in each run, which is not proved of every input"
            : hindranceOf(Run);
  return false;
}

void Findings::addWarpNote(const Candidate &Found, Finding &Made) const {
  const auto RankOf = [&](const Site &Each) {
    const Dim3 &Size = Made.Replay.BlockDim, &Index = Each.By.Thread;
    return Index[0] + Size[0] * (Index[1] + Size[1] * Index[2]);
  };
  if (Found.Does[0] > Action::Atomic || Options.Rules.WarpSync != 0 || !Found.Explanation.empty())
    return;
  const bool Volatile = Found.Events[0].as<Access>().Volatile;
  const bool OneWarp =
      Made.Sites[0].By.Block == Made.Sites[1].By.Block && Made.Sites[0].By != Made.Sites[1].By &&
      RankOf(Made.Sites[0]) / Nvptx.WarpSize == RankOf(Made.Sites[1]) / Nvptx.WarpSize;
  if (!OneWarp || (!Found.WithinWarp && !Volatile)) {
    if (Volatile)
      Made.Notes.push_back({{}, "'volatile' orders nothing between threads"});
    return;
  }
  // No sync fits between two lanes that make one store at once.
  if (Made.Sites[0].Id == Made.Sites[1].Id)
    return;
  const auto [First, Last] = std::minmax(Made.Sites[0].Id, Made.Sites[1].Id);
  for (SiteId Id = First; Id < Last; ++Id)
    if (const auto Operation = vocabulary::opOf(Ids.instruction(Id));
        Operation >= vocabulary::Op::Shuffle && Operation <= vocabulary::Op::WarpReduce) {
      Made.Notes.push_back({userLocation(Ids.stack(Id)),
                            "a shuffle or a vote orders no memory; '__syncwarp()' does"});
      return;
    }
  Made.Notes.push_back({{},
                        std::string("the lanes of a warp do not run in lock-step") +
                            (Volatile ? ", and 'volatile' orders nothing" : "") +
                            "; '__syncwarp()' orders them"});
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

std::optional<Finding> Findings::decide(Attempt &Try) {
  const Candidate &Found = Try.Found;
  analysis::Witnesses Launches(Q, Found);
  std::optional<Finding> Shown;
  while (const std::optional<analysis::Example> Given = Launches.next()) {
    Finding Made = describe(Found, &*Given);
    if (const Expr Opaque = analysis::opaqueInputOf(Q.K, Found, Given->Launch)) {
      if (Found.Undecided && !Launches.solved())
        break;
      Made.Notes.push_back({{},
                            "it needs a value of '" + toString(Opaque) +
                                "', which host code computes in a way that is not followed"});
      return Made;
    }
    if (Options.Confirm && confirm(Try, Launches, *Given, Made)) {
      addWarpNote(Found, Made);
      return Made;
    }
    if (!Shown)
      Shown = std::move(Made);
    // A mere guess that is too long to run is not worth a larger launch.
    if (!Options.Confirm || Try.Spent.Confirmed + Try.Spent.Unconfirmed >= ThoroughCandidates ||
        (Try.Hindrance == OutOfSteps && Try.Spent.Steps > BriefSteps &&
         analysis::approximationIn(Q.K, Found.Collision)))
      break;
  }
  if (Found.Undecided)
    return std::nullopt;
  Finding Made = Shown ? std::move(*Shown) : describe(Found, nullptr);
  if (const Unknown *Loose = analysis::approximationIn(Q.K, Found.Collision))
    Made.Notes.push_back(
        {userLocation(Ids.stack(Loose->Site)),
         "it rests on an approximation: the analysis does not follow " + Loose->What});
  else if (Options.Confirm && Try.Hindrance.empty())
    Try.Hindrance =
        "the analysis found nothing that orders the two, but no run showed them collide";
  if (!Try.Hindrance.empty())
    Made.Notes.push_back({{}, Try.Hindrance});
  return Made;
}

bool Findings::mayBeAccepted(const Candidate &Found) {
  Finding Guess = describe(Found, nullptr);
  if (isAccepted(Guess))
    return true;
  Guess.Kind = Guess.Kind == FindingKind::ReadWriteRace ? FindingKind::WriteWriteRace
                                                        : FindingKind::ReadWriteRace;
  return Keys.hasBothKinds(Found) && isAccepted(Guess);
}

void Findings::consider(const Candidate &Found) {
  const FindingKey Key = Keys.of(Found);
  const auto [Entry, IsFirst] = Tried.try_emplace(Key);
  Progress &State = Entry->second;
  if (IsFirst)
    State.Barriers = Keys.barriersBetween(Found);
  if (!isError(Found.Kind)) {
    if (!State.Index)
      if (const std::optional<analysis::Example> Given = analysis::Witnesses(Q, Found).next())
        record(Key, describe(Found, &*Given));
    return;
  }
  if (State.Tries >= MaxTries)
    return;

  const uint64_t Start = work(), StepsBefore = StepsTaken;
  Attempt Try{Found, Key, mayBeAccepted(Found)};
  Try.Spent = Try.IsAccepted ? OnAccepted : OnNew;
  std::optional<Finding> Made = decide(Try);
  const bool IsDefect = Made && Made->Level == Severity::Error;
  State.Tries += IsDefect || !Options.Confirm ? MaxTries : 1;

  const bool IsFree = IsDefect ? isAccepted(*Made) : Try.IsAccepted;
  Effort &Account = IsFree ? OnAccepted : OnNew;
  ++(IsDefect ? Account.Confirmed : Account.Unconfirmed);
  Account.Steps += StepsTaken - StepsBefore;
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
      Made->Kind == FindingKind::BarrierDivergence ? Keys.ofBarrier(Made->Sites[0].Id) : Key;
  record(Shown, std::move(*Made));
}

} // namespace gpurace
