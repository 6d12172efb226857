#include "frontend/host/launches/Case.h"

#include "frontend/host/run/Interpreter.h"
#include "frontend/host/terms/Facts.h"
#include "support/Budgets.h"

namespace gpurace::frontend::host {
namespace {

constexpr size_t GridStart = 3, ClusterStart = 6, SharedAt = 9, SharedLimitAt = 10, SlotStart = 11;

bool isGuess(Term Condition) {
  return llvm::any_of(symbolsOf(Condition), [](Term Symbol) { return Symbol->From.IsGuess; });
}

/// Some of the paths to a launch. The values are the sizes, then a row for each slot, then the
/// fields of the tensor maps.
struct Part {
  enum Column { Number, Base, Offset, Copied, Size, Columns };

  Term &at(size_t Slot, Column Which) { return Values[SlotStart + Slot * Columns + Which]; }
  Value pointer(size_t Slot) { return {at(Slot, Offset), at(Slot, Base)}; }

  std::vector<Term> Values, Facts;
};

class Splitter {
public:
  Splitter(Interpreter &Run, const Arrival &Reached)
      : Run(Run), Pool(Run.Pool), Host(Run.Host), Reached(Reached), Slots(Reached.Slots) {}

  void split(std::vector<Case> &Cases) {
    std::deque<Part> Work;
    auto Offer = [&](Part Next) {
      if (!simplifyUnder(Pool, Next.Facts, Next.Values) || isEmpty(Next))
        return;
      if (!isTooLarge(Next))
        Work.push_back(std::move(Next));
      else if (!Reached.Kernel->IsLibrary)
        Cases.emplace_back(describe(Next)).CannotStart = true;
    };
    if (Part All = whole(); isMalformed(All) && !Reached.Kernel->IsLibrary)
      Cases.emplace_back(describe(All)).CannotStart = true;
    else
      Offer(All);
    for (size_t First = Cases.size(), Steps = 0; !Work.empty(); Work.pop_front()) {
      Part &Next = Work.front();
      const size_t Count = Cases.size() - First + Work.size();
      const Term Condition = Count < budget::LaunchSplits && ++Steps < 4 * budget::LaunchSplits
                                 ? divide(Next, Count)
                                 : nullptr;
      if (!Condition) {
        Cases.push_back(describe(Next));
        continue;
      }
      for (const bool Holds : {true, false}) {
        Part Half = Next;
        Replacements Known = {{Condition, Pool.constant(Holds)}};
        for (Term &T : llvm::concat<Term>(Half.Values, Half.Facts))
          T = Pool.substitute(T, Known);
        Half.Facts.push_back(Holds ? Condition : Pool.negate(Condition));
        Offer(std::move(Half));
      }
    }
  }

private:
  Part whole() {
    Part All{{Reached.Sizes.Axes.begin(), Reached.Sizes.Axes.end()}};
    All.Values.push_back(Reached.Sizes.SharedBytes);
    if (Reached.SharedLimit)
      All.Values.push_back(Reached.SharedLimit);
    All.Values.resize(SlotStart + Part::Columns * Slots.size(), Pool.constant(0));
    uint64_t Wanted = 0;
    for (const auto [Index, Each] : llvm::enumerate(Slots)) {
      const Value Held = Each.Held;
      // The run is over by now, and a read may have come after this launch or on another path.
      if (Held.Base)
        for (Object *Target : Host.All.targets(Held))
          Target->FirstRead.reset();
      All.at(Index, Part::Number) = Held.Base ? Host.isNonNull(Held) : Held.Number;
      if (!Held.Base)
        continue;
      All.at(Index, Part::Base) = Held.Base;
      All.at(Index, Part::Offset) = Held.Number;
      All.at(Index, Part::Copied) = Held.Copied ? Held.Copied : Pool.constant(0);
      for (const Object *Target : Host.All.targets(Held))
        if (Term &Size = All.at(Index, Part::Size); Target->Size)
          Size = Pool.select(Pool.make(Op::Equal, Held.Base, Target->Id), Target->Size, Size);
      for (size_t Other = 0; Other < Index; ++Other)
        if (const Value Theirs = Slots[Other].Held;
            Theirs.Base && (isLost(Other, Index) ? Theirs.Base == Held.Base
                                                 : !Host.All.overlap(Theirs, Held)->is(0)))
          Sharing.emplace_back(Other, Index);
    }
    for (const TensorMapRecord &Map : Reached.TensorMaps)
      llvm::append_range(All.Values, Map.Fields);
    // A long program passes many checks, and only those near the launch's symbols can bear on it.
    for (const Term Each : All.Values)
      Wanted |= Each->Symbols;
    for (const Term Fact : Reached.Facts) {
      const bool IsStatus =
          Fact->Depth <= 2 && Fact->From.Where &&
          llvm::all_of(symbolsOf(Fact), [&](Term Symbol) { return Symbol->From.IsStatus; });
      if (!IsStatus || (Fact->Symbols & Wanted) != 0)
        All.Facts.push_back(Fact);
    }
    return All;
  }

