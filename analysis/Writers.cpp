#include "analysis/Writers.h"

#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

using Counters = llvm::SmallVector<Expr, 4>;

/// For the loops around both steps: the same iteration, the one before, and any. A counter that is
/// still to be found is null.
llvm::SmallVector<Counters, 3> roundsOf(const Step &Write, const Event &Reader) {
  const unsigned Common = commonDepth(Write, Reader.step());
  Counters Same(Reader.counters().take_front(Common));
  Same.resize(nest(Write.In).size());
  llvm::SmallVector<Counters, 3> Rounds{Same};
  if (Common == 0)
    return Rounds;
  Rounds.emplace_back(Same)[Common - 1] = Same[Common - 1] - 1;
  Rounds.emplace_back(Same.size());
  return Rounds;
}

Expr areInRange(const Step &At, llvm::ArrayRef<Expr> Values) {
  Expr All = At.Guard.context().truth(true);
  for (const auto [In, Value] : llvm::zip_equal(nest(At.In), Values))
    All &= inRange(Value,
                   {0, In->Counter.range().Hi >= power2(64) ? Infinity : In->Counter.range().Hi});
  return All;
}

/// An offset as a number whose digits are the writer's indices and counters.
class Digits {
public:
  Digits(const Kernel &K, const Access &Write, const Counters &Fixed) : C(Write.Guard.context()) {
    Substitution Theirs;
    const auto Add = [&](Expr Own, Expr Value) {
      Parts.push_back(Value ? Value : digit(Own.range()));
      if (!Own.isConst())
        Theirs.set(Own, Parts.back());
    };
    for (const Expr Index : K.Shape.ThreadIdx)
      Add(Index, {});
    for (const auto [In, Value] : llvm::zip_equal(nest(Write.In), Fixed))
      Add(In->Counter, Value);
    Offset = Theirs(Write.At.Offset);
    Guard = Theirs(Write.Guard);
    for (unsigned Round = 0; Round < budget::WriterDigits && split(); ++Round)
      ;
  }

  /// The three indices and the counters. A digit that is free becomes zero, or as in `Otherwise`.
  std::optional<llvm::SmallVector<Expr, 8>> solve(Expr Byte, const Thread *Otherwise) const {
    llvm::SmallVector<std::pair<Expr, Expr>, 8> Weighted;
    Expr Rest = Byte - Offset;
    Int Unit = 0;
    for (const Expr Each : Open)
      if (const Expr Weight = -dividePolynomial(Rest, Each).first; !Weight.isConst(0)) {
        Rest = Rest + Weight * Each;
        Unit = gcd(Unit, knownMultiple(Weight));
        Weighted.emplace_back(Each, Weight);
      }
    if (hasOpen(Rest) ||
        llvm::any_of(Weighted, [&](const auto &Each) { return hasOpen(Each.second); }))
      return std::nullopt;
    llvm::stable_sort(Weighted, [](const auto &A, const auto &B) {
      return magnitude(sizeOf(A.second)) > magnitude(sizeOf(B.second));
    });
    Substitution Found;
    // A digit that counts down is found from its top.
    for (const auto &[Each, Weight] : Weighted)
      if (sizeOf(Weight) < 0)
        Rest = Rest - Weight * Each.range().Hi;
    Rest = div(Rest, std::max<Int>(Unit, 1));
    for (const auto &[Each, Weight] : Weighted) {
      const Expr Step = div(sizeOf(Weight) < 0 ? -Weight : Weight, Unit), Value = div(Rest, Step);
      Found.set(Each, sizeOf(Weight) < 0 ? -Value + Each.range().Hi : Value);
      Rest = mod(Rest, Step);
    }
    for (const Expr Each : Open)
      if (!llvm::is_contained(llvm::make_first_range(Weighted), Each))
        Found.set(Each, freeValue(Each, Otherwise));
    llvm::SmallVector<Expr, 8> Values;
    for (const Expr Each : Parts)
      Values.push_back(recombine(Found(Each)));
    return Values;
  }

private:
  Expr digit(Range Bounds) {
    const Expr New = C.variable({"digit", Bounds, VariesByThread});
    if (New.isVariable())
      Open.push_back(New);
    return New;
  }

  bool hasOpen(Expr Value) const {
    return llvm::any_of(Open, [&](Expr Each) { return mentions(Value, Each); });
  }

