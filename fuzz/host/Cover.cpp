#include "fuzz/host/Cover.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

using ir::Expr;
using Kind = ir::TermNode::Kind;
using Holds = ir::BufferState::Holds;
using Pointer = Recorded::Pointer;

Expr powerOfTwo(Expr Exponent) {
  SmallVector<Expr> Powers;
  for (unsigned Bits = 0; Bits < 64; ++Bits)
    Powers.push_back(Exponent.context().constant(ir::power2(Bits)));
  return lookUp(Exponent, Powers);
}

Expr apply(Kind Op, ArrayRef<Expr> Operands) {
  const Expr A = Operands.front(), B = Operands[Operands.size() > 1];
  switch (Op) {
  case Kind::Add:
    return A + B;
  case Kind::Sub:
    return A - B;
  case Kind::Mul:
    return A * B;
  case Kind::Div:
    return truncDiv(A, B);
  case Kind::Rem:
    return truncRem(A, B);
  case Kind::Shl:
    return A * powerOfTwo(B);
  case Kind::Shr:
    return div(A, powerOfTwo(B));
  case Kind::BitAnd:
    return bitAnd(A, B);
  case Kind::BitOr:
    return bitOr(A, B);
  case Kind::BitXor:
    return bitXor(A, B);
  case Kind::Min:
    return minOf(A, B);
  case Kind::Max:
    return maxOf(A, B);
  case Kind::Less:
    return toInteger(lt(A, B));
  case Kind::LessEqual:
    return toInteger(le(A, B));
  case Kind::Equal:
    return toInteger(eq(A, B));
  case Kind::Not:
    return toInteger(eq0(A));
  case Kind::And:
    return toInteger(~eq0(A) & ~eq0(B));
  case Kind::Or:
    return toInteger(~eq0(A) | ~eq0(B));
  case Kind::Select:
    return ite(eq0(A), Operands[2], B);
  default:
    llvm_unreachable("not an operation");
  }
}

/// The pointers of a run, as a launch relates them.
class Links {
public:
  Links(const ir::Launch &Found, const Recorded &Run) : Run(Run) {
    for (const ir::Alias &Each : Found.Aliases)
      if (const auto From = Run.pointerAt(Each.Pointer), To = Run.pointerAt(Each.Target);
          From && To && leaderOf(*From) != leaderOf(*To))
        Targets.emplace(leaderOf(*From), leaderOf(*To));
  }

  Pointer leaderOf(Pointer Start) const {
    return Targets.contains(Start) ? leaderOf(Targets.at(Start)) : Start;
  }

  /// The leaders that one side of a possible alias stands for. As for the prover, they include all
  /// that lies behind it.
  std::set<Pointer> leadersOf(const std::optional<ir::Pointers> &Side) const {
    std::set<Pointer> All, Leaders;
    if (!Side)
      All.insert(make_first_range(Run.Pointers).begin(), make_first_range(Run.Pointers).end());
    else if (const std::optional<Address> Buffer = Run.bufferAt(Side->Buffer))
      All = Run.pointersBehind(Buffer->Object);
    if (const auto Own = Side && !Side->Stored ? Run.pointerAt(Side->Buffer) : std::nullopt)
      All.insert(*Own);
    for (const Pointer Each : All)
      Leaders.insert(leaderOf(Each));
    return Leaders;
  }

  /// The pairs of leaders that share an allocation, though no alias says so.
  std::set<std::pair<Pointer, Pointer>> overlaps() const {
    std::set<std::pair<Pointer, Pointer>> Pairs;
    for (const Pointer A : make_first_range(Run.Pointers))
      for (const Pointer B : make_first_range(Run.Pointers))
        if (leaderOf(A) < leaderOf(B) && Run.targetOf(A).Object == Run.targetOf(B).Object)
          Pairs.emplace(leaderOf(A), leaderOf(B));
    return Pairs;
  }

  bool relates(const ir::PossibleAlias &Link, const std::pair<Pointer, Pointer> &Pair) const {
    const std::set<Pointer> First = leadersOf(Link.First), Second = leadersOf(Link.Second);
    return (First.contains(Pair.first) && Second.contains(Pair.second)) ||
           (First.contains(Pair.second) && Second.contains(Pair.first));
  }

private:
  const Recorded &Run;
  std::map<Pointer, Pointer> Targets;
};

} // namespace

Expr Cover::value(const ir::Term &Of) {
  if (const Expr Known = Values.lookup(Of.get()))
    return Known;
  SmallVector<Expr, 3> Operands;
  for (const ir::Term &Each : Of->Operands)
    Operands.push_back(value(Each));
  // The bounds are signed, so those of an unsigned 64-bit value stop short.
  const ir::Int Max = Of->Min >= 0 && Of->Max == INT64_MAX ? ir::power2(64) - 1 : ir::Int{Of->Max};
  const Expr Made = Of->Op == Kind::Constant ? C.constant(Of->Value)
                    : Operands.empty()       ? C.variable({Of->Name, {Of->Min, Max}})
                                             : apply(Of->Op, Operands);
  return Values[Of.get()] = Made;
}

