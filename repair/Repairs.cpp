#include "repair/Repairs.h"

#include "project/plan/PlacedError.h"
#include "project/run/Archive.h"
#include "repair/Candidates.h"
#include "report/Causes.h"
#include "support/Budgets.h"
#include "support/Files.h"
#include "support/Workers.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <set>

using namespace llvm;

namespace gpurace {
namespace {

/// A finding, obstacle, condition or diagnostic, with the line numbers from before the edit.
struct Complaint {
  std::string Kernel, What;
  std::array<ir::Location, 2> Lines;
  /// Empty where the complaint stands for all the kernel's instantiations.
  std::string Instantiation;
  auto operator<=>(const Complaint &) const = default;
};

/// Maps the lines of an edited file back. With no lines it changes nothing.
struct LineMap {
  std::string File;
  ArrayRef<unsigned> OldLines;

  Complaint of(const report::Kernel &K, const report::Finding &F) const {
    std::array<ir::Location, 2> Lines = F.lines();
    for (ir::Location &At : Lines)
      if (At.File == File && At.Line < OldLines.size())
        At.Line = OldLines[At.Line];
    sort(Lines);
    return {
        K.baseName().str(),
        std::string(F.Level == ir::Severity::Warning ? info(F.Kind).Spelling : info(F.Kind).Check),
        Lines};
  }

  std::set<Complaint> all(const report::File &Result) const {
    std::set<Complaint> Found;
    for (const report::Kernel &K : Result.Kernels) {
      auto Add = [&](Complaint Made) {
        Found.insert(Made);
        Made.Instantiation = K.Symbol + K.Variant;
        Found.insert(std::move(Made));
      };
      for (const report::Finding &F : K.Findings)
        Add(of(K, F));
      for (const ir::Note &Obstacle : K.Obstacles)
        Add({K.baseName().str(), Obstacle.Message});
      for (const ir::Condition &Needed : K.Conditions)
        Add({K.baseName().str(), Needed.Text});
      if (K.Skipped)
        Add({K.baseName().str(), "skipped"});
    }
    for (const ir::Diagnostic &Message : Result.Diagnostics)
      Found.insert({"", Message.Message});
    return Found;
  }
};

report::File checkAgain(const Input &In, const std::string &File, const std::string &Text,
                        const ScheduleOptions &Schedule) {
  std::vector<report::File> Results;
  checkInputs(withText(In, File, Text), {Schedule.Jobs}, Results);
  return std::move(Results.front());
}

/// Whether flags leave out kernels or findings. A repair must not break those either.
bool isNarrowed(const Input &In) {
  auto Narrows = [](const KernelRule &Rule) { return Rule.Check.skipsFindings(); };
  return !checksEverything(In) ||
         any_of(In.Jobs, [&](const Job &Work) { return any_of(Work.Rules, Narrows); });
}

void widen(CheckOptions &Check, ir::Confirmation Confirm) {
  Check.KernelGlobs.clear();
  Check.Rules.Sought |= ir::kindsOf("default");
  Check.Rules.OnlyIntraGroup = false;
  Check.Pictures = false;
  Check.EmitRepro.clear();
  Check.Confirm = std::min(Check.Confirm, Confirm);
}

class Search {
public:
  /// Unless `IsThorough`, it skips an edit that could change kernels which the user left out.
  Search(const Input &In, const report::File &Result, report::Sources &Text, unsigned &Attempts,
         const ScheduleOptions &Schedule, bool IsThorough)
      : Source(In.RealPath, Text), In(In), Result(Result), Attempts(Attempts), Schedule(Schedule),
        IsThorough(IsThorough) {}

  /// The findings that have the same cause as this active one, with itself. Each pair of lines
  /// comes once.
  ArrayRef<report::FindingGroup> groupOf(const report::Finding &F) const {
    for (const report::CauseGroup &Group : Groups)
      for (const report::FindingGroup &Each : Group.Members)
        if (const report::Finding &Shown = *Each.Shown;
            Shown.isActive() && info(Shown.Kind).Check == info(F.Kind).Check &&
            Shown.lines() == F.lines() && Shown.Object == F.Object)
          return Group.Members;
    return {};
  }

