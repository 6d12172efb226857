#include "frontend/host/launches/Arrival.h"

#include "frontend/host/run/Interpreter.h"
#include "frontend/host/run/Reach.h"
#include "frontend/host/terms/Facts.h"
#include "support/Budgets.h"

#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {
namespace {

using Holds = ir::BufferState::Holds;

class Recorder {
public:
  Recorder(Interpreter &Run, Routine &Kernel)
      : Run(Run), Host(Run.Host), Kernel(Kernel), Mark(Run.markOf(Kernel)) {}

  void addVariables() {
    const bool IsRepeated = wasLeft(*Host.contentsOf(*Run.LastLaunch));
    for (const llvm::GlobalVariable *Each : Run.Program.DeviceVariables) {
      if (Each->hasLocalLinkage() && Each->getParent() != Kernel.Code->getParent())
        continue;
      Slot &New = Made.Slots.emplace_back(Slot::Kind::Variable, Host.address(Run.objectOf(*Each)));
      New.Symbol =
          Run.Program.keyOf(*Each, Each->getAttribute(attribute::Device).getValueAsString());
      New.Rest = restOf(New.Held);
      if (IsRepeated && New.Rest != Holds::Initialiser)
        New.Rest = std::max(New.Rest, Holds::LeftOver);
      else if (IsRepeated)
        New.Rest = Holds::LeftInitialised;
      Holders.push_back(Made.Slots.size() - 1);
      Written.push_back({New.Held, false, /*IsVariable=*/true});
    }
  }

  void addParameter(unsigned Index, const KernelParameter &Declared, Value Address) {
    Host.Here.Name = Declared.Name;
    for (const Field &Each : Declared.Fields) {
      if (Each.IsHostOnly)
        continue;
      const Shape Form = Each.IsPointer ? PointerShape : Shape{Shape::Kind::Integer, Each.Bytes};
      Slot New{Each.IsPointer ? Slot::Kind::Pointer : Slot::Kind::Integer,
               Host.load(Host.offset(Address, Each.Offset), Form),
               Slot::NoHolder,
               Index,
               Declared.IsStruct ? std::optional(Each.Offset) : std::nullopt,
               Each.Bytes};
      if (Each.IsTensorMap) {
        addTensorMap(Index, Each.Offset, Host.as(New.Held, PointerShape));
        continue;
      }
      if (Each.IsSurface || Each.IsTexture || (!Each.IsPointer && New.Held.Base)) {
        New.Is = Each.IsSurface ? Slot::Kind::Pointer : Slot::Kind::Handle;
        New.Held = Host.as(New.Held, PointerShape);
        New.IsHandle = true;
      }
      if (New.Is == Slot::Kind::Pointer) {
        New.Rest = restOf(New.Held);
        Holders.push_back(Made.Slots.size());
        HoldsPointers.resize(Made.Slots.size() + 1, true);
        HoldsPointers.back() = Each.LeadsToPointers;
        if (!Each.LeadsToPointers || Each.IsUntyped)
          Untyped.push_back(New.Held);
      }
      if (New.Held.Base)
        Written.push_back({New.Held, Declared.MayStorePointers});
      Made.Slots.push_back(New);
    }
    // A union or an array of bytes may hold a pointer too.
    if (Declared.IsStruct)
      Host.survey(*Host.snapshot(Address, Declared.Bytes).Bytes->Held, {0, Declared.Bytes},
                  [&](const Sighting &Seen) {
                    if (!Seen.Offset || !Seen.WasStored ||
                        llvm::any_of(Declared.Fields, [&](const Field &Each) {
                          return Each.Offset == *Seen.Offset && Each.Bytes == PointerShape.Bytes;
                        }))
                      return;
                    const Value Held = Host.load(Host.offset(Address, *Seen.Offset), PointerShape);
                    Made.Slots
                        .emplace_back(Slot::Kind::Pointer, Held, Slot::NoHolder, Index, Seen.Offset,
                                      8)
                        .IsHandle = true;
                    Written.push_back({Held, true});
                  });
    Host.Here.Name = "";
  }