Expr Cover::equals(const ir::Term &Of, int64_t Number) {
  return Of ? eq(value(Of), Number) : C.truth(true);
}

Expr Cover::hasBits(const ir::Term &Of, uint64_t Bits, unsigned Bytes) {
  if (!Of)
    return C.truth(true);
  const ir::Int Modulus = ir::power2(8 * Bytes);
  const Expr Value = value(Of);
  if (Value.range().within({-Modulus, Modulus - 1}))
    return eq(Value, Bits) | eq(Value, Bits - Modulus);
  return eq(mod(Value, Modulus), Bits);
}

Expr Cover::facts() {
  Expr All = C.truth(true);
  for (const ir::Term &Fact : Found.Facts)
    All &= ~eq0(value(Fact));
  return All;
}

Expr Cover::values(const Recorded &Run) {
  Expr All = facts() & equals(Found.SharedBytes, Run.Seen.SharedBytes);
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    for (const auto &[Size, Seen] : {std::pair(Found.Block.Axes[Axis], Run.Seen.Block[Axis]),
                                     std::pair(Found.Grid.Axes[Axis], Run.Seen.Grid[Axis])})
      All &= Run.Seen.IsLegal ? equals(Size, Seen) : hasBits(Size, Seen, sizeof Seen);
  for (const ir::ArgumentValue &Each : Found.Arguments) {
    const std::optional<Recorded::Scalar> Given = Run.argument(Each.Parameter, Each.Offset);
    if (!Given)
      return C.truth(false);
    if (Each.Value)
      All &= Given->IsPointer ? iff(eq0(value(Each.Value)), C.truth(Given->Bits == 0))
                              : hasBits(Each.Value, Given->Bits, Given->Bytes);
  }
  return All;
}

Expr Cover::aliases(const Recorded &Run) {
  Expr All = C.truth(true);
  for (const ir::Alias &Each : Found.Aliases) {
    // The kernel cannot use a null pointer, whatever is said of it.
    const std::optional<Address> From = Run.bufferAt(Each.Pointer), To = Run.bufferAt(Each.Target);
    if (From)
      All &= To && To->Object == From->Object ? equals(Each.Offset, From->Offset - To->Offset)
                                              : C.truth(false);
  }
  return All;
}

Expr Cover::memory(const Recorded &Run) {
  Expr All = C.truth(true);
  for (const ir::StoredValue &Each : Found.Contents)
    if (const std::optional<Address> At = Run.bufferAt(Each.In))
      if (const auto Bits = Run.load({At->Object, At->Offset + Each.Offset}, Each.Size))
        All &= hasBits(Each.Value, *Bits, Each.Size);
  for (const ir::BufferState &Each : Found.Buffers) {
    const std::optional<Address> At = Run.bufferAt(Each.Of);
    if (!At)
      continue;
    const Object &Whole = Run.Seen.Objects[At->Object];
    All &= equals(Each.Before, At->Offset) & equals(Each.Bytes, Whole.Bytes);
    if (Each.Rest == Holds::Zeros)
      All &= C.truth(all_of(Whole.Words, [](const auto &Word) { return Word.second == 0; }));
    else if (Each.Rest == Holds::Initialiser || Each.Rest == Holds::LeftInitialised)
      All &= C.truth(Whole.IsInitial);
  }
  return All;
}

Expr Cover::separation(const Recorded &Run) {
  const Links Linked(Found, Run);
  Expr All = C.truth(true);
  for (const auto &Pair : Linked.overlaps()) {
    Expr Any = C.truth(Found.IsLost);
    for (const ir::PossibleAlias &Each : Found.PossibleAliases)
      if (!Any.isTrue() && Linked.relates(Each, Pair))
        Any |= ~eq0(value(Each.When));
    All &= Any;
  }
  return All;
}

solver::Answer Cover::check(const Recorded &Run, Claim Last) try {
  // In the order of `Claim`.
  constexpr std::array Parts = {&Cover::values, &Cover::aliases, &Cover::memory,
                                &Cover::separation};
  Expr All = C.truth(true);
  for (size_t Index = 0; Index <= static_cast<size_t>(Last) && !All.isFalse(); ++Index)
    All &= (this->*Parts[Index])(Run);
  return All.isTrue()    ? solver::Answer::Satisfiable
         : All.isFalse() ? solver::Answer::Unsatisfiable
                         : Solver.check(All);
} catch (const ir::LimitReached &) {
  return solver::Answer::Unknown;
}

bool Cover::isVacuous() { return Solver.check(facts()) == solver::Answer::Unsatisfiable; }

bool Cover::hasNeedlessAlias(const Recorded &Run) const {
  const Links Linked(Found, Run);
  const std::set<std::pair<Pointer, Pointer>> Overlaps = Linked.overlaps();
  return any_of(Found.PossibleAliases, [&](const ir::PossibleAlias &Each) {
    return none_of(Overlaps, [&](const auto &Pair) { return Linked.relates(Each, Pair); });
  });
}

} // namespace gpurace::fuzz::host