  /// `F` is an active error.
  std::optional<report::Repair> repair(const report::Kernel &K, const report::Finding &F) {
    Complaint Target = LineMap().of(K, F);
    for (const auto &[Fix, Removes] : Tried)
      if (Removes.contains(Target))
        return Fix;
    if (!Searched.insert(Target).second || Attempts == 0)
      return std::nullopt;
    for (const Candidate &Proposed : proposals(K, F)) {
      const report::Repair &Fix = Proposed.Fix;
      if (Attempts == 0 || any_of(Tried, [&](auto &Old) { return Old.first.Edits == Fix.Edits; }))
        continue;
      // A proof that ran into a limit is slow to repeat, so such a try counts for more.
      Attempts -=
          std::min<unsigned>(Attempts, K.Obstacles.empty() ? 1 : budget::RepairAttempts.Value);
      if (Tried.emplace_back(Fix, removedBy(Proposed, K, F)).second.contains(Target))
        return Fix;
    }
    return std::nullopt;
  }

  Editor Source;

private:
  std::vector<Candidate> proposals(const report::Kernel &K, const report::Finding &F) {
    std::vector<Candidate> All = candidates(F, Source, K.Machine);
    if (F.Because.Is != ir::Cause::Kind::LockStep || F.Speaks == ir::Dialect::OpenCl)
      return All;
    auto Run = map_to_vector(groupOf(F), [](const auto &Each) { return Each.Shown; });
    if (std::optional<Candidate> Whole = syncWarpRun(Run, Source))
      All.insert(Run.size() > 1 ? All.begin() : All.end(), std::move(*Whole));
    return All;
  }

  /// Checks every instantiation of the kernel with this name, or all kernels for an empty one.
  report::File check(const std::string &Kernel, const std::string &Text) const {
    // A race is reported at the same lines without a run, which saves time. A divergence is not:
    // the run decides which barrier is named.
    bool Diverges =
        any_of(LineMap().all(Result), [](const Complaint &C) { return C.What == "divergence"; });
    // Without runs, the search also stops after a few findings, which would be a new obstacle.
    bool HasMany = any_of(Result.Kernels, [](const report::Kernel &K) {
      return K.Findings.size() >= budget::UnconfirmedOnObject;
    });
    ir::Confirmation Confirm = Diverges || HasMany ? ir::Confirmation::Cpu : ir::Confirmation::No;
    Input Whole = In;
    for (Job &Work : Whole.Jobs) {
      for (CheckOptions *Check : Work.options())
        widen(*Check, Confirm);
      if (!Kernel.empty() && Work.OnlyKernels.empty())
        Work.OnlyKernels = {Kernel};
    }
    return checkAgain(Whole, In.RealPath, Text, Schedule);
  }

  /// What `check` says before any edit.
  const report::File &unedited(const std::string &Kernel) {
    if (!isNarrowed(In))
      return Result;
    auto [Entry, IsNew] = Unedited.try_emplace(Kernel);
    if (IsNew)
      Entry->second = check(Kernel, Source.apply({}).Text);
    return Entry->second;
  }

  /// Most edits fail. One instantiation shows that for a part of what all of them cost.
  bool failsOnItsOwn(const report::Kernel &K, const report::Finding &F,
                     const EditedText &Edited) const {
    if (IsThorough || count_if(Result.Kernels, [&](const report::Kernel &Each) {
                        return Each.baseName() == K.baseName() && Each.Name != K.Name;
                      }) < 3)
      return false;
    const report::File Alone = check(K.Name, Edited.Text);
    return any_of(Alone.Kernels, [](const auto &Each) { return !Each.Obstacles.empty(); }) ||
           LineMap{In.RealPath, Edited.OldLines}.all(Alone).contains(LineMap().of(K, F));
  }

