#include "project/run/Launches.h"

#include "support/Serialise.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instruction.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace {

using Op = ir::TermNode::Kind;
using TermSet = DenseSet<const ir::TermNode *>;

static bool isConstant(const ir::Term &T, int64_t Value) {
  return T && T->Op == Op::Constant && T->Value == Value;
}

static bool mentions(const ir::Term &T, const TermSet &Wanted, TermSet &Visited) {
  if (!T || !Visited.insert(T.get()).second)
    return false;
  return Wanted.contains(T.get()) ||
         any_of(T->Operands, [&](const ir::Term &Part) { return mentions(Part, Wanted, Visited); });
}

static ir::Term openSize() {
  return std::make_shared<ir::TermNode>(
      ir::TermNode{.Op = Op::Free, .Name = "*", .Min = 1, .Max = INT32_MAX});
}

/// Adds to `Replaced` the terms that host code gave for the axes that change.
static void override(ir::LaunchSize &Size, const std::optional<GivenSize> &Given,
                     TermSet &Replaced) {
  if (!Given)
    return;
  Size.Origin = Given->Origin;
  for (auto [Axis, Extent] : zip(Size.Axes, Given->Axes))
    if (!isConstant(Axis, Extent)) {
      if (Axis)
        Replaced.insert(Axis.get());
      Axis = Extent ? ir::constantTerm(Extent) : openSize();
    }
}

static void forgetSizes(ir::Launch &Launch) {
  Launch.SharedBytes = nullptr;
  Launch.SizeFacts.clear();
  for (ir::BufferState &Each : Launch.Buffers)
    Each.Before = Each.Bytes = nullptr;
}

static ir::Launch overridden(const ir::Launch &Host, const CheckOptions &Options) {
  ir::Launch Launch = Host;
  TermSet Replaced;
  override(Launch.Block, Options.Block, Replaced);
  override(Launch.Grid, Options.Grid, Replaced);
  if (Options.GridIsGlobal) {
    Launch.GlobalSize = Options.Grid->Axes;
    for (auto [Axis, Total, Local] : zip(Launch.Grid.Axes, *Launch.GlobalSize, Launch.Block.Axes))
      if (Total && Local && Local->Op == Op::Constant && Total % Local->Value == 0)
        Axis = ir::constantTerm(Total / Local->Value);
      else if (Total)
        Axis = openSize();
  }
  // With `--blockDim=64` over `k<<<1, n>>>(n)`, what the host knew of `n` no longer holds.
  auto IsStale = [&](const ir::Term &T) {
    TermSet Visited;
    return mentions(T, Replaced, Visited);
  };
  erase_if(Launch.Facts, IsStale);
  erase_if(Launch.Arguments, [&](const ir::ArgumentValue &A) { return IsStale(A.Value); });
  for (ir::Alias &A : Launch.Aliases)
    if (IsStale(A.Offset))
      A.Offset = nullptr;
  erase_if(Launch.Contents, [&](const ir::StoredValue &Each) { return IsStale(Each.Value); });
  for (ir::PossibleAlias &Each : Launch.PossibleAliases)
    if (IsStale(Each.When))
      Each.When = ir::constantTerm(1);
  if (!Replaced.empty()) {
    Launch.IsCertain = false;
    forgetSizes(Launch);
  }
  return Launch;
}

/// Only a launch in host code has the names of the functions that lead to it.
static bool isFromDevice(const ir::Launch &Launch) {
  return Launch.IsLost && Launch.Site.size() == 1 && Launch.Site.front().Function.empty();
}

