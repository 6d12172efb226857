#include "fuzz/host/Judge.h"

#include "fuzz/host/Cover.h"
#include "fuzz/host/Describe.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

using solver::Answer;

constexpr size_t ShownLaunches = 6;

bool hasExactBlock(const ir::Launch &Found) {
  return all_of(Found.Block.Axes, [](const ir::Term &Size) {
    return Size && Size->Op == ir::TermNode::Kind::Constant;
  });
}

/// False only if all launches are refuted. The first that covers the run gives the precision.
bool tally(MutableArrayRef<Cover> Covers, const Recorded &Run, Counts &Launches) {
  ++Launches.Recorded;
  bool IsUndecided = false;
  for (Cover &Each : Covers) {
    const Answer Result = Each.check(Run, Claim::Separation);
    IsUndecided |= Result == Answer::Unknown;
    if (Result != Answer::Satisfiable)
      continue;
    ++Launches.Covered;
    Launches.ExactBlock += hasExactBlock(Each.Found);
    Launches.NeedlessAlias += Each.hasNeedlessAlias(Run);
    Launches.Lost += Each.Found.IsLost;
    return true;
  }
  Launches.Undecided += IsUndecided;
  return IsUndecided;
}

/// The first claim that no launch gets past, with the launches that get as far as that.
std::pair<Fault, std::string> blame(MutableArrayRef<Cover> Covers, const Recorded &Run) {
  constexpr std::pair<Claim, Fault> Steps[] = {{Claim::Values, Fault::WrongAlias},
                                               {Claim::Aliases, Fault::WrongMemory},
                                               {Claim::Memory, Fault::MissedAlias}};
  Fault Wrong = Fault::WrongValues;
  SmallVector<Cover *> Closest(make_pointer_range(Covers));
  for (const auto &[Passed, Next] : Steps) {
    SmallVector<Cover *> Left = Closest;
    erase_if(Left, [&](Cover *Each) { return Each->check(Run, Passed) == Answer::Unsatisfiable; });
    if (Left.empty())
      break;
    Closest = Left;
    Wrong = Next;
  }
  std::string Text = formatv("\nfound {0} launches, of which the closest:", Covers.size());
  for (const Cover *Each : ArrayRef(Closest).take_front(ShownLaunches))
    Text += "\n  " + describe(Each->Found);
  return {Wrong, Text};
}

/// All inputs of `main` have been tried, but only a few arguments of any other entry point.
bool mustOccur(const ir::Launch &Found) {
  return Found.IsCertain && !Found.Site.empty() && Found.Site.back().Function == "main";
}

} // namespace

void judge(const frontend::KernelInfo &Kernel, const Function &Code, const Sightings &Seen,
           Trial &Result) {
  const std::string Name = Kernel.Name.substr(Kernel.Name.rfind(':') + 1);
  ir::Context C;
  solver::Solver Solver;
  std::vector<Cover> Covers;
  for (const bool IsExact : {true, false})
    for (const ir::Launch &Each : Kernel.Launches)
      if (hasExactBlock(Each) == IsExact)
        Covers.emplace_back(Each, C, Solver);
  std::vector<Recorded> Runs;
  for (const auto &[Launch, On] : Seen) {
    const Recorded &Run = Runs.emplace_back(Launch, Code);
    if (!Launch.IsLegal || tally(Covers, Run, Result.Launches) || Result.Wrong != Fault::None)
      continue;
    const auto [Wrong, Found] = blame(Covers, Run);
    Result = {
        Wrong, Name,
        formatv("recorded with x = {0}, y = {1}:\n  {2}{3}", On.X, On.Y, describe(Run), Found),
        Result.Launches};
  }
  for (Cover &Each : Covers) {
    if (!mustOccur(Each.Found))
      continue;
    if (any_of(Runs, [&](const Recorded &Run) {
          return Each.check(Run, Claim::Memory) != Answer::Unsatisfiable;
        }))
      ++Result.Launches.Certain;
    else if (Each.isVacuous())
      ++Result.Launches.Vacuous;
    else if (Result.Wrong == Fault::None)
      Result = {
          Fault::WrongCertain, Name,
          formatv("none of {0} recorded launches is:\n  {1}", Runs.size(), describe(Each.Found)),
          Result.Launches};
  }
}

} // namespace gpurace::fuzz::host
