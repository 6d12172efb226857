// Lowers a kernel again until what each pass took for granted is what it found.
#include "frontend/device/lower/Lowering.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

constexpr unsigned MaxRefinements = 5;

} // namespace

Lowering::Lowering(std::shared_ptr<Study> Common)
    : Shared(std::move(Common)), C(Shared->C), Control(Shared->Control),
      Given(Shared->Source, Shared->Launch, Shared->Roles, Shared->Host, C, Out), Read(Out.Shape) {}

void Lowering::run() {
  Out.AlwaysTraps = Control.alwaysTraps();
  if (Out.AlwaysTraps)
    return;
  visit(Frames.emplace_back(), nullptr);
  addDeferredSteps();
}

// Taking loads as read-only is sound once no write that follows from that can touch them: the first
// write that did would have been made by a thread that had read only unchanged values.
bool Lowering::correctLoads() {
  const Settings &Rules = Shared->Options.Rules;
  llvm::DenseMap<const Object *, llvm::SmallVector<const Access *, 4>> Writers;
  bool WritesAnywhere = false;
  for (const Access &A : Out.Accesses)
    if (A.Writes) {
      Writers[A.At.In].push_back(&A);
      WritesAnywhere |= A.At.In->Untraced;
    }
  bool Stale = false;
  const auto Demote = [&](const llvm::LoadInst *Load, LoadClass To) {
    LoadClass &Class = Shared->Loads[Load];
    Stale |= Class < To && Needed.contains(Load);
    Class = std::max(Class, To);
  };
  for (const llvm::LoadInst *Load : PrivateLoads)
    Demote(Load, LoadClass::Fresh);
  for (const auto &[Load, A] : Reads) {
    const Space Where = A.At.In->Where;
    const bool Written =
        Where == Space::Shared || (WritesAnywhere && Where != Space::Constant) ||
        llvm::any_of(Writers[A.At.In], [&](const Access *W) { return mayOverlap(A, *W); });
    // Threads agree on a written cell only as far as races on it are looked for.
    const bool Unchecked =
        !Rules.seeksRaces() || (Rules.OnlyIntraGroup && Where != Space::Shared) || A.SeedsCas;
    if (A.At.In->Untraced || (Written && Unchecked))
      Demote(Load, LoadClass::Fresh);
    else if (Written)
      Demote(Load, LoadClass::Mutable);
  }
  return Stale;
}

bool Lowering::refineInputs() {
  bool Changed = false;
  for (const Expr Holds : Out.LaunchFacts)
    Changed |= Shared->Host.refine(Holds);
  for (const Fact &Stated : Out.Facts)
    if (Stated.Guard.isTrue())
      Changed |= Shared->Host.refine(Stated.Holds);
  return Changed;
}

void Lowering::finish() {
  addValuesAndExits();
  for (size_t Before = 0; std::exchange(Before, Needed.size()) != Needed.size();) {
    explainUnknowns();
    addDeferredSteps();
  }
  const auto ByPosition = [](const Step &A, const Step &B) { return A.Position < B.Position; };
  llvm::stable_sort(Out.Syncs, ByPosition);
  llvm::stable_sort(Out.Facts, ByPosition);
  if (Shared->Options.Rules.WarpSync != 0) {
    findArms(Shared->Source, Shared->Ids, Control, Out);
    Out.Assumed.insert(Assumption::LockStepWarps);
  }
  if (Read.assumedFit())
    Out.Assumed.insert(Assumption::OffsetsFit);
  if (Shared->Launch.MaxThreads || Shared->Launch.Cluster)
    Out.Assumed.insert(Assumption::StatedFacts);
  Out.Assumed.insert(Assumption::NoUndefinedBehaviour);
}

Kernel lower(Context &C, const llvm::Function &Source, const vocabulary::Sites &Ids,
             const Launch &Launch, const LowerOptions &Options) {
  const auto Shared = std::make_shared<Study>(C, Source, Ids, Launch, Options);
  for (unsigned Refinements = 0;;) {
    Lowering Pass(Shared);
    Pass.run();
    if (Pass.correctLoads() || (Refinements++ < MaxRefinements && Pass.refineInputs()))
      continue;
    Pass.finish();
    return Pass.take();
  }
}

} // namespace gpurace::frontend