  void addContents() {
    // Where any two pointers from outside may overlap, there is no use in listing them.
    Made.IsLost = Host.IsTangled && llvm::any_of(Made.Slots, [&](const Slot &Each) {
                    return llvm::any_of(Host.All.targets(Each.Held), [](const Object *Target) {
                      return !Target->Sources.empty();
                    });
                  });
    if (Made.IsLost)
      return;
    const size_t Direct = Made.Slots.size();
    llvm::DenseSet<std::pair<Term, Term>> Entered;
    for (size_t I = 0; I < Holders.size(); ++I)
      if (const Value Pointer = Made.Slots[Holders[I]].Held;
          Entered.insert({Pointer.Base, Pointer.Number}).second)
        addContentsOf(Holders[I], Pointer);
    // Before a graph runs this launch, the host may store other pointers there.
    Made.IsLost = Run.Shared.HasGraphs && Made.Slots.size() > Direct;
    if (Made.IsLost)
      Made.Slots.resize(Direct);
  }

  /// The kernel may write all that it can reach, whatever is `const`.
  void forgetWrites() {
    Reach All(Host), Storing(Host);
    for (const auto &[Pointer, MayStorePointers, IsVariable] : Written) {
      All.add(Pointer, {.IsReadOnly = IsVariable, .IsShown = !IsVariable});
      if (MayStorePointers)
        Storing.add(Pointer, {});
    }
    // A kernel that gets a table of pointers as plain bytes may copy it to any of its buffers.
    if (llvm::any_of(Untyped, [&](const Value &Pointer) {
          return llvm::any_of(Host.All.targets(Pointer), [&](Object *Target) {
            return Target->Sources.empty() && All.Found.lookup(Target).HoldsStored;
          });
        }))
      for (const Value &Pointer : Untyped)
        Storing.add(Pointer, {});
    const Value Stored = Storing.Found.empty() ? Value() : All.pool(/*OnlyShown=*/false);
    for (const auto &[Target, How] : All.Found)
      if (const bool Stores = Storing.Found.contains(Target); !How.IsReadOnly)
        Host.forget(*Target, {},
                    {.KeepsPointers = !Stores,
                     .Stored = Stores ? Stored : Value(),
                     .LeftBy = Mark,
                     .OnDevice = true});
    Host.forget(*Run.LastLaunch, {}, {.KeepsPointers = true, .LeftBy = Mark});
    forgetStashed(All);
    // Each launch of a graph may run this again.
    if (Run.Shared.HasGraphs)
      for (const auto &[Target, How] : All.Found)
        if (!How.IsReadOnly)
          Host.retain(*Target, {});
    Run.HasLaunched = true;
  }

  Arrival Made;

private:
  /// The kernel may also write through what an earlier one has left in a variable.
  void forgetStashed(const Reach &Given) {
    if (llvm::none_of(Run.Program.DeviceVariables, [](const llvm::GlobalVariable *Each) {
          return Each->hasAttribute(attribute::Stash);
        }))
      return;
    for (Object *Each : Run.Stashed)
      if (const std::shared_ptr<Contents> Held = Host.contentsOf(*Each);
          !Each->Ended && !Given.Found.contains(Each) &&
          (!Held->Cells.empty() ||
           anyPath(*Held->Rest, [](const Fill &Rest) { return Rest.Kind == Filling::Zero; })))
        Host.forget(*Each, {}, {.KeepsPointers = true, .OnDevice = true});
    Host.Work.add(Run.Stashed.size());
    for (const auto &[Target, How] : Given.Found)
      if (!How.IsReadOnly)
        Run.Stashed.insert(Target);
  }

  bool wasLeft(const Contents &Held) const {
    return anyPath(*Held.Rest, [&](const Fill &Rest) { return Rest.LeftBy == Mark; });
  }

