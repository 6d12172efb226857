#include "verify/Confirmer.h"

#include "frontend/device/vocabulary/Names.h"
#include "ir/Explanations.h"
#include "runtime-check/cpu/Variants.h"
#include "support/Budgets.h"
#include "support/CpuTime.h"
#include "verify/Causes.h"
#include "verify/DescribeCandidate.h"
#include "verify/InvalidLaunch.h"
#include "verify/SeparateBarrier.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/PatternMatch.h"

#include <list>

namespace gpurace {
using namespace ir;
using analysis::Example;
using End = runtime::RunResult::End;

namespace {

constexpr const char *OutOfSteps = "the run of its witness reached the limit on steps";

/// A store to a bit-field loads the word around it, whose other bits may never be used.
bool keepsOtherBits(const llvm::Instruction &I) {
  using namespace llvm::PatternMatch;
  if (!llvm::isa<llvm::LoadInst>(I) || !I.hasOneUse() ||
      !match(I.user_back(), m_And(m_Value(), m_Constant())))
    return false;
  const llvm::Instruction *Word = I.user_back();
  if (Word->hasOneUse() && Word->user_back()->getOpcode() == llvm::Instruction::Or)
    Word = Word->user_back();
  return llvm::any_of(Word->users(), [&](const llvm::User *By) {
    return match(By, m_Store(m_Value(), m_Specific(I.getOperand(0))));
  });
}

std::string hindranceOf(const runtime::RunResult &Run) {
  if (Run.Ended == End::OutOfSteps)
    return OutOfSteps;
  return Run.Ended == End::Finished || Run.Ended == End::Stopped
             ? ""
             : "the run of its witness ended early: " + Run.Reason;
}

} // namespace

Finding Confirmer::describe(const Example *Given) const {
  Finding Made = describeCandidate(In.Kernel, In.Ids, Found, Given);
  if (isRace(Found.Kind) && In.Q.K.ordersInPart())
    Made.Replay.Judged = commonSpaces(Found.Events[0].as<Access>(), Found.Events[1].as<Access>());
  Made.Object = In.Keys.objectName(Key);
  Made.Barriers = Barriers;
  addLinkNotes(In.Kernel, In.Ids, In.Q.K, Found, Made);
  addCause(In.Kernel, In.Q.K, Found, Made);
  return Made;
}

std::string Confirmer::unusualInput(const analysis::Witnesses &Launches) const {
  if (const Expr Opaque = analysis::opaqueDistanceOf(In.Q.K, Found))
    return "it needs two pointers to overlap, at a distance that depends on '" + toString(Opaque) +
           "', which host code computes in a way that is not followed";
  // The code that sets the sizes is in sight, and may well set none that races.
  const ir::Kernel &K = In.Q.K;
  if (llvm::all_of(K.Shape.BlockDim, [](Expr Size) { return Size.has(HostOpaque); }) &&
      llvm::any_of(K.PossibleOverlaps,
                   [](const PossibleOverlap &Each) { return !Each.First && !Each.Second; }))
    return explanation::LostLaunch;
  return Launches.areOrdinary() ? "" : explanation::UnusualInputs;
}

bool Confirmer::mayBeAccepted() const {
  Finding Guess = describe(nullptr);
  if (In.isAccepted(Guess))
    return true;
  Guess.Kind = Guess.Kind == FindingKind::ReadWriteRace ? FindingKind::WriteWriteRace
                                                        : FindingKind::ReadWriteRace;
  return In.Keys.hasBothKinds(Found) && In.isAccepted(Guess);
}

bool Confirmer::areSeparate(SiteId Barrier, SiteId Other) {
  if (In.Keys.ofBarrier(Barrier) == In.Keys.ofBarrier(Other))
    return false;
  const auto WaitsAt = [&](SiteId At) {
    Expr Waits = In.Q.C.truth(false);
    for (const Sync &S : In.Q.K.Syncs)
      if (S.Site == At && S.Is != Sync::Kind::Return)
        Waits |= In.Q.First.at(S).happens();
    return Waits;
  };
  return !In.Q.Solver.refutes(In.Q.K.Shape.Legal & WaitsAt(Barrier) & WaitsAt(Other));
}

bool Confirmer::adopt(runtime::Observation Seen, Finding &Made) {
  // A run sees an overflow only at the address that it spoils.
  if (Found.Kind == FindingKind::IndexOverflow) {
    if (Seen.Kind != Found.Kind || Seen.Sites[0].By != Made.Sites[0].By)
      return false;
    std::tie(Made.Level, Made.Confirmed) = std::pair(Severity::Error, Confirmation::Cpu);
    Made.Notes.push_back(
        {userLocation(In.Ids.stack(Seen.Sites[0].Id)), "this access then goes to the wrong place"});
    return true;
  }
  if (Seen.Kind == FindingKind::UninitialisedRead &&
      keepsOtherBits(In.Ids.instruction(Seen.Sites[0].Id)))
    return false;
  const bool Diverges = hangs(Found.Kind);
  if (Diverges ? !hangs(Seen.Kind) || !In.Options.Rules.seeks(Seen.Kind)
               : !isError(Seen.Kind) || !In.Keys.matches(Key, Seen.Kind, Seen.Sites))
    return false;
  if (Found.NeedsOwnThreads &&
      !std::ranges::is_permutation(Made.Replay.Threads,
                                   std::array{Seen.Sites[0].By, Seen.Sites[1].By}))
    return false;
  Finding Shown = Made;
  Shown.Kind = Seen.Kind;
  Shown.Level = Severity::Error;
  Shown.Confirmed = Confirmation::Cpu;
  Shown.Sites.assign(Seen.Sites.begin(), Seen.Sites.begin() + Found.Events.size());
  for (Site &Each : Shown.Sites)
    Each.Frames = In.Ids.stack(Each.Id);
  if (Seen.Size > 0)
    Shown.Cell = vocabulary::nameCell(In.Kernel, Seen.Object, Seen.Offset, Seen.Size).Name;
  // A new divergence at another barrier stands for this one too. An accepted one would hide it.
  if (Diverges && In.Keys.ofBarrier(Seen.Sites[0].Id, Seen.Kind) != Key &&
      (mayBeAccepted() || In.isAccepted(Shown))) {
    if (Seen.Kind == FindingKind::Deadlock || In.Keys.ofBarrier(Seen.Sites[1].Id) != Key)
      return false;
    // Each of the two threads waits at a barrier that the other skips.
    std::swap(Shown.Sites[0], Shown.Sites[1]);
    std::swap(Shown.Sites[0].Does, Shown.Sites[1].Does);
  }
  // The candidate's explanation says nothing of another barrier.
  if (Diverges && In.Keys.ofBarrier(Shown.Sites[0].Id, Shown.Kind) != Key)
    Shown.Notes.clear();
  if (!Seen.Note.empty()) {
    llvm::erase_if(Shown.Notes,
                   [&](const Note &Each) { return Each.Message == Found.Explanation; });
    Shown.Notes.push_back({{}, Seen.Note});
  }
  if (Shown.Kind == FindingKind::BarrierDivergence && In.isAccepted(Shown) &&
      areSeparate(Shown.Sites[0].Id, Shown.Sites[1].Id))
    Shown.Notes.push_back({userLocation(Shown.Sites[1].Frames), SeparateBarrierNote.str()});
  Made = std::move(Shown);
  return true;
}

bool Confirmer::storedOneValue(const runtime::RunResult &Run) const {
  return llvm::any_of(Run.Seen, [&](const runtime::Observation &Seen) {
    return Seen.Kind == FindingKind::SameValueWrite && In.Keys.matches(Key, Seen.Kind, Seen.Sites);
  });
}

std::optional<Finding> Confirmer::run(const Example &Given, uint64_t Steps,
                                      runtime::RunResult &Last) {
  Finding Made = describe(&Given);
  runtime::RunOptions How{.Rules = In.Options.Rules.toShow(Found.Kind),
                          .MaxSteps = Steps,
                          .MaxBlocks = budget::RunBlocks};
  How.StopAt = {Found.Events.front().step().Site, Found.Events.back().step().Site};
  How.SkipsLoops = Steps == budget::SkippingRunSteps;
  const auto Shows = [&](runtime::RunResult &Result) {
    In.Q.C.Watchdog();
    {
      const auto Timer = charge(In.Costs.Runs);
      Result = runtime::run(In.Kernel, Made.Replay, How);
    }
    In.Steps += Result.Steps;
    ShowedOthers |= llvm::any_of(Result.Seen, [](const auto &Seen) { return isError(Seen.Kind); });
    return llvm::any_of(Result.Seen, [&](const auto &Seen) { return adopt(Seen, Made); });
  };
  for (const Fill Rest : {Fill::One, Fill::Random, Fill::Zero, Fill::Index}) {
    Made.Replay.Rest = Rest;
    if (Shows(Last))
      return Made;
    if (How.SkipsLoops || (Last.Ended == End::OutOfSteps &&
                           (Rest != Fill::One || ((IsLongKernel || Steps > budget::ShortRunSteps) &&
                                                  !storedOneValue(Last)))))
      break;
    std::swap(Made.Replay.Threads[0], Made.Replay.Threads[1]);
  }

  Made.Replay.Rest = Fill::One;
  std::vector<Witness> Variants;
  if (Last.Ended == End::Finished && !Last.SkippedLoops)
    Variants = runtime::withLastBlocks(In.Kernel, Made.Replay, How.MaxBlocks);
  if (Steps == budget::ShortRunSteps)
    llvm::append_range(Variants, runtime::withSpecialValues(In.Kernel, Made.Replay));
  if (Found.Kind == FindingKind::Deadlock && Last.Ended == End::Finished)
    Variants.emplace_back(Made.Replay).FirstIsSlow = true;
  for (Witness &Each : Variants) {
    Made.Replay = std::move(Each);
    if (runtime::RunResult Unusual; !Shows(Unusual))
      continue;
    if (Made.Replay.Rest != Fill::One)
      Made.Notes.push_back({{},
                            Made.Replay.Rest == Fill::Infinity
                                ? "the floating-point inputs of that run are infinite"
                                : "the floating-point inputs of that run are NaN"});
    return Made;
  }
  return std::nullopt;
}

std::optional<Finding> Confirmer::confirm(analysis::Witnesses &Launches, const Example &Given,
                                          Effort &Spent) {
  runtime::RunResult Last;
  IsLongKernel = Spent.SkippingSteps > 0;
  if (std::optional<Finding> Shown = run(Given, budget::ShortRunSteps, Last))
    return Shown;
  // Where the two have met already, running on would show nothing else.
  if (Hindrance.empty())
    Hindrance =
        storedOneValue(Last)
            ? "the two stored the same value in each run, which is not proved of every input"
            : hindranceOf(Last);
  if (storedOneValue(Last) || Last.Ended != End::OutOfSteps || (isBrief() && ShowedOthers))
    return std::nullopt;

  // The likeliest to end soon come first.
  std::list<Example> Forms;
  if (Given.Brief)
    Forms.emplace_back(Given).Launch = *Given.Brief;
  if (const std::optional<Example> Wide = Launches.spread(); Wide)
    Forms.push_back(*Wide);
  const Example *const AsItIs = &Forms.emplace_back(Given);
  const bool Certain = Spent.Confirmed == 0 && !Found.IsGuess &&
                       (!Found.InPipeline || Tried == 0) &&
                       !analysis::approximationIn(In.Q.K, Found.Collision);
  const Budget &Longest = Certain ? budget::LongRunSteps : budget::MediumRunSteps;
  for (const uint64_t Steps : {budget::ShortRunSteps, budget::MediumRunSteps, budget::LongRunSteps})
    for (auto Form = Forms.begin(); Form != Forms.end() && Steps <= Longest;) {
      const bool IsShort = Steps == budget::ShortRunSteps;
      if (IsShort ? &*Form == AsItIs : Spent.Steps >= Steps) {
        ++Form;
        continue;
      }
      const uint64_t Before = In.Steps;
      std::optional<Finding> Shown = run(*Form, Steps, Last);
      Spent.Steps += IsShort ? 0 : In.Steps - Before;
      if (Shown)
        return Shown;
      Form = Last.Ended == End::OutOfSteps && !storedOneValue(Last) ? std::next(Form)
                                                                    : Forms.erase(Form);
    }
  if (Forms.empty()) {
    Hindrance = hindranceOf(Last);
    return std::nullopt;
  }
  // A skipped loop leaves no picture and no bundle, so this comes last.
  if (Spent.SkippingSteps < budget::SkippingKernelSteps) {
    const uint64_t Before = In.Steps;
    std::optional<Finding> Shown = run(Given, budget::SkippingRunSteps, Last);
    Spent.SkippingSteps += In.Steps - Before;
    if (Shown)
      return Shown;
  }
  In.Q.C.Budgets.note(Longest);
  return std::nullopt;
}

std::optional<Finding> Confirmer::decide(Effort &Spent) {
  if (Found.Launch) {
    Finding Made = describe(nullptr);
    if (!addFailingInputs(In.Q.Solver, Found, Made))
      return std::nullopt;
    if (In.Options.Confirm)
      std::tie(Made.Level, Made.Confirmed) = std::pair(Severity::Error, Confirmation::Cpu);
    return Made;
  }
  const ir::Kernel &K = In.Q.K;
  const Unknown *Loose = analysis::approximationIn(K, Found.Collision);
  analysis::Witnesses Launches(In.Q, Found,
                               In.Ids.stack(Found.Events[0].step().Site).back().InLibrary);
  std::optional<Finding> First;

  while (const std::optional<Example> Given = Launches.next()) {
    if (const std::string Unusual = unusualInput(Launches); !Unusual.empty()) {
      if (Found.Undecided && !Launches.solved())
        break;
      Finding Made = describe(&*Given);
      Made.Notes.push_back({{}, Unusual});
      return Made;
    }
    if (!First)
      First = describe(&*Given);
    if (!In.Options.Confirm ||
        (Found.IsGuess && In.Q.C.Budgets.exceeds(In.Steps, budget::GuessSteps)))
      break;
    if (std::optional<Finding> Shown = confirm(Launches, *Given, Spent)) {
      addWarpNote(In.Ids, In.Options.Rules, Found, *Shown);
      return Shown;
    }
    // A mere guess that is too long to run is not worth a larger launch.
    if (In.Q.C.Budgets.exceeds(Spent.Confirmed + Spent.Unconfirmed + 1,
                               budget::ThoroughCandidates) ||
        (Hindrance == OutOfSteps && Loose) ||
        (isBrief() && (ShowedOthers || ++Tried >= budget::PipelineWitnesses)))
      break;
  }
  if (Found.Undecided)
    return std::nullopt;
  Finding Made = First ? std::move(*First) : describe(nullptr);
  if (Loose)
    Made.Notes.push_back(
        {userLocation(In.Ids.stack(Loose->Site)),
         "it rests on an approximation: the analysis does not follow " + Loose->What});
  else if (In.Options.Confirm && Hindrance.empty())
    Hindrance =
        isRace(Found.Kind)
            ? "the analysis found nothing that orders the two, but no run showed them collide"
            : "no run showed it";
  if (!Hindrance.empty())
    Made.Notes.push_back({{}, Hindrance});
  return Made;
}

} // namespace gpurace