  static bool isEmpty(const Part &Launch) {
    return llvm::any_of(llvm::ArrayRef(Launch.Values).take_front(ClusterStart),
                        [](Term Size) { return Size->Max < 1; });
  }

  /// A block is empty, or a size is negative and so huge, whatever the inputs.
  static bool isMalformed(const Part &Launch) {
    for (size_t Axis = 0; Axis < 3; ++Axis)
      if (Launch.Values[Axis]->Max < 1 || Launch.Values[GridStart + Axis]->Max < 0)
        return true;
    return false;
  }

  static bool isTooLarge(const Part &Launch) {
    int64_t Threads = 1;
    for (size_t Axis = 0; Axis < 3; ++Axis) {
      const Term Block = Launch.Values[Axis], Grid = Launch.Values[GridStart + Axis];
      if (Block->Min > ir::Nvptx.Limits.BlockDim[Axis] ||
          Grid->Min > ir::Nvptx.Limits.GridDim[Axis])
        return true;
      Threads *= std::max<int64_t>(Block->Min, 1);
    }
    return Threads > ir::Nvptx.Limits.BlockThreads;
  }

  bool mayHold(Term Condition, std::vector<Term> Facts) {
    Facts.push_back(Condition);
    return simplifyUnder(Pool, Facts, {});
  }

  /// Where bits are smeared to round a size, no choice within that makes the size a constant.
  static bool isInSmear(Term Choice, const TermSet &Around) {
    const auto PartsOf = [](Term Whole) {
      TermSet Parts;
      collectParts(Whole, Parts);
      return Parts;
    };
    const auto Smears = [](Term Each) { return Each->Kind == Op::BitOr; };
    const auto HasSmear = [&](Term Each) { return llvm::any_of(PartsOf(Each), Smears); };
    return (Choice->Kind == Op::Select
                ? HasSmear(Choice->Operands[1]) && HasSmear(Choice->Operands[2])
                : HasSmear(Choice)) ||
           llvm::any_of(Around,
                        [&](Term Each) { return Smears(Each) && PartsOf(Each).contains(Choice); });
  }

  /// A condition that brings a size closer to a constant.
  Term divideSize(Term Size, const Part &Launch) {
    TermSet Parts;
    collectParts(Size, Parts);
    for (const Term Each : llvm::reverse(Parts))
      if ((Each->Kind == Op::Select || Each->within(Truth)) && !Each->isConstant() &&
          !isInSmear(Each, Parts))
        return Each->Kind == Op::Select ? Each->Operands[0] : Each;
    // The exponent of a power of two, from its least value that no fact has ruled out.
    for (const Term Each : Parts)
      if (Each->Kind == Op::Free && Each->within({0, 63}))
        for (int64_t Value = Each->Min; Value < Each->Max; ++Value)
          if (const Term Is = Pool.make(Op::Equal, Each, Value); mayHold(Is, Launch.Facts))
            return Is;
    // `assert(threads == 64 || threads == 128)`
    for (const Term Fact :
         Size->isConstant() ? llvm::ArrayRef<Term>() : llvm::ArrayRef(Launch.Facts))
      for (Term Choice = Fact; Choice->Kind == Op::Or; Choice = Choice->Operands[0])
        for (const Term Atom : Choice->Operands)
          if (Atom->Kind == Op::Equal && Atom->Operands[1]->isConstant() &&
              Parts.contains(Atom->Operands[0]))
            return Atom;
    return nullptr;
  }

  Term distance(Part &Launch, size_t From, size_t To) const {
    return Pool.make(Op::Sub, Launch.at(To, Part::Offset), Launch.at(From, Part::Offset));
  }

  /// No proof can use a distance that is long, or in which something could have any value at all.
  bool saysSomething(Term Distance, Part &Launch) const {
    if (Distance->isConstant())
      return true;
    TermSet Others;
    for (size_t Index = 0; Index < SlotStart + Slots.size(); ++Index)
      if (const Term Each =
              Index < SlotStart ? Launch.Values[Index] : Launch.at(Index - SlotStart, Part::Number);
          !Each->within(Truth))
        collectParts(Each, Others);
    return countParts(Distance) <= budget::PointerDistanceSize && !isGuess(Distance) &&
           llvm::none_of(symbolsOf(Distance), [&](Term Symbol) {
             return Symbol->Kind == Op::Opaque && !Symbol->within({-4096, 4096}) &&
                    !Others.contains(Symbol) && llvm::none_of(Launch.Facts, [&](Term Fact) {
                      return symbolsOf(Fact).contains(Symbol);
                    });
           });
  }

