#include "frontend/host/Cases.h"

#include "frontend/host/Facts.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/raw_ostream.h"

namespace gpurace::frontend::launch {
namespace {

/// How far one arrival is split: for its block size and its buffers, and for other tables.
constexpr size_t MaxSplit = 48, MaxArgumentSplit = 12;
/// Above this many launches of a kernel, those with one block size are joined.
constexpr size_t MaxLaunches = 48;
/// No proof gets through a longer formula for where a pointer lies, or for when it is null.
constexpr size_t MaxPointerParts = 48;
constexpr size_t GridStart = 3, ClusterStart = 6, SlotStart = 9;

struct Case {
  /// The sizes; then for each slot its value; then its base; then its offset.
  std::vector<Term> Values;
  std::vector<Term> Facts;
  const ir::Stack *Site;
};

class Splitter {
public:
  Splitter(Terms &Pool, Memory &Host, llvm::ArrayRef<Slot> Slots)
      : Pool(Pool), Host(Host), Slots(Slots) {}

  /// Afterwards a base is the number of the first slot in the same buffer, or minus the id of a
  /// device variable, and an offset is relative to that.
  void split(const Arrival &Reached, std::vector<Case> &Cases) {
    Case Whole{{Reached.Sizes.begin(), Reached.Sizes.end()}, Reached.Facts, &Reached.Site};
    Whole.Values.resize(SlotStart + 3 * Slots.size(), Pool.constant(0));
    for (auto [Index, Given] : llvm::enumerate(Reached.Arguments)) {
      if (!Slots[Index].InMemory)
        Whole.Values[SlotStart + Index] = Given.Base ? Host.isNonNull(Given) : Given.Number;
      if (Given.Base) {
        base(Whole, Index) = Given.Base;
        offset(Whole, Index) = Given.Number;
      }
    }
    std::deque<Case> Work;
    auto Offer = [&](Case Next) {
      if (simplifyUnder(Pool, Next.Facts, Next.Values) && canStart(Next))
        Work.push_back(std::move(Next));
    };
    Offer(std::move(Whole));
    for (size_t First = Cases.size(), Steps = 0; !Work.empty(); Work.pop_front()) {
      Case &Next = Work.front();
      size_t Count = Cases.size() - First + Work.size();
      Term Condition = Count < MaxSplit && ++Steps < 4 * MaxSplit ? divide(Next, Count) : nullptr;
      if (!Condition) {
        relateBuffers(Next);
        Cases.push_back(std::move(Next));
        continue;
      }
      for (bool Holds : {true, false}) {
        Case Part = Next;
        Replacements Known = {{Condition, Pool.constant(Holds)}};
        for (Term &T : llvm::concat<Term>(Part.Values, Part.Facts))
          T = Pool.substitute(T, Known);
        Part.Facts.push_back(Holds ? Condition : Pool.negate(Condition));
        Offer(std::move(Part));
      }
    }
  }

  Term &base(Case &Of, size_t Index) const { return Of.Values[SlotStart + Slots.size() + Index]; }
  Term &offset(Case &Of, size_t Index) const { return base(Of, Slots.size() + Index); }

private:
  static bool canStart(const Case &Launch) {
    int64_t Threads = 1;
    for (size_t Axis = 0; Axis < 3; ++Axis) {
      Term Block = Launch.Values[Axis], Grid = Launch.Values[GridStart + Axis];
      if (Block->Max < 1 || Block->Min > ir::Nvptx.Limits.BlockDim[Axis] || Grid->Max < 1 ||
          Grid->Min > ir::Nvptx.Limits.GridDim[Axis])
        return false;
      Threads *= std::max<int64_t>(Block->Min, 1);
    }
    return Threads <= ir::Nvptx.Limits.BlockThreads;
  }

  bool mayHold(Term Condition, std::vector<Term> Facts) {
    Facts.push_back(Condition);
    return simplifyUnder(Pool, Facts, {});
  }

