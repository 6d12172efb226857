// The sizes of a launch, and the integers that its host code computes.
#include "frontend/device/lower/Inputs.h"
#include "ir/Polynomial.h"
#include "ir/Terms.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

Expr isSet(Expr Value) { return ~eq0(Value); }

Expr combine(TermNode::Kind Op, Expr A, Expr B) {
  using Kind = TermNode::Kind;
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
    return shifted(A, B, 63);
  case Kind::Shr:
    return div(A, shifted(A.context().constant(1), B, 63));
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
  case Kind::And:
    return toInteger(isSet(A) & isSet(B));
  default:
    assert(Op == Kind::Or && "a term with two operands");
    return toInteger(isSet(A) | isSet(B));
  }
}

bool anyPart(llvm::ArrayRef<Term> Roots, llvm::function_ref<bool(const TermNode &)> Test,
             bool SkipsTests = false) {
  llvm::SmallVector<Term, 8> Pending(Roots);
  llvm::SmallDenseSet<const TermNode *, 16> Seen;
  while (!Pending.empty()) {
    const Term Next = Pending.pop_back_val();
    if (!Next || !Seen.insert(Next.get()).second)
      continue;
    if (Test(*Next))
      return true;
    llvm::append_range(Pending, llvm::drop_begin(Next->Operands,
                                                 SkipsTests && Next->Op == TermNode::Kind::Select));
  }
  return false;
}

} // namespace

/// A term's bounds are signed, so those of an unsigned 64-bit value stop short.
Range Inputs::rangeOf(const TermNode &Leaf) {
  return {Leaf.Min, Leaf.Min >= 0 && Leaf.Max == INT64_MAX ? power2(64) - 1 : Int{Leaf.Max}};
}

unsigned Inputs::opacity(const Term &Of) const {
  const auto IsOpaque = [](const TermNode &Part) { return Part.Op == TermNode::Kind::Opaque; };
  // Whichever way a library's test goes, it picks a value that its kernel can take.
  return (anyPart(Of, IsOpaque, /*SkipsTests=*/Launch.TrustsLibrary) ? HostOpaque : 0U) |
         (Of->IsRound ? HostRound : 0U);
}

/// Whether the host neither computes a value nor checks it.
bool Inputs::isUntested(const TermNode &Value) const {
  return Value.Op != TermNode::Kind::Constant && Value.Operands.empty() && !Value.IsRound &&
         !anyPart(Launch.Facts, [&](const TermNode &Part) { return &Part == &Value; });
}

/// Whether a wrapper only passes on its caller's `dim3`, and so does not set the axis itself.
bool Inputs::isPassedOn(const LaunchSize &From, unsigned Axis) const {
  const auto IsFree = [](const Term &Each) {
    return Each->Op == TermNode::Kind::Free && Each->Min <= 1 && Each->Max > 1;
  };
  const auto IsIt = [&](const TermNode &Part) { return &Part == From.Axes[Axis].get(); };
  return From.Axes[Axis]->IsFirstReadAtLaunch && llvm::all_of(From.Axes, IsFree) &&
         llvm::count(From.Axes, From.Axes[Axis]) == 1 && !Terms.contains(From.Axes[Axis].get()) &&
         !anyPart(Launch.Facts, IsIt);
}

Expr Inputs::term(const Term &Of) {
  using Kind = TermNode::Kind;
  if (const Expr Known = Terms.lookup(Of.get()))
    return Known;
  llvm::SmallVector<Expr, 3> Parts;
  // A remainder that is only compared with zero needs no sign.
  if (Of->Op == Kind::Equal && Of->Operands[0]->Op == Kind::Rem && term(Of->Operands[1]).isConst(0))
    return toInteger(
        eq0(mod(term(Of->Operands[0]->Operands[0]), term(Of->Operands[0]->Operands[1]))));
  for (const Term &Operand : Of->Operands)
    Parts.push_back(term(Operand));
  Expr Value;
  if (Of->Op == Kind::Constant)
    Value = C.constant(Of->Value);
  else if (Parts.empty())
    Value = Host.variable("host " + std::to_string(reinterpret_cast<uintptr_t>(Of.get())),
                          {Of->Name, rangeOf(*Of), GrowsWithSize | opacity(Of)});
  else if (Of->Op == Kind::Not)
    Value = toInteger(eq0(Parts[0]));
  else if (Of->Op == Kind::Select)
    Value = ite(isSet(Parts[0]), Parts[1], Parts[2]);
  else
    Value = combine(Of->Op, Parts[0], Parts[1]);
  return Terms[Of.get()] = Value;
}

