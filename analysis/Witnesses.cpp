#include "analysis/Witnesses.h"

#include "analysis/AtomicResults.h"
#include "analysis/LaunchSamples.h"
#include "analysis/OrdinaryInputs.h"
#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

/// The least value that is preferred for each size, in each attempt. A small launch is quick to
/// run, and a larger one gets past loops and branches that the model left open. The last gives each
/// thread of the largest block a vector of its own, which some kernels take for granted.
constexpr Int LeastSizes[] = {1, 4, 64, 1024, 8192};

constexpr Int WideGrid = 512;

Dim3 valuesOf(const std::array<Expr, 3> &Axes, const Model &Values) {
  Dim3 Numbers{};
  for (const auto [Number, Axis] : llvm::zip(Numbers, Axes))
    Number = static_cast<uint32_t>(evaluate(Axis, Values));
  return Numbers;
}

ObjectRef referenceTo(const Object &In, llvm::ArrayRef<Expr> Path, const Model &Values) {
  ObjectRef Buffer = In.Root;
  for (const Expr Step : Path)
    Buffer.Path.push_back(static_cast<int64_t>(evaluate(Step, Values)));
  return Buffer;
}

/// The bytes of memory that the model has the threads read.
void addSeeds(const Kernel &K, Expr Formula, const Model &Values, std::vector<Seed> &Seeds) {
  walk(Formula, [&](Expr Part) {
    const Unknown *Is = K.unknown(Part);
    if (!Is || !Is->From || Is->From->Untraced || Is->From->Where == Space::Shared || Is->Size > 8)
      return true;
    const llvm::ArrayRef<Expr> Where = Part.operands().take_back(Is->PathLength + 1);
    const Seed New{referenceTo(*Is->From, Where.drop_back(), Values),
                   static_cast<int64_t>(evaluate(Where.back(), Values)), Is->Size,
                   static_cast<uint64_t>(evaluate(Part, Values))};
    if (!Is->Float && llvm::none_of(Seeds, [&](const Seed &Old) {
          return Old.Object == New.Object && Old.Offset == New.Offset;
        }))
      Seeds.push_back(New);
    return true;
  });
}

/// Whether every write to a cell replaces it with something other than `Value`.
bool neverWritten(Queries &Q, const Access &Cell, Int Value) {
  return llvm::all_of(Q.K.Accesses, [&](const Access &Write) {
    if (!Write.Writes || !mayOverlap(Write, Cell))
      return true;
    const Event Now = Q.First.at(Write);
    return replaces(Write) && Q.impossible(Now.happens() & eq(Write.Operand, Value), Now);
  });
}

/// A run starts flags at zero, but that must not hide what follows `atomicExch(head, i) == -1`: a
/// value that the kernel never writes was there at the launch.
void addSentinels(Queries &Q, const Event &At, const Model &Values, std::vector<Seed> &Seeds) {
  for (const Access &Cell : Q.K.Accesses) {
    if (!Cell.Result || Cell.At.In->Untraced || Cell.At.In->Where != Space::Global ||
        !mentions(At.step().Guard, Cell.Result))
      continue;
    const Event Read = At.at(Cell);
    const Int Value = evaluate(Read(Cell.Result), Values);
    if (!entails(At.step().Guard, eq(Cell.Result, Value)) || Value == Cell.At.In->Initial ||
        !neverWritten(Q, Cell, Value))
      continue;
    const auto Path = llvm::map_to_vector(Cell.At.Path, [&](Expr Step) { return Read(Step); });
    Seeds.push_back({referenceTo(*Cell.At.In, Path, Values),
                     static_cast<int64_t>(evaluate(Read(Cell.At.Offset), Values)), Cell.Alignment,
                     static_cast<uint64_t>(Value)});
  }
}

