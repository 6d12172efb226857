#include "project/run/CheckModule.h"

#include "frontend/device/normalise/Normalise.h"
#include "project/baseline/KernelHash.h"
#include "project/baseline/KernelTriage.h"
#include "project/run/Archive.h"
#include "project/run/Bundles.h"
#include "project/run/Launches.h"
#include "project/run/Picture.h"
#include "project/run/Twins.h"
#include "solver/Solver.h"
#include "support/CpuTime.h"
#include "support/Hash.h"
#include "support/Serialise.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

#include <set>

using namespace llvm;

namespace gpurace {
namespace {

struct Task {
  const frontend::KernelInfo *Info;
  ir::Launch Launch;
  /// Its template has other instantiations, and `k<int>` may be the same code as `k<unsigned>`.
  bool MayHaveTwin;
  ir::Target Machine;
};

report::Kernel described(const Task &Asked, ir::KernelResult Result) {
  const frontend::KernelInfo &Info = *Asked.Info;
  report::Kernel K{.Name = Info.Name,
                   .Symbol = Info.Symbol,
                   .Where = Info.Where,
                   .Outcome = Result.Outcome,
                   .Skipped = Result.Skipped,
                   .Block = describe(Asked.Launch.Block),
                   .Grid = describe(Asked.Launch.Grid),
                   .LaunchSite = Asked.Launch.Site,
                   .IsLaunchCertain = Asked.Launch.IsCertain,
                   .Conditions = std::move(Result.Conditions),
                   .Obstacles = Info.Obstacles,
                   .Limits = std::move(Result.Limits),
                   .Assumptions = std::move(Result.Assumptions),
                   .Unchecked = std::move(Result.Unchecked),
                   .IsCompiled = Info.Obstacles.empty(),
                   .LiveComments = Info.LiveComments};
  K.Machine = Asked.Machine;
  if (Info.Machines.size() > 1)
    K.Variant = formatv("sub_group_size={0}", Asked.Machine.WarpSize);
  if (Asked.Machine.Speaks == ir::Dialect::OpenCl && !K.Assumptions.empty()) {
    llvm::append_values(K.Assumptions, ir::Assumption::UniformGroups,
                        ir::Assumption::DefinedArguments);
    if (Info.Machines.size() > 1)
      K.Assumptions.push_back(ir::Assumption::SubGroupLayout);
  }
  for (ir::Finding &F : Result.Findings) {
    F.Speaks = Asked.Machine.Speaks;
    K.Findings.push_back({std::move(F)});
  }
  // A kernel that did not compile is replaced by a stub, whose check repeats the first obstacle.
  copy_if(Result.Obstacles, std::back_inserter(K.Obstacles), [&](const ir::Note &Found) {
    return Info.Obstacles.empty() || !Found.Message.ends_with(Info.Obstacles.front().Message);
  });
  // After an error in the source, what was proved may not be the kernel that the user wrote.
  if (!Info.Obstacles.empty()) {
    K.Outcome = K.Skipped ? ir::Verdict::Unknown : std::min(K.Outcome, ir::Verdict::Unknown);
    K.Skipped.reset();
    K.Conditions.clear();
  }
  return K;
}

ir::KernelResult undecided(const Task &Asked, std::string Why) {
  return {.Obstacles = {{Asked.Info->Where, std::move(Why)}}};
}

/// For a check whose worker has died, and had sent `Defects`.
report::File cutShort(const Task &Asked, Error Why, ArrayRef<ir::Finding> Defects, double Timeout) {
  const bool IsLate = Why.isA<OutOfTime>();
  const std::string Death = toString(std::move(Why));
  ir::KernelResult Result = undecided(
      Asked, IsLate ? "the proof stopped at " + timeLimitText(Timeout) : "the check " + Death);
  if (!Defects.empty())
    Result.Outcome = ir::Verdict::Defect;
  // A proof that starts over finds them again.
  std::set<std::tuple<ir::SiteId, ir::SiteId, std::string>> Seen;
  copy_if(Defects, std::back_inserter(Result.Findings), [&](const ir::Finding &F) {
    return Seen.emplace(F.Sites.front().Id, F.Sites.back().Id, F.Object).second;
  });
  return {.Interrupted = !IsLate, .Kernels = {described(Asked, std::move(Result))}};
}

/// Baselines store this, so neither it nor what it calls may change between releases.
std::string codeOf(const Task &Asked, const Module &Source, const ir::Settings &Rules) {
  const Function *Kernel =
      Asked.Info->Obstacles.empty() ? Source.getFunction(Asked.Info->Symbol) : nullptr;
  return hashText(formatv("{0} {1} {2} {3}", Kernel ? kernelHash(*Kernel) : "",
                          storedLaunchKey(Asked.Launch), Rules.WarpSync, Rules.BenignTolerance)
                      .str());
}

/// A proof watches the clock itself, and then keeps all that it has found. This limit is for the
/// stages that do not.
double hardLimit(const CheckOptions &Options) { return 1.1 * Options.Timeout; }

/// What one worker keeps from task to task. It has the module's context to itself.
class Checker {
public:
  Checker(const Module &Source, const CheckOptions &Options)
      : Source(Source), Options(Options), User(Options) {}

