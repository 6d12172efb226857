// From the cases that the host code reaches to the few launches that a kernel is checked under.
#include "frontend/host/launches/Case.h"

#include "frontend/host/Names.h"
#include "frontend/host/terms/Facts.h"
#include "ir/Explanations.h"
#include "support/Budgets.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/raw_ostream.h"

namespace gpurace::frontend::host {
namespace {

using Kind = Item::Kind;
using Holds = ir::BufferState::Holds;
constexpr int64_t GridStart = 3, ClusterStart = 6;

std::vector<Term> essentialsOf(const Case &Launch) {
  std::vector<Term> Values;
  for (const auto &[Key, Value] : Launch.Items)
    if (Key.isEssential())
      Values.push_back(Value);
  return Values;
}

/// Such as `n < 5`.
bool isBound(Term Fact) {
  const Term Atom = Fact->Kind == Op::Not ? Fact->Operands[0] : Fact;
  return Atom->Operands.size() <= 2 &&
         llvm::count_if(Atom->Operands, std::mem_fn(&Node::isConstant)) + 1 >=
             std::ssize(Atom->Operands) &&
         llvm::all_of(Atom->Operands, [](Term Each) { return Each->Operands.empty(); });
}

/// A size that rests on a `Hidden` symbol has lost its link to the arguments.
void addSizeFacts(Terms &Pool, Case &Launch, llvm::ArrayRef<Term> Passes, const TermSet &Hidden) {
  std::vector<Term> Sizes;
  for (auto &[Key, Value] : Launch.Items) {
    if (!Key.isSize() || Value->isConstant())
      continue;
    if (llvm::any_of(symbolsOf(Value), [&](Term Symbol) { return Hidden.contains(Symbol); }))
      Value = Pool.symbol(Op::Opaque, *Value, {"a size that is not followed"});
    Sizes.push_back(Value);
  }
  // A test of the card may be what allows a large size of shared memory.
  for (const Term Fact : Passes)
    llvm::copy_if(symbolsOf(Fact), std::back_inserter(Sizes),
                  [](Term Symbol) { return Symbol->From.Name == ir::explanation::OptInLimit; });
  if (!Sizes.empty())
    Launch.SizeFacts = factsAbout(Pool, Passes, Sizes);
  std::erase_if(Launch.SizeFacts,
                [&](Term Fact) { return llvm::is_contained(Launch.Facts, Fact); });
}

/// Drops what says nothing: memory whose value is not followed, and the facts on other values.
void tidy(Terms &Pool, Case &Launch) {
  TermSet Passed;
  for (const auto &[Key, Value] : Launch.Items)
    if (Key.Is < Kind::Content)
      collectParts(Value, Passed);
  std::erase_if(Launch.Items, [&](const auto &Each) {
    return Each.first.Is == Kind::Content && llvm::any_of(symbolsOf(Each.second), [&](Term Symbol) {
             return !Passed.contains(Symbol) &&
                    (Symbol->Kind == Op::Opaque || Symbol == Each.second);
           });
  });
  std::vector<Term> Values = essentialsOf(Launch);
  for (const auto &[Key, When] : Launch.Items)
    if (Key.Is == Kind::PossibleAlias)
      Values.push_back(When);
  const std::vector<Term> Passes = Launch.Facts;
  hideChoices(Pool, Launch.Facts, Values);
  TermSet Hidden;
  for (const auto [Each, Value] : llvm::zip(Launch.Items, Values))
    if (const Term Old = std::exchange(Each.second, Value); Old != Value)
      Hidden.insert_range(symbolsOf(Old));
  Launch.Facts = factsAbout(Pool, Launch.Facts, Values);
  addSizeFacts(Pool, Launch, Passes, Hidden);
  // A condition that is dropped may be one that cannot hold. A plain bound is known not to be.
  Launch.IsCertain &= llvm::all_of(
      Passes, [&](Term Fact) { return isBound(Fact) || llvm::is_contained(Launch.Facts, Fact); });
}

/// Gives a case the symbols of an earlier one whose values have the same shape.
void shareSymbols(Terms &Pool, Case &Launch, llvm::StringMap<TermSet> &Shapes) {
  const std::vector<Term> Values = essentialsOf(Launch);
  TermSet Parts;
  for (const Term T : Values)
    collectParts(T, Parts);
  llvm::DenseMap<Term, size_t> Numbers;
  std::string Shape;
  llvm::raw_string_ostream Out(Shape);
  for (const Term Part : Parts) {
    Numbers.try_emplace(Part, Numbers.size());
    Out << ';' << static_cast<int>(Part->Kind) << ' ' << Part->Min << ' ' << Part->Max;
    for (const Term Operand : Part->Operands)
      Out << ' ' << Numbers[Operand];
  }
  for (const Term T : Values)
    Out << ',' << Numbers[T];
  Replacements Earlier;
  for (const auto [Mine, Theirs] : llvm::zip(Parts, Shapes.try_emplace(Shape, Parts).first->second))
    if (Mine->isSymbol() && Mine != Theirs)
      Earlier[Mine] = Theirs;
  // Should a fact use one of the earlier symbols for something else, that needs a new one.
  for (const Term Theirs : llvm::to_vector(Earlier.values()))
    if (!Parts.contains(Theirs))
      Earlier[Theirs] = Pool.symbol(Theirs->Kind, *Theirs, Theirs->From);
  for (Term &T : llvm::concat<Term>(Launch.Facts, Launch.SizeFacts))
    T = Pool.substitute(T, Earlier);
  for (Term &T : llvm::make_second_range(Launch.Items))
    T = Pool.substitute(T, Earlier);
}

Holds weaker(Holds A, Holds B) {
  const auto [More, Less] = std::minmax(A, B);
  if (More == Holds::Zeros && (Less == Holds::Initialiser || Less == Holds::LeftInitialised))
    return Less == Holds::Initialiser ? Holds::Unknown : Holds::LeftOver;
  return More == Holds::LeftInitialised && Less == Holds::Unknown ? Holds::LeftOver : Less;
}

/// Makes `Into` cover `Other` too. They have the same aliases.
void widen(Terms &Pool, Case &Into, const Case &Other) {
  llvm::DenseMap<std::pair<Term, Term>, Term> Joined;
  bool Differs = false;
  // Two launches that differ in nothing but their sizes of memory are one that takes either.
  const bool IsAlike = Into.Facts == Other.Facts && Into.SizeFacts == Other.SizeFacts &&
                       essentialsOf(Into) == essentialsOf(Other);
  Term IsFirst = nullptr;
  for (const auto &[Key, Theirs] : Other.Items)
    if (Key.Is == Kind::PossibleAlias || Key.Is == Kind::Rest)
      Into.Items.try_emplace(
          Key, Pool.constant(Key.Is == Kind::Rest ? static_cast<int>(Holds::Unknown) : 0));
  std::erase_if(Into.Items, [&](auto &Entry) {
    auto &[Key, Mine] = Entry;
    const auto Found = Other.Items.find(Key);
    const Term Theirs = Found == Other.Items.end() ? nullptr : Found->second;
    if (Mine == Theirs)
      return false;
    Differs |= Key.isEssential();
    if (Key.Is == Kind::PossibleAlias) {
      Mine = Theirs ? Pool.make(Op::Or, Mine, Theirs) : Mine;
    } else if (Key.Is == Kind::Rest) {
      Mine = Pool.constant(
          static_cast<int>(weaker(static_cast<Holds>(Mine->Min),
                                  Theirs ? static_cast<Holds>(Theirs->Min) : Holds::Unknown)));
    } else if (Theirs && Key.isSize() && IsAlike &&
               countParts(Mine) <= budget::PointerDistanceSize) {
      IsFirst = IsFirst ? IsFirst : Pool.symbol(Op::Free, Truth, {"the choice of a launch"});
      Mine = Pool.select(IsFirst, Mine, Theirs);
    } else if (Key.Is >= Kind::SharedBytes) {
      Mine = Pool.symbol(Op::Opaque, {0, INT32_MAX}, {"what differs between many launches"});
    } else if (!Theirs || !Key.isEssential() || Key.Is == Kind::Content) {
      return true;
    } else {
      Term &Either = Joined[{Mine, Theirs}];
      if (!Either)
        Either = Pool.symbol(Op::Opaque, boundsOf(Op::Select, *Mine, *Theirs),
                             {"what differs between many launches"});
      Mine = Either;
    }
    return false;
  });
  const auto Rest = std::ranges::stable_partition(
      Into.Facts, [&](Term Fact) { return llvm::is_contained(Other.Facts, Fact); });
  const Term Mine = Pool.all(llvm::ArrayRef(Into.Facts).take_back(Rest.size()));
  Into.Facts.erase(Rest.begin(), Rest.end());
  std::vector<Term> Theirs = Other.Facts;
  std::erase_if(Theirs, [&](Term Fact) { return llvm::is_contained(Into.Facts, Fact); });
  if (const Term Either = Pool.make(Op::Or, Mine, Pool.all(Theirs));
      !Differs && countParts(Either) <= budget::MergedFactSize)
    collectConjuncts(Pool, Either, Into.Facts);
  std::erase_if(Into.SizeFacts,
                [&](Term Fact) { return !llvm::is_contained(Other.SizeFacts, Fact); });
  Into.IsLost |= Other.IsLost;
  Into.IsCertain = !Differs && Into.IsCertain && Other.IsCertain;
}

/// Merges the cases that agree on the entries for which `KeyOf` gives a value.
void mergeBy(Terms &Pool, std::vector<Case> &Cases,
             llvm::function_ref<std::optional<Term>(const Item &, Term)> KeyOf) {
  std::map<std::vector<std::pair<Item, Term>>, size_t> Places;
  std::vector<Case> Merged;
  for (Case &Next : Cases) {
    std::vector<std::pair<Item, Term>> Key;
    if (Next.CannotStart)
      Key.emplace_back();
    for (const auto &[Each, Value] : Next.Items)
      if (const std::optional<Term> Part = KeyOf(Each, Value))
        Key.emplace_back(Each, *Part);
    if (const auto [Place, IsNew] = Places.try_emplace(std::move(Key), Merged.size()); IsNew)
      Merged.push_back(std::move(Next));
    else
      widen(Pool, Merged[Place->second], Next);
  }
  Cases = std::move(Merged);
}

class Exporter {
public:
  Exporter(Code &Program, Terms &Pool, const Case &From)
      : Program(Program), Pool(Pool), From(From),
        Doubtful(doubtfulSymbols(From.Facts, essentialsOf(From))) {
    for (const auto &[Key, Value] : From.Items)
      if (!Key.isSize())
        collectParts(Value, Essential);
    for (const Term Fact : From.Facts)
      collectParts(Fact, Essential);
  }

