// A mutant is made from the normalised kernel, so that a file is compiled once for all of its own.
#include "frontend/device/normalise/Normalise.h"
#include "frontend/device/vocabulary/Sites.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "fuzz/Hunt.h"
#include "project/plan/Plan.h"
#include "project/run/Launches.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>

using namespace llvm;

namespace gpurace::fuzz {
namespace {

using vocabulary::Op;

bool isBarrier(const Instruction &I) {
  return is_contained({Op::Barrier, Op::WarpSync}, vocabulary::opOf(I));
}

/// A shift shows only in memory that the kernel writes.
SmallVector<Instruction *> shiftableAccesses(Function &Kernel) {
  auto ObjectOf = [](Instruction &I) {
    return getUnderlyingObject(getLoadStorePointerOperand(&I), 0);
  };
  SmallPtrSet<const Value *, 8> Written;
  for (Instruction &I : instructions(Kernel))
    if (isa<StoreInst>(I) && !isa<AllocaInst>(ObjectOf(I)))
      Written.insert(ObjectOf(I));
  SmallVector<Instruction *> Accesses;
  for (Instruction &I : instructions(Kernel))
    if (isa<LoadInst, StoreInst>(I) && Written.contains(ObjectOf(I)))
      Accesses.push_back(&I);
  return Accesses;
}

/// Says what it did.
std::string mutate(Function &Kernel, uint64_t Seed) {
  std::mt19937_64 Engine(Seed);
  SmallVector<Instruction *> Places(
      make_pointer_range(make_filter_range(instructions(Kernel), isBarrier)));
  if (Places.empty() || Engine() % 2)
    Places = shiftableAccesses(Kernel);
  if (Places.empty())
    return "nothing changed";
  Instruction &Chosen = *Places[Engine() % Places.size()];
  vocabulary::Sites Sites(Kernel);
  unsigned Line = ir::userLocation(Sites.stack(Sites.idOf(Chosen))).Line;
  if (isBarrier(Chosen)) {
    Chosen.eraseFromParent();
    return formatv("no barrier on line {0}", Line);
  }
  IRBuilder<> Builder(&Chosen);
  Use &Pointer = Chosen.getOperandUse(isa<StoreInst>(Chosen));
  Pointer.set(Builder.CreateGEP(getLoadStoreType(&Chosen), Pointer, Builder.getInt64(1)));
  return formatv("the {0} on line {1} one element further", Chosen.getOpcodeName(), Line);
}

std::vector<ir::Witness> inputsFor(const Function &Kernel, const CheckOptions &Options) {
  using namespace PatternMatch;
  constexpr std::pair<uint64_t, ir::Fill> Samples[] = {
      {64, ir::Fill::Index}, {1, ir::Fill::One}, {300, ir::Fill::Random}, {4, ir::Fill::Zero}};
  std::vector<ir::Witness> Inputs;
  for (auto [Size, Rest] : Samples) {
    ir::Witness &W = Inputs.emplace_back(
        ir::Witness{.BlockDim = Options.Block->Axes,
                    .GridDim = Options.Grid ? Options.Grid->Axes : ir::Dim3{1, 1, 1},
                    .Rest = Rest});
    W.Threads[1].Block[0] = W.GridDim[0] > 1;
    for (const Argument &Parameter : Kernel.args())
      W.Arguments.push_back(Parameter.getType()->isIntegerTy() ? std::optional(Size)
                                                               : std::nullopt);
    // Any other value would make the run illegal.
    for (const Instruction &I : instructions(Kernel)) {
      Value *Stated = nullptr;
      if (uint64_t Bits = 0;
          vocabulary::opOf(I) == Op::Assume &&
          match(I.getOperand(0),
                m_c_SpecificICmp(CmpInst::ICMP_EQ, m_Value(Stated), m_ConstantInt(Bits))) &&
          isa<Argument>(Stated))
        W.Arguments[cast<Argument>(Stated)->getArgNo()] = Bits;
    }
  }
  return Inputs;
}

Trial tryMutant(const frontend::CompiledFile &Compiled, const CheckOptions &Options, uint64_t Seed,
                Judge Judging) {
  const frontend::KernelInfo &Info = Compiled.Kernels[Seed % Compiled.Kernels.size()];
  Expected<std::unique_ptr<Module>> Normal = frontend::normalise(
      *Compiled.Module, Info.Symbol, {.BodilessIsPure = Options.Compile.GpuVerify});
  if (!Normal)
    return {.Detail = toString(Normal.takeError())};
  Function &Kernel = *(*Normal)->getFunction(Info.Symbol);
  std::string Change = mutate(Kernel, Seed);
  Trial Result = Judging(
      {Kernel, launchesOf(Info, Options).front(), Options.Rules, inputsFor(Kernel, Options)});
  if (Result.Wrong != Fault::None)
    Result.Detail = Info.Name + " with " + Change + ": " + Result.Detail;
  return Result;
}

} // namespace

Summary huntMutants(ArrayRef<std::string> Files, ArrayRef<std::string> Flags,
                    const HuntOptions &Options, raw_ostream &Out) {
  Summary Counts;
  Planner Plans({.Words = Flags});
  for (auto [Index, File] : enumerate(Files)) {
    // The count is spread evenly over the files.
    uint64_t First = Index * Options.Count / Files.size();
    uint64_t Share = (Index + 1) * Options.Count / Files.size() - First;
    if (Share == 0)
      continue;
    Input Planned = Plans.plan(File);
    if (Planned.Jobs.empty() || !Planned.Jobs.front().Check.Block) {
      Out << File << ": left out: it cannot be read, or no flag or header gives a block size\n";
      continue;
    }
    const CheckOptions &Check = Planned.Jobs.front().Check;
    frontend::CompiledFile Compiled = frontend::compile(Check.Compile);
    if (!Compiled.Module || Compiled.Kernels.empty()) {
      Out << File << ": left out: it has no kernel that compiles\n";
      continue;
    }
    First += Options.Seed;
    auto Try = [&](size_t Nth, Judge Judging) {
      return tryMutant(Compiled, Check, First + Nth, Judging);
    };
    for (auto [Nth, Result] : enumerate(tryEach(Share, Options.Within, Try))) {
      Counts.add(Result);
      if (Options.names(Result))
        Out << formatv("== {0} in {1} with seed {2}: {3}\n", name(Result.Wrong), File, First + Nth,
                       Result.Detail);
    }
    Out.flush();
  }
  return Counts;
}

} // namespace gpurace::fuzz