  /// `SendDefect` gets each defect as it is found, in case the worker dies.
  report::File check(const Task &Asked, Sender SendDefect) {
    Options.Rules.Machine = Asked.Machine;
    if (std::exchange(Charged, Asked.Info) != Asked.Info)
      Spent = {};
    // A limit of 0 would be none.
    limitCpu(std::max(hardLimit(Options) - Spent.count(), 1e-6));
    report::File Part;
    Part.Kernels.push_back(described(Asked, verdict(Asked, Part, SendDefect)));
    // The format of the report must not change a verdict.
    limitCpu(0);
    for (report::Finding &F : Part.Kernels.back().Findings)
      if (Options.Pictures && F.Confirmed != ir::Confirmation::No)
        F.Drawn = pictureOf(F, *Normalised->getFunction(Asked.Info->Symbol), Options.Rules);
    if (wantsBundles(Options) && Current)
      attachBundles(Part, *Normalised->getFunction(Asked.Info->Symbol), Options);
    return Part;
  }

private:
  ir::KernelResult verdict(const Task &Asked, report::File &Part, Sender SendDefect) {
    if (Current != Asked.Info) {
      const auto Timed = charge(Spent);
      double Start = cpuSeconds();
      Current = nullptr;
      auto Made =
          frontend::normalise(Source, Asked.Info->Symbol,
                              {.BodilessIsPure = Options.Compile.GpuVerify,
                               .ChecksBounds = Options.Rules.seeks(ir::FindingKind::OutOfBounds)});
      Part.Spent.Seconds["normalising"] = cpuSeconds() - Start;
      if (!Made)
        return undecided(Asked, toString(Made.takeError()));
      Current = Asked.Info;
      Normalised = std::move(*Made);
      CodeKey =
          Asked.MayHaveTwin && !Options.DumpIr ? codeKey(*Normalised, Options.Rules.Machine) : "";
    }
    if (CodeKey.empty())
      return prove(Asked, Part, SendDefect);
    // Only a clean proof is shared: a finding or a condition speaks of its own kernel's types.
    std::string Key = formatv("{0} {1} {2}", CodeKey, Asked.Machine.WarpSize,
                              launchKey(Asked.Launch, Options.Rules));
    if (auto Twin = Proved.find(Key); Twin != Proved.end()) {
      ++Part.Spent.Queries["whole kernels, by an identical one"];
      return Twin->second;
    }
    ir::KernelResult Result = prove(Asked, Part, SendDefect);
    if (Result.Outcome == ir::Verdict::Verified && Result.Findings.empty() &&
        Result.Unchecked.empty())
      Proved[Key] = Result;
    return Result;
  }

  ir::KernelResult prove(const Task &Asked, report::File &Part, Sender SendDefect) {
    const auto Timed = charge(Spent);
    raw_string_ostream Dump(Part.Dump);
    if (Options.DumpSmt)
      Dump << "; kernel " << Asked.Info->Name << '\n';
    KernelCosts Costs;
    User.select(*Asked.Info, [&] { return codeOf(Asked, Source, Options.Rules); });
    ir::KernelResult Result =
        checkKernel(*Normalised->getFunction(Asked.Info->Symbol), Asked.Launch,
                    {.Rules = Options.Rules,
                     .Confirm = Options.Confirm != ir::Confirmation::No,
                     .Timeout = std::chrono::duration<double>(Options.Timeout),
                     .Dump = Options.DumpIr ? &Dump : nullptr,
                     .Solver = {Options.DisabledTiers, &Answers, Options.DumpSmt ? &Dump : nullptr},
                     .User = &User,
                     .Spent = Spent,
                     .OnDefect = [&](const ir::Finding &F) { SendDefect(packed(F)); }},
                    Costs);
    Part.Spent += {{{"lowering", Costs.Lowering.count()},
                    {"pairs of accesses", Costs.Pairs.count()},
                    {"the solver", Costs.Solver.count()},
                    {"confirming runs", Costs.Runs.count()}},
                   {Costs.Tiers.begin(), Costs.Tiers.end()}};
    return Result;
  }