  /// That the launch is lost says enough of two pointers, but nothing of a texture.
  bool isLost(size_t A, size_t B) const { return Reached.IsLost && isExact(A) && isExact(B); }

  bool isExact(size_t Index) const {
    return Slots[Index].Is == Slot::Kind::Pointer || Slots[Index].Is == Slot::Kind::Variable;
  }

  Term divide(Part &Launch, size_t Count) {
    for (const size_t Start : {size_t{0}, ClusterStart})
      for (size_t Axis = 0; Axis < 3; ++Axis)
        if (const Term Condition = divideSize(Launch.Values[Start + Axis], Launch))
          return Condition;
    for (const auto [A, B] : Sharing) {
      const Term First = Launch.at(A, Part::Base), Second = Launch.at(B, Part::Base);
      const bool MayBeOne = llvm::any_of(First->Table, [&](int64_t Id) {
        return Id != 0 && llvm::is_contained(Second->Table, Id);
      });
      if (!isExact(A) || !isExact(B) || !MayBeOne || !saysSomething(distance(Launch, A, B), Launch))
        continue;
      for (const Term Choice : {First == Second ? distance(Launch, A, B) : First,
                                First == Second ? Pool.constant(0) : Second})
        if (Choice->Table.size() > 1 && !isGuess(Choice->Operands[0]))
          return Choice->Operands[0];
    }
    if (Count >= budget::LaunchArgumentSplits)
      return nullptr;
    auto IsShortTable = [](Term Each) {
      return Each->Table.size() > 1 && Each->Table.size() <= budget::LaunchArgumentSplits;
    };
    for (const Term Each : llvm::ArrayRef(Launch.Values).take_front(SharedAt))
      if (IsShortTable(Each))
        return Each->Operands[0];
    for (size_t Index = 0; Index < Slots.size(); ++Index) {
      if (Slots[Index].Holder != Slot::NoHolder)
        continue;
      if (const Term Each = Launch.at(Index, Part::Number); IsShortTable(Each))
        return Each->Operands[0];
      // A pointer that is null on some paths.
      if (const Term Base = Launch.at(Index, Part::Base);
          Base->Table.size() == 2 && Base->Min == 0 &&
          countParts(Base) <= budget::PointerDistanceSize &&
          Launch.at(Index, Part::Size)->Table.size() == 1)
        return Base->Operands[0];
    }
    return nullptr;
  }

  /// Where a slot lies, and what it points to, in the kernel's terms.
  struct Placed {
    /// The buffer that it points into, which is another slot's if it is an alias.
    std::optional<ir::Pointers> Buffer;
    /// From that slot's pointer, if that is a constant.
    std::optional<int64_t> Distance = 0;
    bool IsLeader = false;
  };

  Case describe(Part &Launch) {
    Case Made{.Facts = Launch.Facts,
              .Site = Reached.Site,
              .IsLost = Reached.IsLost,
              .IsLibrarys = Reached.Kernel->IsLibrary};
    Made.IsCertain =
        !Reached.Site.empty() && Run.IsCertain && llvm::none_of(Launch.Facts, [](Term Fact) {
          return llvm::any_of(symbolsOf(Fact), [](Term Symbol) {
            return Symbol->Kind == Op::Opaque && !Symbol->From.IsStatus;
          });
        });
    for (size_t Axis = 0; Axis < SharedAt; ++Axis)
      Made.Items[{.Offset = static_cast<int64_t>(Axis)}] = Launch.Values[Axis];
    Made.Items[{Item::Kind::SharedBytes}] = Launch.Values[SharedAt];
    if (Reached.SharedLimit)
      Made.Items[{Item::Kind::SharedLimit}] = Launch.Values[SharedLimitAt];
    std::vector<Placed> Places(Slots.size());
    std::map<ir::ObjectRef, size_t> Named;
    for (size_t Index = 0; Index < Slots.size(); ++Index)
      place(Launch, Index, Places, Named, Made);
    for (const auto [A, B] : Sharing) {
      if (isLost(A, B) || !Places[A].Buffer || !Places[B].Buffer ||
          (Places[A].Buffer == Places[B].Buffer && !Places[A].Buffer->Stored))
        continue;
      if (const Term When = Host.All.overlap(Launch.pointer(A), Launch.pointer(B)); !When->is(0)) {
        const auto [First, Second] = std::minmax(*Places[A].Buffer, *Places[B].Buffer);
        Term &Known = Made.Items[{Item::Kind::PossibleAlias, First, Second}];
        Known = Known ? Pool.make(Op::Or, Known, When) : When;
      }
    }
    const Term *Field = &Launch.Values[SlotStart] + Part::Columns * Slots.size();
    for (const TensorMapRecord &Map : Reached.TensorMaps)
      for (unsigned Word = 0; Word < Map.Fields.size(); ++Word)
        Made.Items[{Item::Kind::TensorMap, {{.Parameter = Map.Parameter}}, {}, Map.Offset, Word}] =
            *Field++;
    return Made;
  }