  /// A condition that brings a size closer to a constant.
  Term divideSize(Term Size, const Case &Launch) {
    TermSet Parts;
    collectParts(Size, Parts);
    for (Term Part : llvm::reverse(Parts))
      if (Part->Kind == Op::Select || Part->within(Truth))
        if (!Part->isConstant())
          return Part->Kind == Op::Select ? Part->Operands[0] : Part;
    // The exponent of a power of two, from its least value that no fact has ruled out.
    for (Term Part : Parts)
      if (Part->Kind == Op::Free && Part->within({0, 63}))
        for (int64_t Value = Part->Min; Value < Part->Max; ++Value)
          if (Term Is = Pool.make(Op::Equal, Part, Value); mayHold(Is, Launch.Facts))
            return Is;
    // `assert(threads == 64 || threads == 128)`
    for (Term Fact : Launch.Facts)
      for (Term Choice = Fact; Choice->Kind == Op::Or; Choice = Choice->Operands[0])
        for (Term Atom : Choice->Operands)
          if (Atom->Kind == Op::Equal && Atom->Operands[1]->isConstant() &&
              Parts.contains(Atom->Operands[0]))
            return Atom;
    return nullptr;
  }

  bool mayShare(Case &Launch, size_t A, size_t B) const {
    for (const Object *First : Host.targets({nullptr, base(Launch, A)}))
      for (const Object *Second : Host.targets({nullptr, base(Launch, B)}))
        if (Host.mayOverlap(*First, *Second))
          return true;
    return false;
  }

  Term distance(Case &Launch, size_t A, size_t B) const {
    return Pool.make(Op::Sub, offset(Launch, A), offset(Launch, B));
  }

  /// No proof can use a distance in which something could have any value at all, so it is not worth
  /// a launch of its own either.
  bool saysSomething(Term Distance, const Case &Launch) const {
    TermSet Others;
    for (Term Value : llvm::ArrayRef(Launch.Values).take_front(SlotStart + Slots.size()))
      if (!Value->within(Truth))
        collectParts(Value, Others);
    return llvm::none_of(symbolsOf(Distance), [&](Term Symbol) {
      return Symbol->Kind == Op::Opaque && Symbol->Min == INT64_MIN && !Others.contains(Symbol) &&
             llvm::none_of(Launch.Facts,
                           [&](Term Fact) { return symbolsOf(Fact).contains(Symbol); });
    });
  }

  Term divide(Case &Launch, size_t Count) {
    for (size_t Start : {size_t{0}, ClusterStart})
      for (size_t Axis = 0; Axis < 3; ++Axis)
        if (Term Condition = divideSize(Launch.Values[Start + Axis], Launch))
          return Condition;
    for (size_t A = 0; A < Slots.size(); ++A)
      for (size_t B = 0; B < Slots.size() && !base(Launch, A)->isConstant(); ++B)
        if (A != B && mayShare(Launch, A, B) && saysSomething(distance(Launch, A, B), Launch))
          return base(Launch, A)->Operands[0];
    if (Count >= MaxArgumentSplit)
      return nullptr;
    for (Term Value : llvm::ArrayRef(Launch.Values).take_front(SlotStart + Slots.size()))
      if (Value->Table.size() > 1 && Value->Table.size() <= MaxArgumentSplit)
        return Value->Operands[0];
    // A pointer that is null on some paths.
    for (size_t A = 0; A < Slots.size(); ++A)
      if (base(Launch, A)->Table.size() == 2 && base(Launch, A)->Min == 0 && !Slots[A].InMemory &&
          countParts(base(Launch, A)) <= MaxPointerParts)
        return base(Launch, A)->Operands[0];
    return nullptr;
  }

  void relateBuffers(Case &Launch) {
    llvm::IntEqClasses Buffers(Slots.size());
    for (size_t A = 0; A < Slots.size(); ++A)
      for (size_t B = 0; B < A; ++B)
        if (mayShare(Launch, A, B))
          Buffers.join(A, B);
    Case Old = Launch;
    for (size_t A = 0; A < Slots.size(); ++A) {
      // Which of several buffers it is would only burden the proof.
      if (Term &NonNull = Launch.Values[SlotStart + A];
          !base(Old, A)->isConstant() && !NonNull->isConstant())
        NonNull = Pool.symbol(Op::Opaque, Truth, NonNull->From);
      size_t First = Buffers.findLeader(A);
      int64_t Target = First;
      Term Start = offset(Old, First);
      for (size_t B = First; B < Slots.size(); ++B)
        for (const Object *Buffer : Host.targets({nullptr, base(Old, B)}))
          if (!Buffer->Symbol.empty() && Buffers.findLeader(B) == First) {
            Target = -Buffer->Id;
            Start = Pool.constant(0);
          }
      Term Home = Target < 0 ? Pool.constant(-Target) : base(Old, First);
      base(Launch, A) = Pool.constant(Target);
      Term Distance = Pool.make(Op::Sub, offset(Old, A), Start);
      offset(Launch, A) = base(Old, A) == Home && countParts(Distance) <= MaxPointerParts &&
                                  saysSomething(Distance, Old)
                              ? Distance
                              : Pool.symbol(Op::Opaque, {}, {"where the buffers overlap"});
    }
  }