  /// Empty when the edit adds a complaint, or loses a kernel.
  std::set<Complaint> removedBy(const Candidate &Proposed, const report::Kernel &K,
                                const report::Finding &F) {
    // An edit to the kernel's own body changes no other, while one to a helper may change any.
    StatementPath Own = Source.pathTo(F.Sites[0].Frames.back().Where);
    bool IsLocal = !Own.empty() && all_of(Proposed.Fix.Edits, [&](const report::Edit &Change) {
      StatementPath Path = Source.pathTo(Change.Where);
      return !Path.empty() && Path.front() == Own.front();
    });
    if (!IsLocal && !IsThorough && !checksEverything(In))
      return {};
    std::string Kernel = IsLocal ? K.baseName().str() : "";
    const report::File &Earlier = unedited(Kernel);
    // The helper may have a caller that cannot be checked, or one in another file.
    auto IsLinked = [](const Job &Work) { return Work.Check.Compile.IsRelocatable; };
    if (!IsLocal && Proposed.DependsOnCallers &&
        (any_of(In.Jobs, IsLinked) || !Earlier.Uninstantiated.empty() ||
         any_of(Earlier.Kernels, [](const auto &Some) { return !Some.Obstacles.empty(); })))
      return {};
    EditedText Edited = Source.apply(Proposed.withAssertions());
    if (failsOnItsOwn(K, F, Edited))
      return {};
    report::File Again = check(Kernel, Edited.Text);
    std::set<Complaint> Before = LineMap().all(Earlier), Removed,
                        After = LineMap{In.RealPath, Edited.OldLines}.all(Again);
    if (Again.Failed || !std::ranges::includes(Before, After))
      return {};
    for (const Complaint &Old : Before) {
      auto IsIt = [&](const report::Kernel &Some) { return Some.baseName() == Old.Kernel; };
      // A proof that stops on the way says nothing of what it did not find.
      auto IsWhole = [&](const report::Kernel &Some) {
        return IsIt(Some) && Some.Obstacles.empty();
      };
      if (!After.contains(Old) &&
          count_if(Again.Kernels, IsWhole) == count_if(Earlier.Kernels, IsIt))
        Removed.insert(Old);
    }
    return Removed;
  }

  const Input &In;
  const report::File &Result;
  unsigned &Attempts;
  const ScheduleOptions &Schedule;
  bool IsThorough;
  const report::Report Copy{.Files = {Result}};
  const std::vector<report::CauseGroup> Groups = groupByCause(Copy);
  std::map<std::string, report::File> Unedited;
  std::set<Complaint> Searched;
  std::vector<std::pair<report::Repair, std::set<Complaint>>> Tried;
};

using Found = std::pair<const report::Kernel *, report::Finding *>;

/// In the order of the source, so that a barrier before the first read also serves the later ones.
std::vector<Found> errorsOf(report::File &Result) {
  std::vector<Found> Errors;
  for (report::Kernel &K : Result.Kernels)
    for (report::Finding &F : K.Findings)
      if (F.Level == ir::Severity::Error && F.isActive())
        Errors.emplace_back(&K, &F);
  auto Rank = [](const report::Finding &F) {
    return std::tuple(F.isRace(), F.where(), F.lastWhere());
  };
  stable_sort(Errors, [&](Found A, Found B) { return Rank(*A.second) < Rank(*B.second); });
  return Errors;
}

/// Repairs a file one cause at a time. A cause that it can repair only in part, it leaves as it
/// was: the rest would still race, in code that looks repaired.
class Fixer {
public:
  Fixer(const Input &In, report::File &Result, report::Sources &Text, unsigned Attempts,
        const ScheduleOptions &Schedule, function_ref<void()> Silence)
      : In(In), Result(Result), Text(Text), Attempts(Attempts), Schedule(Schedule),
        Silence(Silence) {}

