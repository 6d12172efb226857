// What the host code shows of the memory that a kernel is started on.
#include "frontend/device/lower/Inputs.h"
#include "ir/Polynomial.h"
#include "support/Budgets.h"

namespace gpurace::frontend {
using namespace ir;
using Holds = BufferState::Holds;

namespace {

/// Whether the kernel can put a counter back to its start, as the last block of a reduction does.
bool resets(const Kernel &K, const Access &Cell, Int Start) {
  return llvm::any_of(K.Accesses, [&](const Access &Write) {
    if (!Write.Writes || !mayOverlap(Write, Cell))
      return false;
    if (Write.Atomic == Update::Add)
      return Write.Operand && Write.Operand.range().Lo < 0;
    const Expr Value = Write.isAtomic() ? Write.Operand : Write.Stored;
    return Write.Atomic == Update::WrappingIncrement || !Value || Value.range().contains(Start);
  });
}

/// Whether each write to the cell leaves a 1 there.
bool isOnlyRaised(const Kernel &K, const Access &Cell) {
  return llvm::all_of(K.Accesses, [&](const Access &Write) {
    if (!Write.Writes || !mayOverlap(Write, Cell) || !Write.Operand)
      return !Write.Writes || !mayOverlap(Write, Cell);
    return Write.Atomic == Update::Add
               ? Write.Operand.isConst(0)
               : Write.Operand.isConst(1) &&
                     llvm::is_contained({Update::Store, Update::Exchange}, Write.Atomic);
  });
}

} // namespace

Holds Inputs::restOf(const ObjectRef &Buffer) const {
  const auto Found =
      llvm::find_if(Launch.Buffers, [&](const BufferState &Each) { return Each.Of == Buffer; });
  return Found == Launch.Buffers.end() ? Holds::Unknown : Found->Rest;
}

bool Inputs::holdsInitialiser(const Object &Variable) const {
  return llvm::is_contained({Holds::Initialiser, Holds::LeftInitialised}, restOf(Variable.Root));
}

Term Inputs::storedAt(const ObjectRef &Buffer, int64_t Offset, unsigned Size) const {
  const auto Found = llvm::find_if(Launch.Contents, [&](const StoredValue &Each) {
    return Each.Offset == Offset && Each.Size == Size && Each.In == Buffer;
  });
  if (Found != Launch.Contents.end())
    return Found->Value;
  return restOf(Buffer) == Holds::Zeros ? Zero : nullptr;
}

std::optional<Inputs::Table> Inputs::tableAt(const Place &At, unsigned Size) {
  const std::optional<ObjectRef> Buffer = At.buffer();
  if (!Buffer)
    return std::nullopt;
  if (restOf(*Buffer) == Holds::Zeros)
    return Table{C.truth(true), C.constant(0)};
  const Polynomial Offset(At.Offset);
  const Int Stride = std::max<Int>(Offset.content(), 1);
  std::map<Int, Expr> ByIndex;
  for (const StoredValue &Each : Launch.Contents)
    if (Each.In == *Buffer && Each.Size == Size && At.Offset.range().contains(Each.Offset) &&
        euclidMod(Each.Offset - Offset.Constant, Stride) == 0)
      ByIndex[euclidDiv(Each.Offset, Stride)] =
          wrapInto(term(Each.Value), Range::ofSigned(8 * Size));
  return tableOf(div(At.Offset, Stride), ByIndex);
}

/// For the entries that follow the first with no gap.
std::optional<Inputs::Table> Inputs::tableOf(Expr Index, const std::map<Int, Expr> &Entries) {
  if (Entries.empty())
    return std::nullopt;
  const Int First = Entries.begin()->first;
  llvm::SmallVector<Expr, 16> Values;
  for (const auto &[Place, Value] : Entries)
    if (Place == First + static_cast<Int>(Values.size()))
      Values.push_back(Value);
  const Expr Step = Values.size() > 2 ? Values[1] - Values[0] : Expr();
  const bool IsEven =
      Step && llvm::all_of(llvm::zip(Values, llvm::drop_begin(Values)), [&](const auto &Pair) {
        return std::get<1>(Pair) - std::get<0>(Pair) == Step;
      });
  return Table{inRange(Index, {First, First + static_cast<Int>(Values.size()) - 1}),
               IsEven ? Values[0] + Step * (Index - First) : lookUp(Index - First, Values)};
}

/// `Own` is the address where the host has not linked the pointer to another.
Expr Inputs::linkedPointerAt(const Place &At, Expr Own) {
  const Polynomial Offset(At.Offset);
  const Int Stride = std::max<Int>(Offset.content(), 1);
  Place Loaded = At;
  Loaded.Path.push_back(At.Offset);
  std::map<ObjectRef, std::map<Int, Expr>> Rows;
  Expr Address = Own;
  for (const Alias &Link : Launch.Aliases) {
    if (!Loaded.mayBeIn(Link.Pointer) ||
        euclidMod(Link.Pointer.Path.back() - Offset.Constant, Stride) != 0)
      continue;
    if (At.buffer()) {
      std::map<Int, Expr> &Distances = Rows[Link.Target];
      Distances[euclidDiv(Link.Pointer.Path.back(), Stride)] =
          addressOf(Link.Pointer) - addressOf(Link.Target);
      if (Loaded.mayBeIn(Link.Target) &&
          euclidMod(Link.Target.Path.back() - Offset.Constant, Stride) == 0)
        Distances[euclidDiv(Link.Target.Path.back(), Stride)] = C.constant(0);
      continue;
    }
    Expr IsIt = C.truth(true);
    for (const auto [Step, Fixed] : llvm::zip_equal(Loaded.Path, Link.Pointer.Path))
      IsIt &= eq(Step, Fixed);
    Address = ite(IsIt, addressOf(Link.Pointer), Address);
  }
  // The rows of one allocation, as in `row[y] = pixels + y * width`, are one choice.
  const Expr Index = div(At.Offset, Stride);
  for (auto &[Target, Distances] : Rows)
    while (const std::optional<Table> Run = tableOf(Index, Distances)) {
      Address = ite(Run->Covers, addressOf(Target) + Run->Value, Address);
      for (Int Next = Distances.begin()->first; Distances.erase(Next) != 0;)
        ++Next;
    }
  return Address;
}

/// Missing where the host's code leaves it open.
std::optional<Int> Inputs::startOf(const Access &Flag) {
  const std::optional<Int> Declared = Flag.At.In->Initial;
  llvm::SmallVector<std::optional<Int>, 4> Starts;
  bool IsCovered = false;
  const Range Bytes = Flag.At.Offset.range() + Range{0, Flag.Size.range().Hi - 1};
  for (const StoredValue &Each : Launch.Contents) {
    if (!Flag.At.mayBeIn(Each.In) || Bytes.meet({Each.Offset, Each.Offset + Each.Size - 1}).empty())
      continue;
    const Expr Value = term(Each.Value);
    const bool Fits = Flag.Size.isConst(Each.Size);
    Starts.push_back(Value.isConst() && (Fits || Value.isConst(0)) ? std::optional(Value.value())
                                                                   : std::nullopt);
    IsCovered |= Fits && isFixed(Flag.At);
  }
  bool IsShown = false;
  for (const BufferState &Each : Launch.Buffers) {
    if (IsCovered || !Flag.At.mayBeIn(Each.Of))
      continue;
    IsShown = Flag.At.buffer().has_value();
    const bool IsStale =
        Each.Rest == Holds::LeftOver && !(Declared && resets(Out, Flag, *Declared));
    if (IsStale && isOnlyRaised(Out, Flag))
      Out.Fills.emplace_back(Each.Of, Fill::One);
    Starts.push_back(Each.Rest == Holds::Zeros            ? 0
                     : IsStale || Each.Rest == Holds::Set ? std::nullopt
                                                          : Declared);
  }
  if (!IsCovered && !IsShown)
    Starts.push_back(Declared);
  return llvm::all_equal(Starts) ? Starts.front() : std::nullopt;
}

void Inputs::describeMemory() {
  llvm::DenseMap<const Object *, std::optional<Int>> Starts;
  for (const Access &Each : Out.Accesses)
    if (Each.isAtomic() && Each.Result && Each.At.In->Where == Space::Global) {
      const std::optional<Int> Start = startOf(Each);
      if (auto [Entry, IsNew] = Starts.try_emplace(Each.At.In, Start); Entry->second != Start)
        Entry->second.reset();
    }
  for (Object &Each : Out.Objects) {
    if (const auto Found = Starts.find(&Each); Found != Starts.end())
      Each.Initial = Found->second;
    if (Each.Root.Root == ObjectRef::Kind::DynamicShared && Launch.SharedBytes)
      Each.Size = term(Launch.SharedBytes);
  }
  for (const BufferState &Each : Launch.Buffers) {
    const Expr Address = Addresses.contains(Each.Of) ? Addresses[Each.Of] : Expr();
    const std::optional<Place> At = Address ? bufferAt(Address) : std::nullopt;
    const llvm::GlobalVariable *Variable = At ? variableOf(At->In) : nullptr;
    if (Each.Rest == Holds::Zeros)
      Out.Fills.emplace_back(Each.Of, Fill::Zero);
    else if (Variable && Variable->hasInitializer() && holdsInitialiser(*At->In))
      Out.Fills.emplace_back(Each.Of, Variable->getInitializer()->isNullValue()
                                          ? std::optional(Fill::Zero)
                                          : std::nullopt);
    if (At && At->Path.empty() && !At->In->Size && Each.Bytes && Each.Before)
      const_cast<Object *>(At->In)->Size = term(Each.Bytes) - term(Each.Before);
  }
  for (const StoredValue &Each : Launch.Contents)
    Out.HostCells.push_back({Each.In, Each.Offset, Each.Size, term(Each.Value)});
  for (const PossibleAlias &Each : Launch.PossibleAliases)
    Out.PossibleOverlaps.push_back({Each.First, Each.Second, ~eq0(term(Each.When))});
  if (Launch.IsLost)
    Out.PossibleOverlaps.push_back({.When = C.truth(true)});
}

void Inputs::addExtents() {
  using Origin = Extent::Origin;
  const Expr None = C.constant(0);
  for (const BufferState &Each : Launch.Buffers) {
    const auto Address = Addresses.find(Each.Of);
    std::optional<Place> Start =
        Address == Addresses.end() ? std::nullopt : bufferAt(Address->second);
    if (!Start || !Each.Bytes || !Each.Before || (variableOf(Start->In) && Start->Path.empty()))
      continue;
    Start->Offset = -term(Each.Before);
    Out.Extents.push_back({*Start, term(Each.Bytes) + Start->Offset,
                           Each.Made.Line ? Origin::Allocated : Origin::Passed, Each.Made});
  }
  for (const Object &Each : Out.Objects) {
    const Place Start{.In = &Each, .Offset = None};
    if (Each.Size && Each.Root.Root == ObjectRef::Kind::DynamicShared)
      Out.Extents.push_back({Start, Each.Size, Origin::Allocated,
                             Launch.Site.empty() ? Location() : userLocation(Launch.Site)});
    else if (Each.Size && (Each.Where != Space::Global || variableOf(&Each)))
      Out.Extents.push_back(
          {Start, Each.Size, Origin::Declared, vocabulary::declarationOf(Source, Each.Root)});
  }
  for (const Term &Holds : Launch.SizeFacts)
    Out.LaunchFacts.push_back(~eq0(term(Holds)));
}

} // namespace gpurace::frontend
