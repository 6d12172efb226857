// Wires the parts of the lowering together. A pass is optimistic about loads and learns about the
// inputs, so it is repeated until what it took for granted is what it found.
#include "frontend/device/lower/Instructions.h"
#include "frontend/device/lower/Offsets.h"
#include "frontend/device/lower/Relevance.h"
#include "frontend/device/lower/RequestedLaunch.h"
#include "frontend/device/lower/Steps.h"
#include "ir/KernelVerify.h"
#include "support/Budgets.h"

#include "llvm/Analysis/PostDominators.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

/// Sets `Access::Arms`. Lanes of a lock-step warp that part at a branch reconverge at its immediate
/// post-dominator.
void findArms(const KernelInfo &Info, Kernel &Out) {
  const llvm::PostDominatorTree Joins(const_cast<llvm::Function &>(Info.Source));
  llvm::DenseMap<const llvm::BasicBlock *, llvm::SmallVector<Arm, 0>> Arms;
  for (const auto [Index, Each] : llvm::enumerate(Out.Forks)) {
    const llvm::BasicBlock *Start = Info.Ids.instruction(Each.Site).getParent();
    const llvm::DomTreeNode *Above = Joins.getNode(Start)->getIDom();
    llvm::DenseSet<const llvm::BasicBlock *> Seen;
    for (const auto [Side, First] : llvm::enumerate(llvm::successors(Start))) {
      Seen = {Above ? Above->getBlock() : nullptr};
      for (llvm::SmallVector<const llvm::BasicBlock *, 8> Pending{First}; !Pending.empty();) {
        const llvm::BasicBlock *Block = Pending.pop_back_val();
        if (!Seen.insert(Block).second)
          continue;
        Arms[Block].push_back({static_cast<unsigned>(Index), Side == 0});
        if (const llvm::Loop *In = Info.Control.loopOf(Block); In && In->getHeader() == Block)
          Each.JoinsInIteration &= !In->contains(Start);
        llvm::append_range(Pending, llvm::successors(Block));
      }
    }
  }
  for (Access &A : Out.Accesses)
    A.Arms = Arms.lookup(Info.Ids.instruction(A.Site).getParent());
}

/// Each part uses only those above it, but for the callback of `Values`.
struct Pass {
  const KernelInfo &Info;
  HostValues &Host;
  LoadClasses &Classes;
  MemoryVersions &Versions;
  BoxGuesses &Boxes;

  Kernel Out;
  Inputs Given{Info, Host, Out};
  ValueCache Values{Info, Out.Shape, [this](const llvm::Value &V, const Frame &F) {
                      return Instructions.evaluate(V, F);
                    }};
  UnknownTable Unknowns{Info, Values, Out};
  GuardBuilder Guards{Info, Values, Unknowns};
  Recurrences Carried{Info, Given, Values, Unknowns, Guards};
  ResumedLoops Resumed{Info, Values, Unknowns, Guards, Carried};
  MemoryValues Memory{Info, Classes, Versions, Given, Values, Unknowns, Out};
  CollectiveValues Collectives{Info, Out, Values, Unknowns, Guards};
  Scans Summed{Info, Out.Shape, Given, Values, Unknowns, Guards};
  MagicDivisions Magic{Info, Values, Unknowns, Out};
  InstructionValues Instructions{Info,    Out.Shape, Given,  Values,      Unknowns, Guards,
                                 Carried, Resumed,   Memory, Collectives, Summed,   Magic};
  Statements Stated{Info, Given, Values, Out};
  TensorMaps Maps{Info, Given, Boxes, Out};
  StepEmitter Steps{Info,   Classes,     Given,  Values, Guards, Resumed,
                    Memory, Collectives, Stated, Maps,   Out};

  void emit() {
    Steps.emitKernel();
    if (Info.Options.Rules.seeks(FindingKind::IndexOverflow))
      addIndices(Info, Steps.visited(), Values, Out);
    if (Info.Options.Rules.seeks(FindingKind::UninitialisedRead))
      findWhatMatters(Info, Steps.visited(), Values, Guards, Out);
  }

  /// Whether the kernel states something of its inputs that the next pass can build on.
  bool refineInputs() {
    std::vector<Expr> Always = Out.LaunchFacts;
    for (const Fact &Stated : Out.Facts)
      if (Stated.Guard.isTrue())
        Always.push_back(Stated.Holds);
    return Host.refine(Always);
  }

  Kernel finish() {
    Steps.addStoredValuesAndExits();
    for (size_t Before = 0; std::exchange(Before, Values.neededCount()) != Values.neededCount();) {
      Unknowns.constrainUsed();
      Steps.emitDeferred();
    }
    Out.Elected = Collectives.electedLane();
    Given.describeMemory();
    if (Info.Options.Rules.seeks(FindingKind::OutOfBounds))
      Given.addExtents();
    if (Info.Options.Rules.seeks(FindingKind::InvalidLaunch))
      Out.Requested = requestedLaunch(Info);
    Stated.dropSeparated();
    llvm::stable_sort(Out.Facts,
                      [](const Step &A, const Step &B) { return A.Position < B.Position; });
    if (Info.Options.Rules.WarpSync != 0) {
      findArms(Info, Out);
      Out.Assumed.insert(Assumption::LockStepWarps);
    }
    if (Values.Read.assumedFit())
      Out.Assumed.insert(Assumption::OffsetsFit);
    if (Info.Launch.MaxThreads || Info.Launch.Cluster)
      Out.Assumed.insert(Assumption::StatedFacts);
    Out.Assumed.insert(Assumption::NoUndefinedBehaviour);
    if (llvm::Error Broken = verify(Out))
      throw LimitReached(InternalError.str() + ": " + llvm::toString(std::move(Broken)));
    return std::move(Out);
  }
};

} // namespace

Kernel lower(Context &C, const llvm::Function &Source, const vocabulary::Sites &Ids,
             const Launch &Launch, const LowerOptions &Options) {
  const KernelInfo Info{C, Source, Ids, Launch, Options};
  HostValues Host(C);
  LoadClasses Classes;
  MemoryVersions Versions(Info);
  BoxGuesses Boxes;
  for (unsigned Refinements = 0;;) {
    Pass Next{Info, Host, Classes, Versions, Boxes};
    Next.emit();
    if (Classes.update(Info, Next.Out, Next.Values) || Next.Maps.guessBoxes())
      continue;
    if (!Next.refineInputs() || C.Budgets.exceeds(++Refinements, budget::Refinements))
      return Next.finish();
  }
}

} // namespace gpurace::frontend