Expr Inputs::size(const LaunchSize &From, unsigned Axis, bool Read, Symbol Open) {
  const Term &Given = From.Axes[Axis];
  if (!Read && (!Given || isPassedOn(From, Axis))) {
    Out.Assumed.insert(Assumption::UnreadAxes);
    return C.constant(1);
  }
  Open.Name += termsOf(Out.Shape.Machine.Speaks).Axes[Axis];
  const std::string Key = Open.Name;
  if (!Given)
    return Host.variable(Key, std::move(Open));
  const Expr Value = term(Given);
  if (Value.isConst() && Value.value() > 0)
    return Value;
  if (const Range Both = Open.Bounds.meet(Value.range()); !Both.empty())
    Open.Bounds = Both;
  Open.Traits |= opacity(Given);
  Open.SingleBit = isSingleBit(Value);
  const Expr Size = Host.variable(Key, std::move(Open));
  Out.LaunchFacts.push_back(eq(Size, Value));
  Out.Definitions.push_back({Size, Value});
  return Size;
}

void Inputs::makeGeometry() {
  Geometry &Shape = Out.Shape;
  const unsigned MostThreads = Launch.MaxThreads.value_or(Shape.Machine.Limits.BlockThreads);
  Shape.Cluster = Launch.Cluster.value_or(Shape.Cluster);
  Shape.Legal = C.truth(true);
  const auto Index = [&](const std::string &Name, Expr Size, unsigned Traits) {
    const Expr Value = C.variable({Name, {0, Size.range().Hi - 1}, Traits});
    Shape.Legal &= lt(Value, Size);
    return Value;
  };
  const ir::Terms &Words = termsOf(Shape.Machine.Speaks);
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    const unsigned Total = Launch.GlobalSize ? (*Launch.GlobalSize)[Axis] : 0;
    const Expr Threads = size(
        Launch.Block, Axis, Axis == 0 || Total > 1 || Roles.readsBlockAxis(Axis),
        {Words.BlockDim,
         {1, std::min({Shape.Machine.Limits.BlockDim[Axis], MostThreads, Total ? Total : ~0U})}});
    const Expr Blocks =
        Total && Threads.isConst()
            ? C.constant(std::max<Int>(Total / Threads.value(), 1))
            : size(Launch.Grid, Axis, Total || Roles.readsGridAxis(Axis) || Shape.Cluster[Axis] > 1,
                   {Words.GridDim,
                    {1, Total ? Total : Shape.Machine.Limits.GridDim[Axis]},
                    GrowsWithGridOrLoop});
    if (Total)
      Out.LaunchFacts.push_back(eq(Blocks * Threads, Total));
    Shape.BlockDim[Axis] = Threads;
    Shape.GridDim[Axis] = Blocks;
    Shape.ThreadIdx[Axis] = Index(Words.along(Words.ThreadIdx, Axis), Threads, VariesByThread);
    Shape.BlockIdx[Axis] = Index(Words.along(Words.BlockIdx, Axis), Blocks,
                                 VariesByBlock | (Blocks.isConst() ? 0U : GrowsWithGridOrLoop));
    if (!Blocks.isConst())
      Shape.Legal &= eq0(mod(Blocks, Shape.Cluster[Axis]));
  }
  if (!Shape.blockSize().isConst())
    Shape.Legal &= le(Shape.blockSize(), MostThreads);
  Shape.Rank = Shape.ThreadIdx[0] +
               Shape.BlockDim[0] * (Shape.ThreadIdx[1] + Shape.BlockDim[1] * Shape.ThreadIdx[2]);
  for (const Term &Holds : Launch.Facts)
    Out.LaunchFacts.push_back(isSet(term(Holds)));
}

} // namespace gpurace::frontend