  Terms &Pool;
  Memory &Host;
  llvm::ArrayRef<Slot> Slots;
};

/// Makes `Into` cover `Other` too.
void widen(Terms &Pool, Case &Into, const Case &Other) {
  llvm::DenseMap<std::pair<Term, Term>, Term> Joined;
  bool Differs = Into.Values != Other.Values;
  for (auto [Mine, Theirs] : llvm::zip(Into.Values, Other.Values))
    if (Mine != Theirs) {
      Term &Either = Joined[{Mine, Theirs}];
      if (!Either)
        Either = Pool.symbol(Op::Opaque, boundsOf(Op::Select, *Mine, *Theirs),
                             {"what differs between many launches"});
      Mine = Either;
    }
  auto Rest = std::ranges::stable_partition(
      Into.Facts, [&](Term Fact) { return llvm::is_contained(Other.Facts, Fact); });
  Term Mine = Pool.all(llvm::ArrayRef(Into.Facts).take_back(Rest.size()));
  Into.Facts.erase(Rest.begin(), Rest.end());
  std::vector<Term> Theirs = Other.Facts;
  std::erase_if(Theirs, [&](Term Fact) { return llvm::is_contained(Into.Facts, Fact); });
  if (!Differs)
    collectConjuncts(Pool, Pool.make(Op::Or, Mine, Pool.all(Theirs)), Into.Facts);
}

template <typename Function> void mergeBy(Terms &Pool, std::vector<Case> &Cases, Function KeyOf) {
  std::map<std::vector<Term>, size_t> Places;
  std::vector<Case> Merged;
  for (Case &Next : Cases) {
    if (auto [Place, IsNew] = Places.try_emplace(KeyOf(Next), Merged.size()); IsNew)
      Merged.push_back(std::move(Next));
    else
      widen(Pool, Merged[Place->second], Next);
  }
  Cases = std::move(Merged);
}

/// Gives a case the symbols of an earlier one whose values have the same shape.
void shareSymbols(Terms &Pool, Case &Launch, llvm::StringMap<TermSet> &Shapes) {
  TermSet Parts;
  for (Term T : Launch.Values)
    collectParts(T, Parts);
  llvm::DenseMap<Term, size_t> Numbers;
  std::string Shape;
  llvm::raw_string_ostream Out(Shape);
  for (Term Part : Parts) {
    Numbers.try_emplace(Part, Numbers.size());
    Out << ';' << static_cast<int>(Part->Kind) << ' ' << Part->Min << ' ' << Part->Max;
    for (Term Operand : Part->Operands)
      Out << ' ' << Numbers[Operand];
  }
  for (Term T : Launch.Values)
    Out << ',' << Numbers[T];
  Replacements Earlier;
  for (auto [Mine, Theirs] : llvm::zip(Parts, Shapes.try_emplace(Shape, Parts).first->second))
    if (Mine->isSymbol() && Mine != Theirs)
      Earlier[Mine] = Theirs;
  // Should a fact use one of the earlier symbols for something else, that needs a new one.
  for (Term Theirs : llvm::to_vector(Earlier.values()))
    if (!Parts.contains(Theirs))
      Earlier[Theirs] = Pool.symbol(Theirs->Kind, *Theirs, Theirs->From);
  for (Term &T : llvm::concat<Term>(Launch.Values, Launch.Facts))
    T = Pool.substitute(T, Earlier);
}

class Exporter {
public:
  Exporter(Terms &Pool, const Case &Launch, llvm::function_ref<ir::Location(uint64_t)> Locate)
      : Pool(Pool), Locate(Locate), Doubtful(doubtfulSymbols(Launch.Facts, Launch.Values)) {}