  ir::Launch run() {
    Launch.Block.Origin = Launch.Grid.Origin = ir::SizeOrigin::HostCode;
    Launch.IsCertain = From.IsCertain;
    Launch.IsLost = From.IsLost;
    Launch.CannotStart = From.CannotStart;
    for (const llvm::Instruction *Each : From.Site)
      Launch.Site.push_back(Program.frameOf(*Each));
    for (const auto &[Key, Value] : From.Items)
      add(Key, Value);
    for (const Term Fact : From.Facts)
      Launch.Facts.push_back(term(Fact));
    for (const Term Fact : From.SizeFacts)
      Launch.SizeFacts.push_back(term(Fact));
    return std::move(Launch);
  }

private:
  void addAxis(int64_t Axis, Term Size) {
    if (Axis < ClusterStart)
      (Axis < GridStart ? Launch.Block : Launch.Grid).Axes[Axis % 3] = term(Size);
    else if (Axis == ClusterStart && !Size->is(0))
      Launch.Cluster.emplace();
    // Zero stands for a size that is not known.
    if (Axis >= ClusterStart && Launch.Cluster)
      (*Launch.Cluster)[Axis % 3] = Size->isConstant() ? Size->Min : 0;
  }

  void addToMap(const Item &Key, Term Word) {
    if (Key.Size == 0) {
      Launch.TensorMaps.push_back({Key.First.Buffer.Parameter, Key.Offset});
      Rank = Word->isConstant() ? Word->Min : 0;
      return;
    }
    ir::TensorMap &Map = Launch.TensorMaps.back();
    if (const int64_t Index = Key.Size - TensorMapRecord::Head; Index < 0)
      *std::array{&Map.DataType, &Map.Interleave, &Map.Swizzle}[Key.Size - 1] = term(Word);
    else if (const int64_t List = Index / TensorMapRecord::MostRank;
             Index % TensorMapRecord::MostRank < Rank - (List == 1))
      std::array{&Map.Extents, &Map.Strides, &Map.Box, &Map.ElementStrides}[List]->push_back(
          term(Word));
  }

