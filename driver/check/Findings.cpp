#include "driver/check/Findings.h"

#include "ir/CpuTime.h"
#include "vocabulary/Names.h"
#include "vocabulary/Vocabulary.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/Function.h"

namespace gpurace::driver {
using namespace ir;
using analysis::Candidate;
using End = runtime::RunResult::End;

namespace {

/// Past these a kernel's verdict is settled, and more findings would only repeat its fault.
constexpr unsigned MaxConfirmed = 16, MaxUnconfirmed = 12, MaxEchoes = 3, MaxTriesOfLines = 3;
/// The first candidates get every launch and fill that there is, and later ones the first launch.
constexpr unsigned ThoroughCandidates = 3;
/// For most runs, for one that skips loops, and for a last try.
constexpr uint64_t QuickSteps = 300'000, BriefSteps = 3'000'000, LongSteps = 30'000'000;
/// What the search may spend once a kernel can no longer be verified: a few seconds.
constexpr uint64_t MoreWork = 16'000'000;
constexpr const char *OutOfSteps = "the run of its witness reached the limit on steps";
constexpr Fill Fills[] = {Fill::One, Fill::Random, Fill::Zero, Fill::Index};

bool isError(FindingKind Kind) { return Kind <= FindingKind::BarrierDivergence; }

std::string hindranceOf(const runtime::RunResult &Run) {
  if (Run.Ended == End::OutOfSteps)
    return OutOfSteps;
  return Run.Ended == End::Finished || Run.Ended == End::Stopped
             ? ""
             : "the run of its witness ended early: " + Run.Reason;
}

} // namespace

Findings::Lines Findings::linesOf(SiteId A, SiteId B) {
  const auto Line = [this](SiteId Id) {
    const auto [Entry, New] = LineOf.try_emplace(Id);
    if (New) {
      Entry->second = userLocation(Ids.stack(Id));
      Entry->second.Column = 0;
    }
    return Entry->second;
  };
  const Location First = Line(A), Second = Line(B);
  return std::minmax(First, Second);
}

uint64_t Findings::work() const { return Ask.C.work() + Ask.Solver.work() + StepsTaken / 4; }

bool Findings::cares(SiteId A, SiteId B) {
  if (WorkLimit == 0)
    return true;
  if (Options.VerdictOnly && Confirmed > 0)
    return false;
  const auto Found = Tried.find(linesOf(A, B));
  if (Found != Tried.end() && Found->second >= MaxTriesOfLines)
    return false;
  if (Confirmed < MaxConfirmed && Unconfirmed < (Confirmed > 0 ? MaxEchoes : MaxUnconfirmed) &&
      work() < WorkLimit)
    return true;
  // A baseline or a suppression must not pass a kernel whose other pairs nobody looked at.
  if (!Limited)
    Limited = Note{userLocation(Ids.stack(A)),
                   "the proof stopped at the limit on looking for more findings"};
  return false;
}

void Findings::finish() {
  // Beside a defect, or what is not modelled, a mere candidate is likely to be an echo of that.
  const auto Doubtful = [](const Finding &F) { return F.Level == Severity::Possible; };
  if (const auto First = llvm::find_if(Result.Findings, Doubtful);
      Confirmed > 0 && First != Result.Findings.end() && !Limited)
    Limited = Note{userLocation(First->Sites[0].Frames),
                   "the proof stopped at a candidate that no run showed, beside a defect"};
  if (Confirmed > 0 || !Result.Obstacles.empty())
    llvm::erase_if(Result.Findings, Doubtful);
  if (Limited)
    Result.Obstacles.push_back(*Limited);
}

void Findings::stopped(SiteId At, const std::string &Reason) {
  const Note New{userLocation(Ids.stack(At)), "the proof stopped at " + Reason};
  if (WorkLimit == 0)
    WorkLimit = 2 * work() + MoreWork;
  if (!llvm::is_contained(Result.Obstacles, New))
    Result.Obstacles.push_back(New);
}

runtime::RunResult Findings::run(const Witness &Launch, const Candidate &Aim, uint64_t Steps) {
  Ask.C.Watchdog();
  runtime::RunOptions How{.Rules = Options.Rules, .MaxSteps = Steps};
  How.StopAt = {Aim.Moments[0].step().Site, Aim.Moments[1].step().Site};
  const auto Timer = charge(Costs.Runs);
  runtime::RunResult Seen = runtime::run(Kernel, Launch, How);
  StepsTaken += Seen.Steps;
  return Seen;
}

void Findings::adopt(const runtime::Observation &Seen, Finding &Made) const {
  Made.Kind = Seen.Kind;
  Made.Level = Severity::Error;
  Made.Confirmed = Confirmation::Cpu;
  Made.Sites = Seen.Sites;
  for (Site &Each : Made.Sites)
    Each.Frames = Ids.stack(Each.Id);
  if (Seen.Size > 0)
    Made.Cell = vocabulary::nameCell(Kernel, Seen.Object, Seen.Offset, Seen.Size).Name;
}

Finding Findings::describe(const Candidate &Found, const analysis::Example *Given) const {
  Finding Made{.Kind = Found.Kind,
               .Level = isError(Found.Kind) ? Severity::Possible : Severity::Warning};
  for (const auto [Each, At, Does] : llvm::zip(Made.Sites, Found.Moments, Found.Does))
    Each = {At.step().Site, Ids.stack(At.step().Site), Does};
  if (Found.Does[0] <= Action::Atomic) {
    const Access &First = Found.Moments[0].as<Access>();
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

bool Findings::shows(const Candidate &Found, Witness Launch, uint64_t Steps, Finding &Made,
                     runtime::RunResult &Run) {
  const Lines Wanted = linesOf(Made.Sites[0].Id, Made.Sites[1].Id);
  const bool Diverges = Found.Kind == FindingKind::BarrierDivergence;
  Launch.Arguments.resize(Kernel.arg_size());
  for (const Fill Rest : Fills) {
    Launch.Rest = Rest;
    Run = run(Launch, Found, Steps);
    for (const runtime::Observation &Seen : Run.Seen)
      if (isError(Seen.Kind) &&
          (Diverges ? Seen.Kind == Found.Kind
                    : Seen.Kind != FindingKind::BarrierDivergence &&
                          linesOf(Seen.Sites[0].Id, Seen.Sites[1].Id) == Wanted)) {
        adopt(Seen, Made);
        Made.Replay = Launch;
        return true;
      }
    if (Run.Ended == End::OutOfSteps && (Rest != Fill::One || Steps > QuickSteps))
      break;
    std::swap(Launch.Threads[0], Launch.Threads[1]);
  }
  return false;
}

bool Findings::confirm(const Candidate &Found, analysis::Witnesses &Launches,
                       const analysis::Example &Given, Finding &Made, std::string &Hindrance) {
  runtime::RunResult Run, Short;
  if (shows(Found, Given.Launch, QuickSteps, Made, Run))
    return true;
  // Where the two have met already and stored one value, running on would show nothing else.
  const bool Met = llvm::any_of(Run.Seen, [&](const runtime::Observation &Seen) {
    return Seen.Kind == FindingKind::SameValueWrite &&
           linesOf(Seen.Sites[0].Id, Seen.Sites[1].Id) ==
               linesOf(Made.Sites[0].Id, Made.Sites[1].Id);
  });
  if (Run.Ended == End::OutOfSteps && !Met) {
    if (Given.Brief && shows(Found, *Given.Brief, BriefSteps, Made, Short))
      return true;
    if (const std::optional<analysis::Example> Wide =
            StepsTaken < BriefSteps ? Launches.spread() : std::nullopt;
        Wide && !analysis::opaqueInputOf(Ask.K, Found, Wide->Launch))
      if (Finding Other = describe(Found, &*Wide);
          shows(Found, Wide->Launch, 2 * QuickSteps, Other, Short)) {
        Made = std::move(Other);
        return true;
      }
    // A long run is for a collision that is certain, and on which the verdict still hangs.
    const bool Worth = Confirmed == 0 && !analysis::approximationIn(Ask.K, Found.Collision);
    if (StepsTaken < (Worth ? 2 * LongSteps : BriefSteps) &&
        shows(Found, Given.Launch, Worth && StepsTaken < LongSteps ? LongSteps : BriefSteps, Made,
              Run))
      return true;
  }
  if (Hindrance.empty())
    Hindrance =
        Met ? "the two stored the same value in each run, which is not proved of every input"
            : hindranceOf(Run);
  return false;
}

void Findings::addWarpNote(const Candidate &Found, Finding &Made) const {
  const auto RankOf = [&](const Site &Each) {
    const Dim3 &Size = Made.Replay.BlockDim, &Index = Each.By.Thread;
    return Index[0] + Size[0] * (Index[1] + Size[1] * Index[2]);
  };
  if (Found.Does[0] > Action::Atomic || Options.Rules.WarpSync != 0)
    return;
  const bool Volatile = Found.Moments[0].as<Access>().Volatile;
  const bool OneWarp = Made.Sites[0].By.Block == Made.Sites[1].By.Block &&
                       Made.Sites[0].By != Made.Sites[1].By &&
                       RankOf(Made.Sites[0]) / WarpSize == RankOf(Made.Sites[1]) / WarpSize;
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

/// One finding for each pair of lines: the gravest.
void Findings::record(Finding Made) {
  const Lines Own = linesOf(Made.Sites[0].Id, Made.Sites[1].Id);
  const auto Rival = llvm::find_if(Result.Findings, [&](const Finding &Old) {
    return linesOf(Old.Sites[0].Id, Old.Sites[1].Id) == Own;
  });
  if (Rival == Result.Findings.end())
    Result.Findings.push_back(std::move(Made));
  else if (Made.Level < Rival->Level)
    *Rival = std::move(Made);
}

void Findings::consider(const Candidate &Found) {
  const SiteId First = Found.Moments[0].step().Site, Second = Found.Moments[1].step().Site;
  analysis::Witnesses Launches(Ask, Found);
  if (!isError(Found.Kind)) {
    if (llvm::none_of(Result.Findings, [&](const Finding &Old) {
          return linesOf(Old.Sites[0].Id, Old.Sites[1].Id) == linesOf(First, Second);
        }))
      if (const std::optional<analysis::Example> Given = Launches.next())
        record(describe(Found, &*Given));
    return;
  }

  const bool Diverges = Found.Kind == FindingKind::BarrierDivergence;
  unsigned &Tries = Tried[linesOf(First, Diverges ? First : Second)];
  if (WorkLimit == 0)
    WorkLimit = 2 * work() + MoreWork;
  std::optional<Finding> Shown;
  std::string Hindrance;
  while (const std::optional<analysis::Example> Given = Launches.next()) {
    Finding Made = describe(Found, &*Given);
    if (const Expr Opaque = analysis::opaqueInputOf(Ask.K, Found, Given->Launch)) {
      if (Found.Undecided && !Launches.solved())
        break;
      Made.Notes.push_back({{},
                            "it needs a value of '" + toString(Opaque) +
                                "', which host code computes in a way that is not followed"});
      ++Tries;
      ++Unconfirmed;
      return record(std::move(Made));
    }
    if (Options.Confirm && confirm(Found, Launches, *Given, Made, Hindrance)) {
      addWarpNote(Found, Made);
      Tries = MaxTriesOfLines;
      if (Confirmed++ == 0)
        WorkLimit = 2 * work() + MoreWork / 4;
      return record(std::move(Made));
    }
    if (!Shown)
      Shown = std::move(Made);
    // A mere guess that is too long to run is not worth a larger launch.
    if (!Options.Confirm || Confirmed + Unconfirmed >= ThoroughCandidates ||
        (Hindrance == OutOfSteps && StepsTaken > BriefSteps &&
         analysis::approximationIn(Ask.K, Found.Collision)))
      break;
  }
  Tries += Options.Confirm ? 1 : MaxTriesOfLines;
  ++Unconfirmed;
  if (Found.Undecided)
    return stopped(First, "the solver's limit on work");
  Finding Made = Shown ? std::move(*Shown) : describe(Found, nullptr);
  if (const Unknown *Loose = analysis::approximationIn(Ask.K, Found.Collision))
    Made.Notes.push_back(
        {userLocation(Ids.stack(Loose->Site)),
         "it rests on an approximation: the analysis does not follow " + Loose->What});
  else if (Options.Confirm && Hindrance.empty())
    Hindrance = "the analysis found nothing that orders the two, but no run showed them collide";
  if (!Hindrance.empty())
    Made.Notes.push_back({{}, Hindrance});
  record(std::move(Made));
}

} // namespace gpurace::driver