/// What the host has stored takes the place of what the model chose.
void keepToHost(const Kernel &K, const Model &Values, Example &Found) {
  std::vector<Seed> Stored;
  Stored.reserve(K.HostCells.size());
  for (const HostCell &Each : K.HostCells)
    Stored.push_back(
        {Each.In, Each.Offset, Each.Size, static_cast<uint64_t>(evaluate(Each.Value, Values))});
  std::vector<Seed> &Seeds = Found.Launch.Seeds;
  const auto Loaded = Seeds.end() - static_cast<ptrdiff_t>(Found.Loaded);
  const auto Dropped = std::ranges::remove_if(Loaded, Seeds.end(), [&](const Seed &Chosen) {
    return llvm::is_contained(llvm::make_first_range(K.Fills), Chosen.Object) ||
           llvm::any_of(Stored, [&](const Seed &Each) {
             return Each.Object == Chosen.Object && Each.Offset < Chosen.Offset + Chosen.Size &&
                    Chosen.Offset < Each.Offset + Each.Size;
           });
  });
  Found.Loaded -= Dropped.size();
  Seeds.erase(Dropped.begin(), Dropped.end());
  Seeds.insert(Seeds.begin(), Stored.begin(), Stored.end());
  for (const auto &[Buffer, With] : K.Fills)
    if (With)
      Found.Launch.Fills.emplace(Found.Launch.Fills.begin(), Buffer, *With);
}

void addUnits(Expr Offset, Int Alignment, llvm::DenseMap<Expr, Int> &Units) {
  for (const auto &[Monomial, Coefficient] : Polynomial(Offset).Terms) {
    const Int Missing = Alignment / gcd(Alignment, Coefficient);
    if (Missing <= 1)
      continue;
    if (Monomial.is(ExprKind::Ite))
      addUnits(Monomial.operand(1), Missing, Units);
    for (const Expr Atom : factors(Monomial))
      if (Atom.isVariable() && Atom.has(GrowsWithSize)) {
        Units[Atom] = std::max(Units.lookup(Atom), Missing);
        break;
      }
  }
}

} // namespace

Witnesses::Witnesses(Queries &Q, const Candidate &Of, bool ByLibrary)
    : Q(Q), K(Q.K), Of(Of), ByLibrary(ByLibrary), Formula(Of.Complete & Q.allLaunchFacts()) {
  // Sizes are positive if they can be, and else a range is empty.
  for (const Int Least : {1, 0}) {
    Usual = allOf(Q.C, Of.Ordinary) & ordinaryInputs(Q, Formula, Least);
    Ordinary = Usual.isTrue() || Q.Solver.check(Formula & Usual) != solver::Answer::Unsatisfiable;
    if (Ordinary)
      break;
  }
  if (!Ordinary)
    Usual = Q.C.truth(true);
  Formula &= Usual;
  Decisive.insert_range(variablesIn(Of.Collision));
  for (const Access &A : K.Accesses)
    addUnits(A.At.Offset, A.Alignment, Units);
}

llvm::SmallVector<Expr, 16> Witnesses::softConstraints(Int Least) const {
  const Geometry &Shape = K.Shape;
  llvm::SmallVector<Expr, 16> Soft;
  for (const Parameter &Each : K.Parameters)
    if (const Int Unit = Units.lookup(Each.Value))
      Soft.push_back(eq0(mod(Each.Value, Unit)) & ge(Each.Value, 1));
  Soft.append(Of.Ordinary);
  Soft.append(Of.Preferred);
  // An index lies inside its array.
  for (const Event &Each : Of.Events)
    if (isAccess(Of.Does[0]) && isAccess(Of.Does[1]))
      walk(Each(Each.as<Access>().At.Offset), [&](Expr Part) {
        if (const Unknown *Is = K.unknown(Part); Is && Is->Is == Unknown::Role::Input)
          Soft.push_back(ge0(Part));
        return Part.has(NotFollowed);
      });
  for (const Parameter &Each : K.Parameters)
    if (!mentions(Formula, Each.Value))
      continue;
    else if (Each.IsPointer)
      Soft.push_back(ge(Each.Value, 4096) & eq0(mod(Each.Value, 256)));
    else if (Each.Value.has(GrowsWithSize))
      Soft.push_back(Least > 1 ? inRange(Each.Value, {Least, 4 * Least}) : ge(Each.Value, 1));
  Soft.push_back(eq0(mod(Shape.blockSize(), Shape.Machine.WarpSize)) & le(Shape.blockSize(), 256));
  for (const Event &Each : Of.Events)
    for (const Expr Counter : Each.counters())
      Soft.push_back(le(Counter, 1));
  if (Least == 1)
    Soft.push_back(le(Q.Grid.rank(Of.Events[0].thread()), 1) |
                   le(Q.Grid.rank(Of.Events.back().thread()), 0));
  llvm::erase_if(Soft, [](Expr Each) { return Each.isTrue() || Each.isFalse(); });
  return Soft;
}