  ir::BufferState &buffer(const Item &Key) {
    const auto Found = llvm::find_if(
        Launch.Buffers, [&](const ir::BufferState &Each) { return Each.Of == Key.First.Buffer; });
    return Found == Launch.Buffers.end() ? Launch.Buffers.emplace_back(Key.First.Buffer) : *Found;
  }

  void add(const Item &Key, Term Value) {
    switch (Key.Is) {
    case Kind::Axis:
      return addAxis(Key.Offset, Value);
    case Kind::Argument:
      return Launch.Arguments.push_back({Key.First.Buffer.Parameter, Key.Offset, term(Value)});
    case Kind::Alias:
      Launch.Aliases.push_back({Key.First.Buffer, Key.Second.Buffer, term(Value)});
      if (const auto Lines = From.Made.find(Key.First.Buffer); Lines != From.Made.end())
        for (const llvm::Instruction *Each : Lines->second)
          Launch.Aliases.back().Made.push_back(Program.frameOf(*Each).Where);
      return;
    case Kind::Content:
      return Launch.Contents.push_back({Key.First.Buffer, Key.Offset, Key.Size, term(Value)});
    case Kind::TensorMap:
      return addToMap(Key, Value);
    case Kind::PossibleAlias:
      return Launch.PossibleAliases.push_back(
          {Key.First, Key.Second,
           term(countParts(Value) > budget::PointerDistanceSize ? Pool.constant(1) : Value)});
    case Kind::Rest:
      if (const auto Rest = static_cast<Holds>(Value->Min); Rest != Holds::Unknown)
        buffer(Key).Rest = Rest;
      return;
    case Kind::Before:
      buffer(Key).Before = term(Value);
      return;
    case Kind::Bytes:
      buffer(Key).Bytes = term(Value);
      if (const auto Call = From.Made.find(Key.First.Buffer); Call != From.Made.end())
        buffer(Key).Made = Program.frameOf(*Call->second.front()).Where;
      return;
    case Kind::SharedBytes:
    case Kind::SharedLimit:
      (Key.Is == Kind::SharedBytes ? Launch.SharedBytes : Launch.SharedLimit) = term(Value);
    }
  }

