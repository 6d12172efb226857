#include "fuzz/Trial.h"

#include "frontend/device/vocabulary/Sites.h"
#include "ir/KernelVerify.h"
#include "runtime-check/Run.h"
#include "support/Serialise.h"
#include "support/Workers.h"
#include "verify/KernelCheck.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace::fuzz {
namespace {

using End = runtime::RunResult::End;

/// Of a larger grid, a run holds only the clusters of the two threads that its input names.
constexpr unsigned OracleBlocks = 12;

std::string describe(const ir::Witness &Inputs) {
  std::string Text = formatv("; fill {0}, arguments", static_cast<int>(Inputs.Rest));
  for (std::optional<uint64_t> Bits : Inputs.Arguments)
    Text += Bits ? formatv(" {0}", static_cast<int32_t>(*Bits)).str() : " _";
  return Text;
}

std::string describe(const Function &Kernel, const runtime::Observation &Seen,
                     const ir::Witness &Inputs) {
  vocabulary::Sites Places(Kernel);
  std::string Text = ir::name(Seen.Kind).str();
  for (const ir::Site &Side : Seen.Sites)
    Text += formatv("; {0} on line {1} by thread ({2}) of block ({3})", ir::name(Side.Does),
                    ir::userLocation(Places.stack(Side.Id)).Line, iterator_range(Side.By.Thread),
                    iterator_range(Side.By.Block));
  return Text + describe(Inputs);
}

std::string causeOf(const ir::KernelResult &Result) {
  if (!Result.Obstacles.empty())
    return Result.Obstacles.front().Message;
  for (const ir::Finding &F : Result.Findings)
    if (F.Level == ir::Severity::Possible)
      return "possible " + ir::name(F.Kind).str() +
             (F.Notes.empty() ? "" : ": " + F.Notes[0].Message);
  return "";
}

/// `Rules` seek the faults that one run can show together.
void compareWithRuns(const Subject &Tried, const ir::Settings &Rules, const ir::KernelResult &Proof,
                     Trial &Result) {
  const bool IsFree = (Rules.Sought & ~Tried.Absent) == 0;
  // Elsewhere a run may break the condition, and so show nothing against the proof.
  bool IsProved = Proof.Outcome == ir::Verdict::Verified ||
                  (Tried.IsStrict && Proof.Outcome == ir::Verdict::Conditional);
  if (!IsFree && !IsProved)
    return;
  auto Blame = [&](Fault Wrong, std::string Detail) {
    Result.Wrong = Wrong;
    Result.Detail = std::move(Detail);
  };
  Fault IfSeen = IsFree ? Fault::WrongDefect : Fault::WrongVerified;
  std::optional<std::string> NotFollowed;
  for (const ir::Witness &Inputs : Tried.Inputs) {
    runtime::RunResult Run =
        runtime::run(Tried.Kernel, Inputs,
                     {.Rules = Rules,
                      .MaxSteps = Tried.IsStrict ? 10 * OracleSteps : OracleSteps,
                      .MaxBlocks = OracleBlocks});
    // A verdict assumes legal inputs and loops that end. A run that was cut short shows neither.
    if (Run.Ended == End::IllegalInput || (Run.Ended == End::OutOfSteps && !Rules.seeksFurther()))
      continue;
    Result.Ran |= Run.Ended == End::Finished || Run.Ended == End::Deadlock;
    for (const runtime::Observation &Seen : Run.Seen)
      // A proof may accept two racing stores of one value, but it must warn of them.
      if ((ir::isError(Seen.Kind) && (!Rules.seeksFurther() || Rules.seeks(Seen.Kind))) ||
          (Seen.Kind == ir::FindingKind::SameValueWrite && Proof.Findings.empty()))
        return Blame(IfSeen, describe(Tried.Kernel, Seen, Inputs));
    if (Run.Ended == End::Deadlock)
      return Blame(IfSeen, Run.Reason + describe(Inputs));
    if (Run.Ended == End::CannotFollow)
      NotFollowed = Run.Reason + describe(Inputs);
  }
  if (IsFree && any_of(Proof.Findings, [&](const ir::Finding &F) {
        return F.Level == ir::Severity::Error && Rules.seeks(F.Kind);
      }))
    Result.Wrong = Fault::WrongDefect;
  // One finished run is not enough: that of an empty loop finishes whatever the loop holds.
  else if (Tried.IsStrict && !Rules.seeksFurther() && IsProved && (NotFollowed || !Result.Ran))
    Blame(Fault::NotRun, NotFollowed.value_or("no run came to an end"));
}

Trial judge(const Subject &Tried, double Timeout, CrossCheck &Z3) {
  KernelCosts Costs;
  ir::KernelResult Proof =
      checkKernel(Tried.Kernel, Tried.Launch,
                  {.Rules = Tried.Rules,
                   .Timeout = std::chrono::duration<double>(Timeout),
                   .VerdictOnly = true,
                   .Solver = {.OnRefuted = [&](ir::Expr Formula) { Z3.add(Formula); }}},
                  Costs);
  Trial Result{.Outcome = Proof.Outcome, .Detail = causeOf(Proof), .Z3 = Z3.run()};
  if (!Result.Z3.Counterexample.empty()) {
    Result.Wrong = Fault::WrongUnsat;
    Result.Detail = Result.Z3.Counterexample;
    return Result;
  }
  for (const ir::Note &Obstacle : Proof.Obstacles)
    if (StringRef(Obstacle.Message).contains(ir::InternalError)) {
      Result.Wrong = Fault::Crash;
      Result.Detail = Obstacle.Message;
      return Result;
    }
  if (Tried.CannotStart) {
    if (Proof.Outcome == ir::Verdict::Verified)
      std::tie(Result.Wrong, Result.Detail) = std::pair(Fault::WrongVerified, "it cannot start");
    return Result;
  }
  compareWithRuns(Tried, Tried.Rules.toShow(ir::FindingKind::ReadWriteRace), Proof, Result);
  for (const ir::KindInfo &Each : ir::FindingKinds)
    if (!Each.ByDefault && Tried.Rules.seeks(Each.Kind) && Result.Wrong == Fault::None)
      compareWithRuns(Tried, Tried.Rules.toShow(Each.Kind), Proof, Result);
  return Result;
}

} // namespace