  Holds restOf(Value Pointer) {
    Holds Least = Host.All.targets(Pointer).empty() ? Holds::Unknown : Holds::Zeros;
    for (const Object *Target : Host.All.targets(Pointer)) {
      const std::shared_ptr<Contents> Held = Host.contentsOf(*Target);
      const bool IsPlain = Held->Cells.empty() && !Run.Shared.HasGraphs;
      Holds Here = Holds::Unknown;
      if (anyPath(*Held->Rest,
                  [](const Fill &Rest) { return (Rest.First ? *Rest.First : Rest).IsSet; }))
        Here = Holds::Set;
      else if (wasLeft(*Held) && Held->Cells.empty())
        Here = Holds::LeftOver;
      else if (IsPlain && Held->Rest->IsInitialiser)
        Here = Pointer.Base->isConstant() ? Holds::Initialiser : Holds::Unknown;
      else if (IsPlain && Held->Rest->Kind == Filling::Zero)
        Here = Holds::Zeros;
      Least = std::max(Least, Here);
    }
    return Least;
  }

  void addContentsOf(int Holder, Value Pointer) {
    std::map<int64_t, Shape> Cells;
    Reach Others(Host);
    llvm::SmallVector<Value> Unplaced;
    bool OverlapsItself = false;
    const bool WantsPointers = Holder >= std::ssize(HoldsPointers) || HoldsPointers[Holder];
    const bool IsPlaced = Pointer.Number->isConstant() && !Run.Shared.HasGraphs;
    for (Object *Target : Host.All.targets(Pointer)) {
      const std::shared_ptr<Contents> Held = Host.contentsOf(*Target);
      if (IsPlaced && Held->Cells.size() <= 4 * budget::LaunchCells)
        for (const auto &[At, Each] : Held->Cells)
          if (!Each.Held.Base && !Each.Held.Divisor && Each.Bytes <= 8)
            Cells[At - Pointer.Number->Min] = {Shape::Kind::Integer, Each.Bytes};
      if (WantsPointers && Target->isMurky()) {
        Unplaced.push_back(Host.load(
            Host.offset(Host.address(*Target), Host.unknown(LongShape).Number), PointerShape));
        OverlapsItself = true;
      } else if (WantsPointers)
        forEachPointer(Host, *Target, [&](const Sighting &Seen) {
          if (Seen.Offset && Pointer.Number->isConstant())
            Cells[*Seen.Offset - Pointer.Number->Min] = PointerShape;
          else
            Unplaced.push_back(Seen.Pointer);
          OverlapsItself |= !Seen.Offset && Seen.WasStored &&
                            llvm::any_of(Host.All.targets(Seen.Pointer),
                                         [&](Object *T) { return Host.All.isShared(*T); });
        });
    }
    const bool IsFull = Made.Slots.size() + Cells.size() > budget::LaunchSlots;
    unsigned Depth = 0;
    for (int Outer = Holder; Outer != Slot::NoHolder; Outer = Made.Slots[Outer].Holder)
      ++Depth;
    const bool Fits =
        !IsFull && Depth < budget::HostPathDepth &&
        static_cast<uint64_t>(llvm::count_if(
            Cells, [](auto &Each) { return Each.second.isPointer(); })) <= budget::LaunchCells;
    for (const auto &[At, Form] : Cells) {
      const Value Held = Host.load(Host.offset(Pointer, At), Form);
      if (Held.Base && !Fits) {
        Unplaced.push_back(Held);
      } else if (Held.Base) {
        Holders.push_back(Made.Slots.size());
        Made.Slots.push_back({.Is = Slot::Kind::Pointer,
                              .Held = Held,
                              .Holder = Holder,
                              .Offset = At,
                              .Bytes = 8,
                              .Rest = restOf(Held)});
      } else if (!IsFull) {
        Made.Slots.push_back({.Held = Held,
                              .Holder = Holder,
                              .Offset = At,
                              .Bytes = static_cast<unsigned>(Form.Bytes)});
      }
    }
    if (Unplaced.empty())
      return;
    Paths Scratch;
    std::vector<std::pair<Path *, Value>> Roots;
    for (const auto [Index, Each] : llvm::enumerate(Unplaced)) {
      Others.add(Each, {});
      Roots.emplace_back(&Scratch.root(std::to_string(Index)), Each);
    }
    Made.Slots.push_back({.Is = Slot::Kind::Stored,
                          .Held = Others.pool(/*OnlyShown=*/false),
                          .Holder = Holder,
                          .OverlapsItself = OverlapsItself || linkPaths(Host, Scratch, Roots)});
    if (!Made.Slots.back().Held.Base)
      Made.Slots.pop_back();
  }