  /// A weight, if each size in it is large.
  static Int sizeOf(Expr Weight) {
    Model Large;
    for (const Expr Size : variablesIn(Weight))
      Large[Size] = std::min<Int>(Size.range().Hi, 1024);
    return evaluate(Weight, Large);
  }

  /// Makes two digits of one that is divided by a constant.
  bool split() {
    Expr Whole;
    Int Radix = 0;
    walk({Offset, Guard}, [&](Expr Part) {
      if (!Whole && (Part.is(ExprKind::Div) || Part.is(ExprKind::Mod)) &&
          Part.operand(1).isConst() && llvm::is_contained(Open, Part.operand(0)))
        std::tie(Whole, Radix) = std::pair(Part.operand(0), Part.operand(1).value());
      return !Whole;
    });
    if (!Whole)
      return false;
    llvm::erase(Open, Whole);
    const Expr High = digit({0, Whole.range().Hi / Radix});
    Substitution Both(Whole, High * Radix + digit({0, Radix - 1}));
    for (Expr &Each : Parts)
      Each = Both(Each);
    std::tie(Offset, Guard) = std::pair(Both(Offset), Both(Guard));
    return true;
  }

  Expr freeValue(Expr Digit, const Thread *Otherwise) const {
    for (const Expr Test : conjuncts(Guard)) {
      const auto [Slope, Rest] = Test.isLiteral() ? dividePolynomial(Test.operand(0), Digit)
                                                  : std::pair(C.constant(0), Expr());
      // `lane == 31` may have become `lane >= 31`.
      if (Slope.isConst() && magnitude(Slope.value()) == 1 && !hasOpen(Rest) &&
          (Test.is(ExprKind::Eq0) || (Test.is(ExprKind::Ge0) && Slope.isConst(1))))
        return Rest * -Slope.value();
    }
    for (unsigned Axis = 0; Otherwise && Axis < 3; ++Axis)
      if (Parts[Axis] == Digit)
        return Otherwise->Index[Axis];
    return C.constant(0);
  }

  Context &C;
  llvm::SmallVector<Expr, 8> Parts, Open;
  Expr Offset, Guard;
};

/// The offsets that a write can have, if its own indices and counters alone decide on them.
class Census {
public:
  Census(const Kernel &K, Expr Offset, Expr Guard, llvm::ArrayRef<Expr> Inner)
      : Offset(Offset), Guard(Guard), Inner(Inner) {
    for (Int Rank = 0; Rank < K.Shape.blockSize().value() && IsWhole; ++Rank) {
      for (const auto [Index, Own] :
           llvm::zip(K.Shape.ThreadIdx, K.Shape.threadOfRank(Offset.context().constant(Rank))))
        if (!Index.isConst())
          Values[Index] = Own.value();
      count(0);
    }
  }

  Expr covers(Expr Byte, Int Size) {
    llvm::sort(Offsets);
    llvm::SmallVector<Range, 8> Runs;
    for (const Int Each : Offsets)
      if (!Runs.empty() && Each <= Runs.back().Hi + 1)
        Runs.back().Hi = Each + Size - 1;
      else
        Runs.push_back({Each, Each + Size - 1});
    Expr Any = Byte.context().truth(false);
    const Int Pitch = Runs.size() > 2 ? Runs[1].Lo - Runs[0].Lo : 0;
    // Padded rows are too many to list.
    if (Pitch != 0 && llvm::all_of(llvm::enumerate(Runs), [&](const auto &Each) {
          const Int Shift = Pitch * Int(Each.index());
          return Each.value().Lo == Runs[0].Lo + Shift && Each.value().Hi == Runs[0].Hi + Shift;
        }))
      return inRange(Byte, {Runs[0].Lo, Runs.back().Hi}) &
             le(mod(Byte - Runs[0].Lo, Pitch), Runs[0].Hi - Runs[0].Lo);
    for (const Range Each : llvm::ArrayRef(Runs).take_front(budget::WrittenRuns))
      Any |= inRange(Byte, Each);
    return Any;
  }

private:
  /// False if no iteration from here on makes the write.
  bool count(size_t Depth) {
    IsWhole &= !Offset.context().Budgets.exceeds(++Tried, budget::ListedWrites);
    if (Depth == Inner.size()) {
      const bool Happens = evaluate(Guard, Values) != 0;
      if (Happens)
        Offsets.push_back(evaluate(Offset, Values));
      return Happens;
    }
    // A loop with a large bound is taken to end at the first iteration that writes nothing.
    const Int Last = Inner[Depth].range().Hi;
    bool Any = false;
    for (Int Next = 0; Next <= Last && IsWhole; ++Next) {
      Values[Inner[Depth]] = Next;
      const bool Writes = count(Depth + 1);
      Any |= Writes;
      if (!Writes && Last > Int{budget::WrittenRuns.Value})
        break;
    }
    return Any;
  }