  const Module &Source;
  /// With the machine of the task at hand.
  CheckOptions Options;
  KernelTriage User;
  const frontend::KernelInfo *Current = nullptr;
  std::unique_ptr<Module> Normalised;
  /// What one kernel has used of its time limit, over its launches so far.
  const frontend::KernelInfo *Charged = nullptr;
  std::chrono::duration<double> Spent{};
  std::string CodeKey;
  std::map<std::string, ir::KernelResult> Proved;
  solver::Memo Answers;
};

std::optional<unsigned> pointerParameter(const Function &Kernel, StringRef Name) {
  if (const DISubprogram *Source = Kernel.getSubprogram())
    for (const DINode *Node : Source->getRetainedNodes())
      if (const auto *Variable = dyn_cast<DILocalVariable>(Node);
          Variable && Variable->isParameter() && Variable->getName() == Name &&
          Variable->getArg() <= Kernel.arg_size())
        if (const Argument *Passed = Kernel.getArg(Variable->getArg() - 1);
            Passed->getType()->isPointerTy() && !Passed->hasByValAttr())
          return Passed->getArgNo();
  return std::nullopt;
}

/// Adds to `Used` the names that the kernel has.
void applyAliases(const Function &Kernel, ArrayRef<std::string> Names,
                  MutableArrayRef<ir::Launch> Launches, std::set<std::string> &Used) {
  std::optional<unsigned> First;
  for (const std::string &Name : Names)
    if (std::optional<unsigned> Parameter = pointerParameter(Kernel, Name)) {
      Used.insert(Name);
      First = First.value_or(*Parameter);
      for (ir::Launch &Launch : Launches)
        allowOverlap(Launch, *First, *Parameter);
    }
}

/// Adds what a baseline and the advice need to know of the check.
void noteSettings(report::File &Part, const Task &Asked, const Module &Source,
                  const CheckOptions &Options) {
  report::Kernel &K = Part.Kernels.front();
  if (!K.Obstacles.empty())
    K.Code = codeOf(Asked, Source, Options.Rules);
  K.Sought = Options.Rules.Sought;
  K.Timeout = Options.Timeout;
  K.IsConfirming = Options.Confirm != ir::Confirmation::No;
  K.WasInterrupted = Part.Interrupted || any_of(K.Obstacles, [](const ir::Note &Obstacle) {
                       return StringRef(Obstacle.Message).ends_with(TimeoutHint);
                     });
}

report::File pending(ArrayRef<Task> Tasks, const CheckOptions &Options) {
  report::File Part;
  for (const Task &Asked : Tasks) {
    report::Kernel &K = Part.Kernels.emplace_back(described(Asked, {}));
    K.Sought = Options.Rules.Sought;
    K.IsPending = true;
  }
  return Part;
}

} // namespace

WorkerOptions kernelWorkers(const CheckOptions &Options, unsigned Jobs) {
  return {.Jobs = Jobs, .Reuse = true, .CpuSeconds = hardLimit(Options), .Stack = KernelCheckStack};
}

report::File checkModule(const Module &Module, ArrayRef<const frontend::KernelInfo *> Kernels,
                         const CheckOptions &Options, unsigned Jobs, PartSink Tell) {
  std::map<ir::Location, unsigned> Instantiations;
  for (const frontend::KernelInfo *Info : Kernels)
    ++Instantiations[Info->Where];

  std::vector<Task> Tasks;
  std::set<std::string> Aliased;
  for (const frontend::KernelInfo *Info : Kernels) {
    std::vector<ir::Launch> Launches = launchesOf(*Info, Options);
    if (const Function *Kernel = Module.getFunction(Info->Symbol)) {
      addFirstLaunch(*Info, *Kernel, Kernels, Options, Launches);
      for (ArrayRef<std::string> Names : Options.Aliases)
        applyAliases(*Kernel, Names, Launches, Aliased);
    }
    for (const ir::Launch &Launch : Launches)
      for (const ir::Target &Machine : Info->Machines)
        Tasks.push_back({Info, Launch, Instantiations[Info->Where] > 1, Machine});
  }

  if (Tell)
    Tell(pending(Tasks, Options));
  Checker Worker(Module, Options);
  WorkerOptions Workers = kernelWorkers(Options, Jobs);
  Workers.Follows = [&](size_t I) { return I > 0 && Tasks[I].Info == Tasks[I - 1].Info; };
  std::vector<report::File> Parts(Tasks.size());
  std::vector<std::vector<ir::Finding>> Defects(Tasks.size());
  runInWorkers(
      Tasks.size(), Workers,
      [&](size_t I, Sender SendDefect) { return pack(Worker.check(Tasks[I], SendDefect)); },
      [&](size_t I, const std::string &Bytes) {
        Defects[I].push_back(unpacked<ir::Finding>(Bytes));
      },
      [&](size_t I, Expected<std::string> Bytes) {
        Parts[I] = Bytes ? unpack(*Bytes)
                         : cutShort(Tasks[I], Bytes.takeError(), Defects[I], Options.Timeout);
        noteSettings(Parts[I], Tasks[I], Module, Options);
        if (Tell)
          Tell(Parts[I]);
      });

  report::File Result;
  for (report::File &Part : Parts)
    Result.append(std::move(Part));
  for (ArrayRef<std::string> Names : Options.Aliases)
    for (const std::string &Name : Names)
      if (!Kernels.empty() && !Aliased.contains(Name))
        Result.Diagnostics.push_back({ir::Diagnostic::Level::Warning,
                                      {Options.Compile.File},
                                      "--alias: no kernel has a pointer parameter '" + Name + "'"});
  return Result;
}

} // namespace gpurace