  /// The map's first word points to a record of its fields, which ends with the tensor's address.
  void addTensorMap(unsigned Parameter, int64_t Offset, Value Record) {
    // Where it is null, the map was never encoded, and no copy may use it.
    if (const auto Records = Host.All.targets(Record); Records.size() == 1)
      Record = Host.address(*Records.front());
    auto Word = [&](int64_t Index, Shape Form) {
      return Host.load(Host.offset(Record, 8 * Index), Form);
    };
    const Value Tensor = Word(TensorMapRecord::Words, PointerShape);
    Made.Slots.emplace_back(Slot::Kind::Pointer, Tensor, Slot::NoHolder, Parameter, Offset, 8)
        .IsHandle = true;
    Written.push_back({Tensor});
    TensorMapRecord Map{Parameter, Offset};
    for (int64_t Index = 0; Index < TensorMapRecord::Words; ++Index)
      Map.Fields.push_back(Run.Compute.number(Word(Index, LongShape), 64));
    if (Map.Fields.front()->isConstant() &&
        Map.Fields.front()->within({1, TensorMapRecord::MostRank}))
      Made.TensorMaps.push_back(std::move(Map));
  }

  struct Given {
    Value Pointer;
    bool MayStorePointers = false, IsVariable = false;
  };

  Interpreter &Run;
  Memory &Host;
  Routine &Kernel;
  unsigned Mark;
  /// The slots whose buffers are to be looked into and, by slot, whether its type allows pointers
  /// there.
  std::vector<int> Holders;
  std::vector<bool> HoldsPointers;
  std::vector<Given> Written;
  /// The pointers whose type shows no pointers behind them.
  std::vector<Value> Untyped;
};

} // namespace

void arrive(Interpreter &Run, Routine &Kernel, const LaunchSizes &Sizes, Value Addresses) {
  Memory &Host = Run.Host;
  if (!Host.Now.Reached)
    return;
  llvm::SaveAndRestore Named(Host.Here);
  Recorder Launch(Run, Kernel);
  Launch.addVariables();
  if (Addresses.isUndefined())
    Addresses = Host.anywhereIn({Host.address(Host.token(/*Tangled=*/true))});
  for (const auto [Index, Declared] : llvm::enumerate(Kernel.Kernel->Parameters))
    Launch.addParameter(
        Index, Declared,
        Host.load(Host.offset(Addresses, Index * PointerShape.Bytes), PointerShape));
  Launch.addContents();

  Arrival &Made = Launch.Made;
  Host.Work.add(4 * Made.Slots.size());
  if (Run.Trials == 0) {
    Made.Kernel = &Kernel;
    Made.Sizes = Sizes;
    Host.Here.Name = "cudaFuncAttributeMaxDynamicSharedMemorySize";
    if (Kernel.IsAddressTaken && Run.Shared.SetsAttributes)
      Made.SharedLimit = Run.Compute.number(
          Host.load(Host.address(*Run.Configuration, Run.Shared.sharedLimitAt(Kernel)), IntShape),
          32);
    Made.Facts = Host.Now.Guard.conjuncts();
    llvm::SmallDenseMap<Term, Term> Ranks;
    for (const ShapeLemma &Each : Run.Lemmas) {
      Term &Rank = Ranks[Each.Rank];
      Rank = Rank ? Rank
                  : underFacts(Run.Pool,
                               llvm::filter_to_vector(Made.Facts,
                                                      [&](Term Fact) {
                                                        return (Fact->Symbols &
                                                                Each.Rank->Symbols) != 0 &&
                                                               Fact->Depth <= 2;
                                                      }),
                               Each.Rank);
      if (Rank->is(Each.Is))
        Made.Facts.push_back(Each.Holds());
    }
    for (const Activation *Frame : llvm::reverse(Run.Frames))
      if (!Frame->Body->Kernel)
        Made.Site.push_back(Frame->At);
    Run.Arrivals.push_back(std::move(Made));
  }
  Launch.forgetWrites();
}

} // namespace gpurace::frontend::host