  std::vector<ir::Note> run() {
    std::set<Complaint> GivenUp;
    for (;;) {
      const report::File OldResult = Result;
      const std::string OldText = Text.text(In.RealPath).str();
      const Changes Before = Done;
      std::set<Complaint> Group = step([&](const Complaint &C) { return !GivenUp.contains(C); });
      if (Group.empty())
        return Done.Applied;
      auto IsInGroup = [&](const Complaint &C) { return Group.contains(C); };
      auto IsLeft = [&](Found Error) { return IsInGroup(lines().of(*Error.first, *Error.second)); };
      while (any_of(errorsOf(Result), IsLeft))
        if (step(IsInGroup).empty()) {
          GivenUp.insert(Group.begin(), Group.end());
          Done = Before;
          Result = OldResult;
          Text.set(In.RealPath, OldText);
          Silence();
          Result.Diagnostics = OldResult.Diagnostics;
          break;
        }
    }
  }

private:
  struct Changes {
    std::vector<ir::Note> Applied;
    /// As `EditedText::OldLines`, over all edits. Empty before the first.
    std::vector<unsigned> FirstLines;
  };

  LineMap lines() const { return {In.RealPath, Done.FirstLines}; }

  /// Applies a repair for the first wanted error that has one, and returns that error's group.
  std::set<Complaint> step(function_ref<bool(const Complaint &)> IsWanted) {
    Search Edits(In, Result, Text, Attempts, Schedule, /*IsThorough=*/true);
    for (auto [K, F] : errorsOf(Result)) {
      std::set<Complaint> Group = {lines().of(*K, *F)};
      std::optional<report::Repair> Fix =
          IsWanted(*Group.begin()) ? Edits.repair(*K, *F) : std::nullopt;
      if (!Fix)
        continue;
      for (const report::FindingGroup &Each : Edits.groupOf(*F))
        Group.insert(lines().of(*Each.In, *Each.Shown));
      apply(*Fix, Edits.Source.apply(Fix->Edits));
      return Group;
    }
    return {};
  }

  void apply(const report::Repair &Fix, EditedText Edited) {
    for (ir::Note &Earlier : Done.Applied)
      if (auto Now = find(Edited.OldLines, Earlier.Where.Line); Now != Edited.OldLines.end())
        Earlier.Where.Line = Now - Edited.OldLines.begin();
    Done.Applied.push_back({{In.RealPath, Fix.Where.Line}, "fixed: " + Fix.Message});
    for (unsigned &Line : Edited.OldLines)
      Line = Line < Done.FirstLines.size() ? Done.FirstLines[Line] : Line;
    Done.FirstLines = std::move(Edited.OldLines);
    Result = checkAgain(In, In.RealPath, Edited.Text, Schedule);
    Text.set(In.RealPath, std::move(Edited.Text));
    Silence();
  }

