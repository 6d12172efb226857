#include "analysis/Masks.h"

#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

std::optional<unsigned> exponentOf(Int Power) {
  return Power > 0 && (Power & (Power - 1)) == 0 ? std::optional(bitLength(Power) - 1)
                                                 : std::nullopt;
}

/// Follows one lane's bit down to the votes that a mask is made of.
class LaneBit {
public:
  LaneBit(const Queries &Q, const Event &At, const Thread &Other)
      : Q(Q), K(Q.K), At(At), Other(Other), Lane(mod(Q.Grid.rank(Other), Lanes)) {}

  /// Bit `Lane + Shift` of a value.
  Expr of(Expr Value, int Shift) {
    if (const Expr Known = Done.lookup({Value, Shift}))
      return Known;
    const Expr Bit = Value.has(NotFollowed | HasChoice) ? byParts(Value, Shift) : Expr();
    return Done[{Value, Shift}] = Bit ? Bit : byDivision(Value, Shift);
  }

private:
  Expr byDivision(Expr Value, int Shift) const {
    const Expr Bits = At(Value);
    const auto IsSet = [&](int Bit) {
      return Bit + Shift < 0 ? Q.C.truth(false) : ge(mod(div(Bits, power2(Bit + Shift)), 2), 1);
    };
    llvm::SmallVector<Expr, 8> Runs;
    for (int First = 0, End = 1; First < Lanes; First = End++) {
      while (End < Lanes && IsSet(End) == IsSet(First))
        ++End;
      Runs.push_back(IsSet(First) & inRange(Lane, {First, End - 1}));
    }
    return anyOf(Q.C, Runs);
  }

  /// Null where the shape of the value does not help.
  Expr byParts(Expr Value, int Shift) {
    if (Value.is(ExprKind::Ite))
      return ite(condition(Value.operand(0)), of(Value.operand(1), Shift),
                 of(Value.operand(2), Shift));
    if (!Value.has(NotFollowed) || Value.weight() > budget::WalkedSize)
      return {};
    const std::optional<unsigned> Bits = Value.operands().size() == 2 && Value.operand(1).isConst()
                                             ? exponentOf(Value.operand(1).value())
                                             : std::nullopt;
    switch (Value.kind()) {
    case ExprKind::Apply:
      return Shift == 0 ? ofSet(Value) : Expr();
    case ExprKind::BitAnd:
      return of(Value.operand(0), Shift) & of(Value.operand(1), Shift);
    case ExprKind::BitXor:
      return ~iff(of(Value.operand(0), Shift), of(Value.operand(1), Shift));
    case ExprKind::Div:
      return Bits ? of(Value.operand(0), Shift + static_cast<int>(*Bits)) : Expr();
    case ExprKind::Mod:
      return Bits ? lt(Lane + Shift, *Bits) & of(Value.operand(0), Shift) : Expr();
    case ExprKind::Sum:
      return ofSum(Value, Shift);
    default:
      return {};
    }
  }

  /// A complement, a change of signedness, or fields side by side, as cooperative groups pack them.
  Expr ofSum(Expr Value, int Shift) {
    const Polynomial Sum(Value);
    // No lane's bit is above these.
    const Int Ones = power2(std::max(Lanes + Shift, 0)) - 1;
    const Int Low = euclidMod(Sum.Constant, Ones + 1);
    if (const auto [Only, Sign] = Sum.Terms.front(); Sum.Terms.size() == 1) {
      if (Sign == 1 && Low == 0)
        return of(Only, Shift);
      if (Sign == -1 && Low == Ones)
        return ge0(Lane + Shift) & ~of(Only, Shift);
    }
    if (Sum.Constant != 0)
      return {};
    Expr Any = Q.C.truth(false);
    Int Taken = 0;
    for (const auto &[Field, Factor] : Sum.Terms) {
      const std::optional<unsigned> Start = exponentOf(Factor);
      if (!Start || *Start >= K.Shape.Machine.MaskWidth || !Field.range().within({0, AllLanes}))
        return {};
      const Int Covers = (power2(bitLength(Field.range().Hi)) - 1) << *Start;
      if ((std::exchange(Taken, Taken | Covers) & Covers) != 0)
        return {};
      Any |= ge(Lane + Shift, *Start) & of(Field, Shift - static_cast<int>(*Start));
    }
    return Any;
  }

  /// For the result of a ballot, a `match` or `__activemask`.
  Expr ofSet(Expr Value) {
    const Unknown *Set = K.unknown(Value);
    if (!Set || Set->Pattern != Value)
      return {};
    const Event There = At.by(Other);
    if (Set->Joins) {
      Expr Member = Other == At.thread() ? Q.C.truth(true) : There(Set->Joins);
      for (const Expr Operand : Value.operands())
        Member &= eq(At(Operand), There(Operand));
      return Member;
    }
    for (const Sync &S : K.Syncs)
      if (Set->Vote && S.Site == Set->Site && commonDepth(S, At.step()) == nest(S.In).size()) {
        const Event Voting = At.at(S).by(Other);
        return Voting.happens() & Voting(Set->Vote) & inMask(Q, S.Operand, At.at(S), Other);
      }
    return {};
  }

  /// A set that is empty lacks the lane and the caller's, and a full one has both. The solver
  /// cannot see that.
  Expr condition(Expr Test) {
    Substitution Sharper;
    walk(Test, [&](Expr Part) {
      if (!Part.isLiteral())
        return Part.has(NotFollowed);
      const Polynomial Sum(Part.operand(0));
      const Expr Value = Sum.Terms.front().Monomial;
      if (const Expr Member = Sum.Terms.size() == 1 ? ofSet(Value) : Expr()) {
        const Expr Own = LaneBit(Q, At, At.thread()).ofSet(Value);
        const auto IsOnlyAt = [&](Expr Holds, Int Extreme) { return Holds == eq(Value, Extreme); };
        for (const Expr Holds : {Part, ~Part})
          if (IsOnlyAt(Holds, 0) || IsOnlyAt(Holds, AllLanes)) {
            const Expr Both = At(Holds) & (IsOnlyAt(Holds, 0) ? ~Member & ~Own : Member & Own);
            Sharper.set(At(Part), Holds == Part ? Both : ~Both);
          }
      }
      return false;
    });
    return Sharper(At(Test));
  }

  const Queries &Q;
  const Kernel &K;
  const Event &At;
  const Thread &Other;
  const int Lanes = static_cast<int>(K.Shape.Machine.WarpSize);
  const Int AllLanes = K.Shape.Machine.fullMask();
  Expr Lane;
  llvm::DenseMap<std::pair<Expr, int>, Expr> Done;
};

} // namespace

Expr inMask(const Queries &Q, Expr Mask, const Event &At, const Thread &Other) {
  return LaneBit(Q, At, Other).of(Mask, 0);
}

} // namespace gpurace::analysis