std::vector<ir::Launch> launchesOf(const frontend::KernelInfo &Kernel,
                                   const CheckOptions &Options) {
  std::vector<ir::Launch> Launches;
  StringMap<size_t> Seen;
  const auto Add = [&](ir::Launch Launch) {
    if (const auto [Earlier, IsNew] =
            Seen.try_emplace(launchKey(Launch, Options.Rules), Launches.size());
        IsNew)
      Launches.push_back(std::move(Launch));
    else if (!Options.Rules.seeksFurther())
      forgetSizes(Launches[Earlier->second]);
  };
  const auto Starts = [](const ir::Launch &Each) { return !Each.CannotStart; };
  if (none_of(Kernel.Launches, Starts))
    Add(overridden(Kernel.Declared, Options));
  for (const ir::Launch &Each : Kernel.Launches) {
    if (!Starts(Each)) {
      if (Options.Rules.seeks(ir::FindingKind::InvalidLaunch))
        Add(Each);
      continue;
    }
    Add(overridden(Each, Options));
    // The parent's verdict leaves the races within this grid to the child's.
    if (isFromDevice(Each) && (Options.Block || Options.Grid))
      Add(Each);
  }
  return Launches;
}

std::vector<const Function *> ancestorsOf(const Function &Kernel) {
  SetVector<const Value *> Reached(from_range, Kernel.users());
  std::vector<const Function *> Found;
  for (size_t I = 0; I < Reached.size(); ++I) {
    if (const auto *Step = dyn_cast<Instruction>(Reached[I])) {
      Reached.insert(Step->getFunction());
      continue;
    }
    if (const auto *Each = dyn_cast<Function>(Reached[I]);
        Each && Each->getCallingConv() == CallingConv::PTX_Kernel)
      Found.push_back(Each);
    Reached.insert_range(Reached[I]->users());
  }
  return Found;
}

void addFirstLaunch(const frontend::KernelInfo &Kernel, const Function &Code,
                    ArrayRef<const frontend::KernelInfo *> Kernels, const CheckOptions &Options,
                    std::vector<ir::Launch> &Launches) {
  const auto StartsIt = [&](const Function *Ancestor) {
    return !is_contained(ancestorsOf(*Ancestor), &Code) ||
           any_of(Kernels, [&](const frontend::KernelInfo *Each) {
             return Each->Symbol == Ancestor->getName() && !all_of(Each->Launches, isFromDevice);
           });
  };
  if (const std::vector<const Function *> Ancestors = ancestorsOf(Code);
      !Kernel.Launches.empty() && !Ancestors.empty() && none_of(Ancestors, StartsIt))
    Launches.push_back(overridden(Kernel.Declared, Options));
}

void allowOverlap(ir::Launch &Launch, unsigned A, unsigned B) {
  auto BufferOf = [&](unsigned Parameter) {
    ir::ObjectRef Pointer{.Parameter = Parameter};
    auto Known = find_if(Launch.Aliases, [&](const ir::Alias &L) { return L.Pointer == Pointer; });
    return Known == Launch.Aliases.end() ? Pointer : Known->Target;
  };
  ir::ObjectRef Kept = BufferOf(A), Merged = BufferOf(B);
  if (Kept == Merged)
    return;
  // What the host stored in one may now lie anywhere in the other.
  auto IsMoved = [&](const ir::ObjectRef &Buffer) {
    return Buffer.Root == Merged.Root &&
           (Buffer.Parameter == Merged.Parameter || Buffer.Parameter == Kept.Parameter);
  };
  erase_if(Launch.Contents, [&](const ir::StoredValue &Each) { return IsMoved(Each.In); });
  erase_if(Launch.Buffers, [&](const ir::BufferState &Each) { return IsMoved(Each.Of); });
  for (ir::PossibleAlias &Each : Launch.PossibleAliases)
    for (ir::Pointers *Side : {&Each.First, Each.Second ? &*Each.Second : &Each.First})
      Side->Buffer = Side->Buffer == Merged ? Kept : Side->Buffer;
  for (ir::Alias &Known : Launch.Aliases)
    if (Known.Target == Merged)
      Known = {Known.Pointer, Kept, nullptr};
  Launch.Aliases.push_back({Merged, Kept, nullptr});
}

namespace {

/// Writes each node once, and refers to it by number, so that sharing is part of the key. Baselines
/// store a hash of it, so add new enumerators of `Op` and `Root` at the end.
class KeyWriter {
public:
  explicit KeyWriter(bool WithNames) : WithNames(WithNames) {}