  const Input &In;
  report::File &Result;
  report::Sources &Text;
  unsigned Attempts;
  const ScheduleOptions &Schedule;
  function_ref<void()> Silence;
  Changes Done;
};

} // namespace

void offerRepairs(ArrayRef<Input> Inputs, MutableArrayRef<report::File> Results,
                  report::Sources &Text, std::optional<unsigned> Attempts,
                  const ScheduleOptions &Schedule) {
  std::vector<size_t> Faulty;
  for (auto [I, Result] : enumerate(Results))
    if (Attempts != 0U && !errorsOf(Result).empty())
      Faulty.push_back(I);
  if (Schedule.Counts)
    *Schedule.Counts = {.Now = Progress::Stage::Repairing, .Files = Faulty.size()};
  runInWorkers(
      Faulty.size(), {.Jobs = Schedule.Jobs},
      [&](size_t Turn) {
        report::File &Result = Results[Faulty[Turn]];
        ScheduleOptions Share{std::max<unsigned>(1, Schedule.Jobs / (Faulty.size() - Turn))};
        // Each try compiles the file again, which in a large one soon costs more than the check.
        unsigned Left = Attempts.value_or(Result.Kernels.size() > budget::SmallFileKernels
                                              ? budget::LargeFileRepairAttempts
                                              : budget::RepairAttempts);
        Search Edits(Inputs[Faulty[Turn]], Result, Text, Left, Share, /*IsThorough=*/false);
        for (auto [K, F] : errorsOf(Result))
          if (std::optional<report::Repair> Fix = Edits.repair(*K, *F))
            F->Repairs = {*Fix};
        return pack(Result);
      },
      [&](size_t Turn, Expected<std::string> Bytes) {
        if (std::optional<std::string> Sent = expectedToOptional(std::move(Bytes)))
          Results[Faulty[Turn]] = unpack(*Sent);
        if (Schedule.Counts)
          ++Schedule.Counts->FilesDone;
      });
}

std::vector<ir::Note> applyRepairs(const Input &In, report::File &Result, report::Sources &Text,
                                   unsigned Attempts, const ScheduleOptions &Schedule,
                                   function_ref<void()> Silence) {
  return Fixer(In, Result, Text, Attempts, Schedule, Silence).run();
}

Expected<Explanation> withoutBarrier(const ir::Location &Barrier, const Input &In,
                                     const report::File &Result, report::Sources &Text,
                                     const ScheduleOptions &Schedule) {
  Editor Source(Barrier.File, Text);
  const Statement *Sync = Source.syncOn(Barrier.Line);
  if (!Sync)
    return make_error<PlacedError>(Barrier, "no statement on this line is a barrier, a wait or a "
                                            "fence, such as '__syncthreads();'");
  if (Result.Failed || !Result.hasVerdict())
    return Explanation{Result};
  auto IsPartial = [](const report::Kernel &K) {
    return (ir::kindsOf("default") & ~K.Sought) != 0;
  };
  if (any_of(Result.Kernels, IsPartial))
    return failure("--explain-barrier needs the default checks, and --checks leaves one out");
  if (!is_contained(Result.Dependencies, Barrier.File))
    return failure("'{0}' does not include '{1}'", In.Path, displayPath(Barrier.File));
  // Every other byte keeps its place.
  std::string Blank = textOf(Sync->All).str();
  std::ranges::replace_if(Blank, [](char C) { return C != '\n' && C != '\r'; }, ' ');
  Blank.back() = ';';
  report::File Again = checkAgain(
      In, Barrier.File, Source.apply({Source.replace(textOf(Sync->All), Blank)}).Text, Schedule);
  if (Again.Failed)
    return Explanation{Again};

  std::set<Complaint> Before = LineMap().all(Result);
  bool IsSame = std::ranges::includes(Before, LineMap().all(Again));
  ir::Verdict Worst = ir::Verdict::Verified;
  bool Prevents = false;
  for (report::Kernel &K : Again.Kernels) {
    Worst = K.Skipped ? Worst : std::min(Worst, K.Outcome);
    erase_if(K.Findings, [&](const auto &F) { return Before.contains(LineMap().of(K, F)); });
    for (report::Finding &F : K.Findings) {
      Prevents |= F.Level == ir::Severity::Error;
      F.Notes.push_back({Source.start(*Sync), "this barrier prevents the defect above"});
    }
  }
  StringRef Answer = Prevents ? "this barrier is needed: without it the file has a new defect"
                     : Worst == ir::Verdict::Verified
                         ? "every kernel that was checked verifies without this barrier"
                     : IsSame ? "nothing new is found without this barrier, but not every kernel "
                                "is verified, so it may be needed"
                              : "without this barrier the proof is weaker, so it may be needed";
  Again.Diagnostics.push_back({ir::Diagnostic::Level::Note, Source.start(*Sync), Answer.str()});
  return Explanation{std::move(Again), Prevents || Worst == ir::Verdict::Verified};
}

} // namespace gpurace