Example Witnesses::read(Model Values) const {
  const Geometry &Shape = K.Shape;
  Example Found;
  Witness &Launch = Found.Launch;
  Launch.BlockDim = valuesOf(Shape.BlockDim, Values);
  Launch.GridDim = valuesOf(Shape.GridDim, Values);
  Launch.ClusterDim = Shape.Cluster;
  for (const auto [Id, Each] :
       llvm::zip(Launch.Threads, std::array{Of.Events.front(), Of.Events.back()}))
    Id = {valuesOf(Each.thread().Block, Values), valuesOf(Each.thread().Index, Values)};

  for (const Parameter &Each : K.Parameters) {
    const bool Chosen = Values.contains(Each.Value);
    // What nothing constrains follows the fill, but for a size, which that could make useless.
    if (!Chosen && Each.Value.isVariable() && Each.Value.has(GrowsWithSize))
      Values[Each.Value] =
          std::clamp(LeastSizes[Given - 1], Each.Value.range().Lo, Each.Value.range().Hi);
    else if (Each.IsFloat || (!Chosen && Each.Value.isVariable() &&
                              Each.Value.range().contains(0) && Each.Value.range().Hi >= 127))
      continue;
    const Int Value = evaluate(Each.Value, Values);
    if (Each.IsPointer && (Value != 0 || !mentions(Formula, Each.Value)))
      continue;
    if (Decisive.contains(Each.Value))
      Found.Inputs.emplace_back(&Each, Value);
    if (Each.InMemory) {
      Launch.Seeds.push_back({Each.Of, Each.Offset, Each.Size, static_cast<uint64_t>(Value)});
      continue;
    }
    Launch.Arguments.resize(std::max<size_t>(Launch.Arguments.size(), Each.Of.Parameter + 1));
    Launch.Arguments[Each.Of.Parameter] = static_cast<uint64_t>(Value);
  }
  for (const SharedBuffer &Each : K.SharedBuffers)
    Launch.Overlaps.push_back(
        {Each.Pointer, Each.Target, static_cast<int64_t>(evaluate(Each.Offset, Values))});
  for (const ContentsFact &Stated : K.Contents)
    if (Stated.Says < ContentsFact::Kind::Within)
      Launch.Fills.emplace_back(referenceTo(*Stated.Of.At.In, Stated.Of.At.Path, Values),
                                Fill::Index);
  const size_t Fields = Launch.Seeds.size();
  for (const Access &A : K.Accesses)
    if (const std::optional<ObjectRef> Buffer = A.At.buffer();
        Of.NeedsContents && Buffer && A.At.In->Where == Space::Global && !A.Writes &&
        !llvm::is_contained(llvm::make_first_range(Launch.Fills), *Buffer))
      Launch.Fills.emplace_back(*Buffer, *Of.NeedsContents);
  if (Solvable && !Of.NeedsContents) {
    addSeeds(K, Formula, Values, Launch.Seeds);
    for (const Event &Each : Of.Events)
      addSentinels(Q, Each, Values, Launch.Seeds);
  }
  Found.Loaded = Launch.Seeds.size() - Fields;
  keepToHost(K, Values, Found);
  if (const Extent *Left = Of.Leaves)
    Launch.Rooms.push_back({referenceTo(*Left->Start.In, Left->Start.Path, Values),
                            static_cast<int64_t>(evaluate(Left->Start.Offset, Values)),
                            static_cast<int64_t>(evaluate(Left->End, Values))});
  if (isAccess(Of.Does[0])) {
    const Place &At = Of.Events[0].as<Access>().At;
    Found.Object = referenceTo(*At.In, At.Path, Values);
    Found.Offset = static_cast<int64_t>(evaluate(At.Offset, Values));
  }
  return Found;
}

std::optional<Witness> Witnesses::shorten(Model Values) const {
  bool Shorter = false;
  for (const Parameter &Each : K.Parameters) {
    if (!Each.Value.isVariable() || !Each.Value.has(GrowsWithSize) ||
        Decisive.contains(Each.Value) || !Each.Value.range().contains(0))
      continue;
    const Int Before = std::exchange(Values[Each.Value], 0);
    if (evaluate(Formula, Values) == 0)
      Values[Each.Value] = Before;
    else
      Shorter = true;
  }
  return Shorter ? std::optional(read(std::move(Values)).Launch) : std::nullopt;
}