  ir::Term operator()(Term T) {
    if (ir::Term Found = Done.lookup(T))
      return Found;
    ir::TermNode New{T->Kind, T->isConstant() ? T->Min : 0};
    llvm::SmallVector<Term, 3> Operands = T->Operands;
    if (T->isSymbol()) {
      New = {Doubtful.contains(T) ? Op::Opaque : Op::Free,
             0,
             {},
             T->From.Name.str(),
             T->Min,
             T->Max,
             Locate(T->From.Where)};
    } else if (T->Kind == Op::Not && Operands[0]->Kind == Op::Less) {
      New.Op = Op::LessEqual;
      Operands = {Operands[0]->Operands[1], Operands[0]->Operands[0]};
    } else if (T->Kind == Op::Add && Operands[1]->within({INT64_MIN + 1, -1}) &&
               Operands[1]->isConstant()) {
      New.Op = Op::Sub;
      Operands[1] = Pool.constant(-Operands[1]->Min);
    }
    for (Term Operand : Operands)
      New.Operands.push_back((*this)(Operand));
    return Done[T] = std::make_shared<ir::TermNode>(std::move(New));
  }

private:
  Terms &Pool;
  llvm::function_ref<ir::Location(uint64_t)> Locate;
  TermSet Doubtful;
  llvm::DenseMap<Term, ir::Term> Done;
};

ir::ObjectRef objectOf(const Slot &Pointer) {
  ir::ObjectRef Buffer{.Parameter = Pointer.Parameter};
  if (Pointer.Variable)
    Buffer = {ir::ObjectRef::Kind::Variable, 0, Pointer.Variable->Symbol};
  if (Pointer.Field)
    Buffer.Path = {*Pointer.Field};
  return Buffer;
}

} // namespace

std::vector<ir::Launch> casesOf(Terms &Pool, Memory &Host, llvm::ArrayRef<Slot> Slots,
                                llvm::ArrayRef<Arrival> Arrivals, const ir::Launch &Declared,
                                llvm::function_ref<ir::Location(uint64_t)> Locate) {
  Splitter Split(Pool, Host, Slots);
  std::vector<Case> Cases;
  for (const Arrival &Reached : Arrivals)
    Split.split(Reached, Cases);
  llvm::StringMap<TermSet> Shapes;
  for (Case &Next : Cases) {
    hideChoices(Pool, Next.Facts, Next.Values);
    Next.Facts = factsAbout(Pool, Next.Facts, Next.Values);
    shareSymbols(Pool, Next, Shapes);
  }
  mergeBy(Pool, Cases, [](const Case &Next) { return Next.Values; });
  if (Cases.size() > MaxLaunches)
    mergeBy(Pool, Cases, [&](Case &Next) {
      std::vector<Term> Key =
          llvm::ArrayRef(Next.Values).slice(SlotStart + Slots.size(), Slots.size());
      for (size_t Axis = 0; Axis < 3; ++Axis)
        llvm::append_values(Key, Next.Values[ClusterStart + Axis],
                            Next.Values[Axis]->isConstant() ? Next.Values[Axis] : nullptr);
      return Key;
    });

  std::vector<ir::Launch> Launches;
  for (Case &Next : Cases) {
    Exporter Export(Pool, Next, Locate);
    ir::Launch &Launch = Launches.emplace_back(Declared);
    Launch.Site = *Next.Site;
    Launch.Block.Origin = Launch.Grid.Origin = ir::SizeOrigin::HostCode;
    for (size_t Axis = 0; Axis < 3; ++Axis) {
      Launch.Block.Axes[Axis] = Export(Next.Values[Axis]);
      Launch.Grid.Axes[Axis] = Export(Next.Values[GridStart + Axis]);
    }
    const Term *Cluster = &Next.Values[ClusterStart];
    if (!Cluster[0]->is(0)) {
      // Zero stands for a size that is not known.
      Launch.Cluster.emplace();
      for (size_t Axis = 0; Axis < 3; ++Axis)
        (*Launch.Cluster)[Axis] = Cluster[Axis]->isConstant() ? Cluster[Axis]->Min : 0;
    }
    for (auto [Index, Place] : llvm::enumerate(Slots)) {
      if (!Place.InMemory)
        Launch.Arguments.push_back(
            {Place.Parameter, Place.Field.value_or(0), Export(Next.Values[SlotStart + Index])});
      int64_t Target = Split.base(Next, Index)->Min;
      if (Target != static_cast<int64_t>(Index))
        Launch.Aliases.push_back({objectOf(Place),
                                  Target >= 0 ? objectOf(Slots[Target])
                                              : ir::ObjectRef{ir::ObjectRef::Kind::Variable, 0,
                                                              Host.object(-Target).Symbol},
                                  Export(Split.offset(Next, Index))});
    }
    for (Term Fact : Next.Facts)
      Launch.Facts.push_back(Export(Fact));
  }
  return Launches;
}

} // namespace gpurace::frontend::launch