  void place(Part &Launch, size_t Index, std::vector<Placed> &Places,
             std::map<ir::ObjectRef, size_t> &Named, Case &Made) {
    const Slot &Each = Slots[Index];
    ir::Pointers In{{.Parameter = Each.Parameter}};
    std::optional<int64_t> Offset = Each.Offset;
    if (Each.Is == Slot::Kind::Variable)
      In = {{ir::ObjectRef::Kind::Variable, 0, Each.Symbol}};
    if (Each.Holder != Slot::NoHolder) {
      const Placed &Holder = Places[Each.Holder];
      if (!Holder.Buffer)
        return;
      In = *Holder.Buffer;
      Offset = Offset && Holder.Distance ? std::optional(*Offset + *Holder.Distance) : std::nullopt;
      In.Stored |= !Offset;
    }
    Term Number = Launch.at(Index, Part::Number);
    if (Each.Is == Slot::Kind::Integer && Each.Holder != Slot::NoHolder && !In.Stored)
      Made.Items[{Item::Kind::Content, In, {}, *Offset, Each.Bytes}] = Number;
    // Which of several buffers it is would only burden the proof.
    if (!Launch.at(Index, Part::Base)->isConstant() && !Number->isConstant())
      Number = Pool.symbol(Op::Opaque, Truth, Number->From);
    if (Each.Holder == Slot::NoHolder &&
        (Each.Is == Slot::Kind::Integer || (Each.Is == Slot::Kind::Pointer && !Each.IsHandle)))
      Made.Items[{Item::Kind::Argument, In, {}, Offset.value_or(0)}] = Number;
    if (Launch.at(Index, Part::Base)->is(0))
      return;

    Placed &Own = Places[Index];
    In.Stored |= Each.Is == Slot::Kind::Stored;
    if (Offset && !In.Stored)
      In.Buffer.Path.push_back(*Offset);
    Own.Buffer = In;
    Own.Buffer->IsTexture = Each.Is == Slot::Kind::Handle;
    if (Each.OverlapsItself)
      Made.Items[{Item::Kind::PossibleAlias, In, In}] = Pool.constant(1);
    if (In.Stored)
      return;
    // Two holders that share a buffer show its cells twice.
    if (const auto [Earlier, IsNew] = Named.try_emplace(In.Buffer, Index); !IsNew) {
      Own = Places[Earlier->second];
      Own.IsLeader = false;
      return;
    }
    for (const auto [Leader, B] : Sharing) {
      if (B != Index || !Places[Leader].IsLeader || !isExact(Index) ||
          Launch.at(Leader, Part::Base) != Launch.at(Index, Part::Base))
        continue;
      const Term Distance = distance(Launch, Leader, Index);
      if (!saysSomething(Distance, Launch))
        continue;
      Made.Items[{Item::Kind::Alias, In, *Places[Leader].Buffer}] = Distance;
      for (const size_t Side : {Leader, Index})
        if (const Term Line = Launch.at(Side, Part::Copied); Line->Max > 0)
          Made.Made[In.Buffer].push_back(Run.lineOf(Line->Max));
      Own = {Places[Leader].Buffer,
             Distance->isConstant() ? std::optional(Distance->Min) : std::nullopt};
      return;
    }
    Own.IsLeader = isExact(Index);
    Made.Items[{Item::Kind::Rest, In}] = Pool.constant(static_cast<int>(Each.Rest));
    if (const Term Size = Launch.at(Index, Part::Size);
        Launch.at(Index, Part::Base)->isConstant() && !Size->is(0)) {
      Made.Items[{Item::Kind::Before, In}] = Launch.at(Index, Part::Offset);
      Made.Items[{Item::Kind::Bytes, In}] = Size;
      if (const llvm::Instruction *Call = Host.All[Launch.at(Index, Part::Base)->Min].Made)
        Made.Made[In.Buffer] = {Call};
    }
  }

  Interpreter &Run;
  Terms &Pool;
  Memory &Host;
  const Arrival &Reached;
  llvm::ArrayRef<Slot> Slots;
  /// The pairs of slots that may overlap on some path, by their second.
  std::vector<std::pair<size_t, size_t>> Sharing;
};

} // namespace

void split(Interpreter &Run, const Arrival &Reached, std::vector<Case> &Cases) {
  Splitter(Run, Reached).split(Cases);
}

} // namespace gpurace::frontend::host