std::optional<Example> Witnesses::spread() {
  if (K.Shape.gridSize().isConst() || std::exchange(Spread, true))
    return std::nullopt;
  llvm::SmallVector<Expr, 16> Soft = softConstraints(1);
  for (const Expr Blocks : K.Shape.GridDim)
    if (!Blocks.isConst())
      Soft.push_back(ge(Blocks, WideGrid));
  const std::optional<Model> Values = Q.Solver.model(Formula, Soft, WideGrid * WideGrid);
  if (!Values || evaluate(K.Shape.gridSize(), *Values) < WideGrid)
    return std::nullopt;
  return read(*Values);
}

/// Without the long facts on values that were not followed, which can defeat the search for a
/// model.
std::optional<Model> Witnesses::withFewerFacts(llvm::ArrayRef<Expr> Soft, Int Scale) const {
  Expr Fewer = Of.Complete & Usual;
  for (const Expr Holds : Q.K.LaunchFacts)
    if (!Holds.has(HostOpaque) || Holds.weight() <= budget::SideFactSize)
      Fewer &= Holds;
  return Fewer == Formula ? std::nullopt : Q.Solver.model(Fewer, Soft, Scale);
}

/// Only where the host computes its sizes with bitwise operations.
std::optional<Model> Witnesses::inSampledLaunch(llvm::ArrayRef<Expr> Soft) const {
  if (solver::Difficulty(Q.allLaunchFacts()).Bitwise)
    for (const Expr Pinned : sampleLaunches(K, Q.allLaunchFacts()))
      if (std::optional<Model> Values = Q.Solver.model(Formula & Pinned, Soft))
        return Values;
  return std::nullopt;
}

std::optional<Example> Witnesses::next() {
  while (Given < std::size(LeastSizes)) {
    const llvm::SmallVector<Expr, 16> Soft = softConstraints(LeastSizes[Given]);
    const Int Scale = LeastSizes[Given++];
    std::optional<Model> Values = Solvable && Given == 1 ? inSampledLaunch(Soft) : std::nullopt;
    if (!Values)
      Values = Q.Solver.model(Formula, Soft, Scale);
    if (!Values && Solvable && ByLibrary)
      Values = withFewerFacts(Soft, Scale);
    // The smallest block is often a part of a warp, which reads as noise where whole warps collide
    // too.
    if (const Expr Whole = eq0(mod(K.Shape.blockSize(), K.Shape.Machine.WarpSize));
        Values && Ordinary && evaluate(Whole, *Values) == 0 && !Q.Solver.refutes(Formula & Whole))
      if (std::optional<Model> Round = Q.Solver.model(Formula & Whole, Soft, Scale))
        Values = std::move(Round);
    if (Values) {
      Example Found = read(*Values);
      Found.Brief = shorten(*Values);
      return Found;
    }
    if (!std::exchange(Solvable, false))
      break;
    // With no model of the collision, any launch that the kernel allows may still show it.
    Formula = Q.complete(~Q.Grid.sameThread(Of.Events[0].thread(), Of.Events.back().thread()) |
                             Q.C.truth(Of.Events[0].thread() == Of.Events.back().thread()),
                         Of.Events) &
              Q.allLaunchFacts() & Usual;
    --Given;
  }
  return std::nullopt;
}

const Unknown *approximationIn(const Kernel &K, Expr Formula) {
  const Unknown *Found = nullptr;
  walk(Formula, [&](Expr Part) {
    if (const Unknown *Is = K.unknown(Part); Is && !Found && Is->Is != Unknown::Role::Input)
      Found = Is;
    return !Found && Part.has(NotFollowed);
  });
  return Found;
}

Expr opaqueDistanceOf(const Kernel &K, const Candidate &Race) {
  if (!isRace(Race.Kind) || !isAccess(Race.Does[0]) || !isAccess(Race.Does[1]))
    return {};
  const Access &A = Race.Events[0].as<Access>(), &B = Race.Events[1].as<Access>();
  const Expr Distance = A.At.Offset - B.At.Offset;
  for (const SharedBuffer &Link : K.SharedBuffers)
    for (const Expr Part : variablesIn(Link.Offset))
      if (Part.has(HostOpaque) && mentions(Distance, Part))
        return Part;
  return {};
}

} // namespace gpurace::analysis