std::vector<Trial> tryEach(size_t Count, const Limits &Within,
                           function_ref<Trial(size_t, Judge)> Try) {
  std::vector<Trial> Results(Count);
  CrossCheck Z3(Within.Z3Work);
  const auto Judging = [&](const Subject &Tried) { return judge(Tried, Within.Timeout, Z3); };
  runInWorkers(
      Count,
      {.Jobs = Within.Jobs,
       .Reuse = true,
       .CpuSeconds = 2 * Within.Timeout + 20,
       .Stack = KernelCheckStack},
      [&](size_t Index) { return packed(Try(Index, Judging)); },
      [&](size_t Index, Expected<std::string> Bytes) {
        Results[Index] = Bytes
                             ? unpacked<Trial>(*Bytes)
                             : Trial{.Wrong = Fault::Crash, .Detail = toString(Bytes.takeError())};
      });
  return Results;
}

StringRef name(Fault Wrong) {
  constexpr StringRef Names[] = {"undecided", "wrong-verified", "wrong-defect", "wrong-unsat",
                                 "crash",     "not-run",        "disagrees"};
  return Names[static_cast<unsigned>(Wrong)];
}

void Summary::add(const Trial &Result) {
  ++Count;
  ++Verdicts[Result.Outcome];
  ++Faults[Result.Wrong];
  Decided += Result.isDecided();
  Ran += Result.Ran && Result.Outcome == ir::Verdict::Verified;
  Checked += Result.Z3.Checked;
  Confirmed += Result.Z3.Confirmed;
  if (!Result.isDecided() && Result.Wrong == Fault::None)
    ++Causes[Result.Detail];
}

void Summary::print(raw_ostream &Out, StringRef Noun) const {
  constexpr size_t ShownCauses = 8;
  std::vector<std::pair<std::string, unsigned>> Commonest(Causes.begin(), Causes.end());
  stable_sort(Commonest, [](const auto &A, const auto &B) { return A.second > B.second; });
  for (const auto &[Cause, Times] : ArrayRef(Commonest).take_front(ShownCauses))
    Out << formatv("{0,6} undecided: {1}\n", Times, Cause);
  Out << formatv("Z3 checked {0} unsatisfiable formulas, and confirmed {1}.\n", Checked, Confirmed);
  Out << formatv("The oracle ran {0} verified ones to an end. Verdicts:", Ran);
  for (auto [Outcome, Times] : Verdicts)
    Out << ' ' << Times << ' ' << ir::name(Outcome);
  auto CountOf = [&](Fault Wrong) { return Faults.contains(Wrong) ? Faults.at(Wrong) : 0; };
  if (Compared)
    Out << formatv(
        "\nOf {0} spellings with CUDA's meaning, {1} got its verdict, and {2} the opposite.",
        Compared, Equal, CountOf(Fault::Disagrees));
  Out << formatv("\n{0} {1}: {2:P1} decided, {3} wrong verified, {4} wrong defect, "
                 "{5} wrong unsat, {6} crashed, {7} not run\n",
                 Count, Noun, Count ? double(Decided) / Count : 0.0, CountOf(Fault::WrongVerified),
                 CountOf(Fault::WrongDefect), CountOf(Fault::WrongUnsat), CountOf(Fault::Crash),
                 CountOf(Fault::NotRun));
}

} // namespace gpurace::fuzz