  void term(const ir::Term &T) {
    if (!T || T->Op == Op::Constant) {
      Key += T ? itostr(T->Value) + " " : "? ";
      return;
    }
    auto [Entry, IsNew] = Numbers.try_emplace(T.get(), Numbers.size());
    Key += formatv("#{0} ", Entry->second);
    if (!IsNew)
      return;
    Key += formatv("({0} {1} {2} {3} ", static_cast<int>(T->Op), WithNames ? T->Name : "", T->Min,
                   T->Max);
    for (const ir::Term &Operand : T->Operands)
      term(Operand);
    Key += ")";
  }

  void object(const ir::ObjectRef &Object) {
    Key += formatv("object {0} {1} {2} [{3}] ", static_cast<int>(Object.Root), Object.Parameter,
                   Object.Symbol, iterator_range(Object.Path));
  }

  std::string Key;

private:
  bool WithNames;
  DenseMap<const ir::TermNode *, unsigned> Numbers;
};

} // namespace

static void writeValues(const ir::Launch &Launch, KeyWriter &Write) {
  ir::Dim3 Cluster = Launch.Cluster.value_or(ir::Dim3{});
  Write.Key = formatv("{0} {1} ", iterator_range(Cluster), Launch.MaxThreads.value_or(0));
  for (const ir::Term &T :
       concat<const ir::Term>(Launch.Block.Axes, Launch.Grid.Axes, Launch.Facts))
    Write.term(T);
  for (const ir::ArgumentValue &Argument : Launch.Arguments) {
    Write.Key += formatv("argument {0} {1} ", Argument.Parameter, Argument.Offset);
    Write.term(Argument.Value);
  }
  for (const ir::Alias &Alias : Launch.Aliases) {
    Write.object(Alias.Pointer);
    Write.object(Alias.Target);
    Write.term(Alias.Offset);
  }
}

std::string storedLaunchKey(const ir::Launch &Launch) {
  KeyWriter Write(/*WithNames=*/false);
  writeValues(Launch, Write);
  return Write.Key;
}

std::string launchKey(const ir::Launch &Launch, const ir::Settings &Rules) {
  KeyWriter Write(/*WithNames=*/true);
  writeValues(Launch, Write);
  Write.Key += formatv("{0} {1} ", Launch.IsLost, Launch.TrustsLibrary);
  for (const ir::PossibleAlias &Each : Launch.PossibleAliases) {
    Write.Key += packed(std::pair(Each.First, Each.Second));
    Write.term(Each.When);
  }
  for (const ir::StoredValue &Each : Launch.Contents) {
    Write.Key += packed(ir::Seed{Each.In, Each.Offset, Each.Size});
    Write.term(Each.Value);
  }
  for (const ir::BufferState &Each : Launch.Buffers)
    if (Each.Rest != ir::BufferState::Holds::Unknown)
      Write.Key += packed(std::pair(Each.Of, Each.Rest));
  if (!Rules.seeksFurther())
    return Write.Key;
  for (const ir::BufferState &Each : Launch.Buffers) {
    Write.object(Each.Of);
    Write.term(Each.Before);
    Write.term(Each.Bytes);
  }
  for (const ir::Term &T : Launch.SizeFacts)
    Write.term(T);
  Write.term(Launch.SharedBytes);
  Write.term(Launch.SharedLimit);
  return Write.Key;
}

report::Size describe(const ir::LaunchSize &Size) {
  if (Size.Origin == ir::SizeOrigin::Open)
    return {};
  ArrayRef<ir::Term> Axes = Size.Axes;
  // `[grid.x,grid.y,grid.z]` is `grid`.
  if (StringRef Whole = Axes[0]->Name; Whole.consume_back(".x") &&
                                       Axes[1]->Name == (Whole + ".y").str() &&
                                       Axes[2]->Name == (Whole + ".z").str())
    return {Size.Origin, Whole.str()};
  while (Axes.size() > 1 && isConstant(Axes.back(), 1))
    Axes = Axes.drop_back();
  std::string Text = join(map_range(Axes, [](const ir::Term &T) { return ir::spell(T); }), ",");
  return {Size.Origin, Axes.size() == 1 ? Text : "[" + Text + "]"};
}

} // namespace gpurace