  ir::Term term(Term T) {
    if (ir::Term Found = Done.lookup(T))
      return Found;
    ir::TermNode New{T->Kind, T->isConstant() ? T->Min : 0};
    llvm::SmallVector<Term, 3> Operands = T->Operands;
    if (T->isSymbol()) {
      New = {(Doubtful.contains(T) || (T->Kind == Op::Opaque && !Essential.contains(T))) &&
                     (!From.IsLibrarys || (T->Kind == Op::Opaque && !T->within({0, 63})))
                 ? Op::Opaque
                 : Op::Free,
             0,
             {},
             nameOf(Program, T->From),
             T->Min,
             T->Max,
             T->From.LaunchAxis.has_value(),
             T->From.IsRound};
    } else if (T->Kind == Op::Not && Operands[0]->Kind == Op::Less) {
      New.Op = Op::LessEqual;
      Operands = {Operands[0]->Operands[1], Operands[0]->Operands[0]};
    } else if (T->Kind == Op::Add && Operands[1]->within({INT64_MIN + 1, -1}) &&
               Operands[1]->isConstant()) {
      New.Op = Op::Sub;
      Operands[1] = Pool.constant(-Operands[1]->Min);
    }
    for (const Term Operand : Operands)
      New.Operands.push_back(term(Operand));
    return Done[T] = std::make_shared<ir::TermNode>(std::move(New));
  }

  Code &Program;
  Terms &Pool;
  const Case &From;
  TermSet Doubtful, Essential;
  llvm::DenseMap<Term, ir::Term> Done;
  ir::Launch Launch;
  /// Of the tensor map whose words are being read.
  int64_t Rank = 0;
};

} // namespace

std::vector<ir::Launch> launchesOf(Terms &Pool, Code &Program, std::vector<Case> Cases) {
  llvm::StringMap<TermSet> Shapes;
  for (Case &Next : Cases) {
    tidy(Pool, Next);
    shareSymbols(Pool, Next, Shapes);
  }
  mergeBy(Pool, Cases, [](const Item &Key, Term Value) {
    return Key.isEssential() ? std::optional(Value) : std::nullopt;
  });
  if (Cases.size() > budget::Launches)
    mergeBy(Pool, Cases, [](const Item &Key, Term Value) {
      return Key.Is < Kind::Content ? std::optional(Value) : std::nullopt;
    });
  if (Cases.size() > budget::Launches)
    mergeBy(Pool, Cases, [](const Item &Key, Term Value) -> std::optional<Term> {
      if (Key.Is == Kind::Alias || (Key.Is == Kind::Axis && Key.Offset / 3 != GridStart / 3))
        return Key.Is == Kind::Axis && (Value->isConstant() || Key.Offset >= ClusterStart)
                   ? Value
                   : nullptr;
      return std::nullopt;
    });
  std::vector<ir::Launch> Launches;
  Launches.reserve(Cases.size());
  for (const Case &Next : Cases)
    Launches.push_back(Exporter(Program, Pool, Next).run());
  return Launches;
}

} // namespace gpurace::frontend::host