  Expr Offset, Guard;
  llvm::ArrayRef<Expr> Inner;
  Model Values;
  std::vector<Int> Offsets;
  uint64_t Tried = 0;
  bool IsWhole = true;
};

} // namespace

llvm::SmallVector<Writer, 4> solveForWriter(Queries &Q, const Access &Write, const Event &Reader,
                                            Expr Byte) {
  llvm::SmallVector<Writer, 4> Found;
  const auto Add = [&](const Thread &By, llvm::ArrayRef<Expr> Values) {
    const Event Made(Q.K, By, Write, Values);
    const Expr Gap = recombine(Byte - Made(Write.At.Offset));
    const Expr When = Q.Grid.exists(By, Reader.thread()) & areInRange(Write, Values) &
                      Made.happens() & ge0(Gap) & lt(Gap, Made(Write.Size));
    if (!When.isFalse() && llvm::none_of(Found, [&](const Writer &Old) {
          return Old.When == When && Old.At.counters() == Values;
        }))
      Found.push_back({When, Made});
  };
  for (const Counters &Fixed : roundsOf(Write, Reader)) {
    if (!llvm::is_contained(Fixed, Expr()))
      Add(Reader.thread(), Fixed);
    const Digits Number(Q.K, Write, Fixed);
    for (const Thread *Otherwise : {&Reader.thread(), static_cast<const Thread *>(nullptr)})
      if (const auto Values = Number.solve(Byte, Otherwise))
        Add({{(*Values)[0], (*Values)[1], (*Values)[2]}, Reader.thread().Block},
            llvm::ArrayRef(*Values).drop_front(3));
  }
  return Found;
}

llvm::SmallVector<Writer, 4> listWriters(Queries &Q, const Access &Write, const Event &Reader,
                                         Expr Byte) {
  const Kernel &K = Q.K;
  llvm::SmallVector<Writer, 4> Found;
  if (!K.Shape.blockSize().isConst() || !Write.Size.isConst())
    return Found;
  const unsigned Common = commonDepth(Write, Reader.step());
  Counters Inner;
  for (const Loop *In : llvm::drop_begin(nest(Write.In), Common))
    Inner.push_back(In->Counter);
  const auto IsOwn = [&](Expr Each) {
    return llvm::is_contained(Inner, Each) || llvm::is_contained(K.Shape.ThreadIdx, Each);
  };
  bool IsMixed = false;
  const auto Moves = [&](Expr Part) {
    const auto Variables = variablesIn(Part);
    const bool Some = llvm::any_of(Variables, IsOwn);
    IsMixed |= Some && (Part.has(NotFollowed) || !llvm::all_of(Variables, IsOwn));
    return Some;
  };
  Polynomial Moving(Write.At.Offset);
  llvm::erase_if(Moving.Terms, [&](const Summand &Term) { return !Moves(Term.Monomial); });
  Expr Own = Q.C.truth(true), Uniform = Own;
  for (const Expr Test : conjuncts(Write.Guard))
    (Moves(Test) ? Own : Uniform) &= Test;
  if (IsMixed)
    return Found;
  Census Offsets(K, Moving.build(Q.C), Own, Inner);
  for (Counters Values : roundsOf(Write, Reader)) {
    std::ranges::replace(Values, Expr(), Q.C.constant(0));
    const Event Made(K, Reader.thread(), Write, Values);
    Found.push_back(
        {areInRange(Write, Values) & Made(Uniform) &
             Offsets.covers(Byte - Made(Write.At.Offset - Moving.build(Q.C)), Write.Size.value()),
         Made});
  }
  return Found;
}

} // namespace gpurace::analysis
