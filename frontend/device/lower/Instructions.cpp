#include "frontend/device/lower/Instructions.h"
#include "frontend/device/vocabulary/ChildGrids.h"
#include "support/Budgets.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::cast;
using llvm::dyn_cast;
using llvm::Instruction;
using llvm::isa;
using vocabulary::Op;

namespace {

Number pointer(Expr Address) { return {Address, 64, true, true}; }

bool masksOrCompares(const llvm::User *By) {
  const auto &I = cast<Instruction>(*By);
  const auto *Test = dyn_cast<llvm::ICmpInst>(&I);
  return I.isBitwiseLogicOp() || I.getOpcode() == Instruction::LShr ||
         I.getOpcode() == Instruction::AShr || (Test && Test->isEquality());
}

Expr readRegister(const Geometry &Shape, unsigned Selector) {
  const unsigned Axis = Selector % 3;
  switch (static_cast<vocabulary::Register>(Selector - Axis)) {
  case vocabulary::Register::ThreadIdx:
    return Shape.ThreadIdx[Axis];
  case vocabulary::Register::BlockDim:
    return Shape.BlockDim[Axis];
  case vocabulary::Register::BlockIdx:
    return Shape.BlockIdx[Axis];
  case vocabulary::Register::GridDim:
    return Shape.GridDim[Axis];
  case vocabulary::Register::ClusterDim:
    return Shape.Rank.context().constant(Shape.Cluster[Axis]);
  case vocabulary::Register::Lane:
    return Shape.lane();
  case vocabulary::Register::WarpSize:
    return Shape.Rank.context().constant(Shape.Machine.WarpSize);
  }
  llvm_unreachable("every register is listed");
}

/// Cooperative groups compute a tile's rank as `__popc(mask & lanemask_lt)`, which is `rank % 8`
/// for tiles of 8. Tabulates a value by thread, and gives the weighted sum of the rank's bits that
/// it equals, if there is one.
Expr byRankBits(const Geometry &Shape, Expr Value) {
  Context &C = Value.context();
  bool Tabulates = !Value.isConst() && Value.weight() <= budget::WalkedSize;
  walk({Value, Shape.Rank}, [&](Expr Part) {
    return Tabulates &= !Part.is(ExprKind::Apply) || llvm::is_contained(Shape.ThreadIdx, Part);
  });
  if (!Tabulates)
    return Value;
  llvm::SmallVector<Int, 0> Table;
  for (Int Rank = 0; Rank <= Shape.Rank.range().Hi; ++Rank) {
    Model Thread;
    for (const auto [Index, Own] : llvm::zip(Shape.ThreadIdx, Shape.threadOfRank(C.constant(Rank))))
      Thread[Index] = Own.value();
    Table.push_back(evaluate(Value, Thread));
    const Int Lowest = Rank & -Rank;
    if (Table[Rank] - Table[Rank - Lowest] != Table[Lowest] - Table[0])
      return Value;
  }
  const auto WeightOf = [&](size_t Bit) { return Table[Bit] - Table[0]; };
  Expr Sum = C.constant(Table[0]);
  for (size_t Bit = 1, Span = 2; Bit < Table.size(); Bit *= std::exchange(Span, 2)) {
    while (Bit * Span < Table.size() && WeightOf(Bit * Span) == WeightOf(Bit) * Span)
      Span *= 2;
    Sum = Sum + mod(div(Shape.Rank, Bit), Span) * WeightOf(Bit);
  }
  return Sum;
}

} // namespace

Number InstructionValues::evaluate(const llvm::Value &V, const Frame &F) {
  if (const auto *Fixed = dyn_cast<llvm::Constant>(&V))
    return constant(*Fixed, F);
  if (const auto *Parameter = dyn_cast<llvm::Argument>(&V))
    return Given.argument(*Parameter);
  const auto &I = cast<Instruction>(V);
  if (Info.Control.loopOf(I.getParent()) == F.Source)
    return instruction(I, F);
  // It is used after its loop.
  const Frame &Inner = Guards.loopHolding(I.getParent(), F);
  Number Result = Values.get(&V, Inner);
  Result.Value = Guards.atExit(Result.Value, Inner);
  return Result;
}

Number InstructionValues::constant(const llvm::Constant &Value, const Frame &F) {
  const unsigned Width = widthOf(&Value);
  if (const auto *Integer = dyn_cast<llvm::ConstantInt>(&Value); Integer && Width <= 64)
    return Width == 1 ? truthValue(C.truth(Integer->isOne()))
                      : signedNumber(C.constant(Integer->getSExtValue()), Width);
  if (const auto *Float = dyn_cast<llvm::ConstantFP>(&Value); Float && Width <= 64)
    return signedNumber(C.constant(Float->getValueAPF().bitcastToAPInt().getSExtValue()), Width);
  if (isa<llvm::ConstantPointerNull>(Value))
    return pointer(C.constant(0));
  if (const auto *Global = dyn_cast<llvm::GlobalVariable>(&Value))
    return pointer(Given.addressOf(*Global));
  if (const auto *Element = dyn_cast<llvm::GEPOperator>(&Value))
    return address(*Element, F);
  if (const auto *Cast = dyn_cast<llvm::ConstantExpr>(&Value); Cast && Cast->isCast())
    return {constant(*Cast->getOperand(0), F).Value, Width, Width == 64, Width == 64};
  Expr &Bits = OpaqueConstants[&Value];
  if (!Bits)
    Bits = C.variable({"constant", boundsOf(&Value), NotFollowed});
  return ofType(&Value, Bits);
}

Number InstructionValues::instruction(const Instruction &I, const Frame &F) {
  if (std::optional<Number> Sum = Summed.valueOf(I, F))
    return *Sum;
  if (const auto *Phi = dyn_cast<llvm::PHINode>(&I)) {
    if (!F.Source || F.Source->getHeader() != I.getParent())
      return Guards.merge(*Phi, F);
    const std::optional<Number> Cumulative = Resumed.valueOf(*Phi, F);
    return Cumulative ? *Cumulative : Carried.valueOf(*Phi, F);
  }
  if (const auto *Load = dyn_cast<llvm::LoadInst>(&I); Load && !Load->isAtomic())
    return Memory.load(*Load, F, I);
  if (const auto *Element = dyn_cast<llvm::ExtractElementInst>(&I))
    if (std::optional<Number> Loaded = loadedElement(*Element, F))
      return *Loaded;
  if (I.isAtomic()) {
    const Number Result = Unknowns.fresh(I, "the result of this atomic operation", F);
    if (Result.Value.is(ExprKind::Apply))
      Unknowns.entry(Result.Value).Is = Unknown::Role::AtomicResult;
    return Result;
  }
  if (std::optional<Number> Reduced = Collectives.butterfly(I, F))
    return *Reduced;
  if (const auto *Call = dyn_cast<llvm::CallInst>(&I))
    return call(*Call, F);
  if (const auto *Variable = dyn_cast<llvm::AllocaInst>(&I))
    return pointer(Given.addressOf(*Variable));
  if (isa<llvm::FreezeInst>(I))
    return isa<llvm::UndefValue>(I.getOperand(0)) ? Unknowns.fresh(I, "this undefined value", F)
                                                  : Values.get(I.getOperand(0), F);
  if (const auto *Part = dyn_cast<llvm::ExtractValueInst>(&I))
    if (const auto *Swap = dyn_cast<llvm::AtomicCmpXchgInst>(Part->getAggregateOperand())) {
      const Number Old = Values.get(Swap, F);
      if (Part->getIndices()[0] == 0)
        return Old;
      const Expr Matches = Read.equal(Old, Values.get(Swap->getCompareOperand(), F));
      return truthValue(Swap->isWeak() ? Matches & Unknowns.fresh(I, "a weak exchange", F).Value
                                       : Matches);
    }
  if (llvm::any_of(I.operands(), [&](const llvm::Use &U) { return widthOf(U) > 64; }) ||
      widthOf(&I) > 64)
    return Unknowns.pure(I, F);
  if (std::optional<Number> Quotient = Magic.valueOf(I, F))
    return *Quotient;
  if (const auto *Binary = dyn_cast<llvm::BinaryOperator>(&I))
    return arithmetic(*Binary, F);
  if (const auto *Comparison = dyn_cast<llvm::ICmpInst>(&I))
    return truthValue(compare(*Comparison, F));
  if (const auto *Cast = dyn_cast<llvm::CastInst>(&I))
    return convert(*Cast, F);
  if (const auto *Element = dyn_cast<llvm::GEPOperator>(&I))
    return address(*Element, F);
  if (!isa<llvm::SelectInst>(I))
    return Unknowns.pure(I, F);
  const Expr Condition = Values.get(I.getOperand(0), F).Value;
  if (Condition.isTrue() || Condition.isFalse())
    return Values.get(I.getOperand(Condition.isTrue() ? 1 : 2), F);
  return choose(Condition, Values.get(I.getOperand(1), F), Values.get(I.getOperand(2), F));
}

/// A copy of an `int2` or a `uint3` is one load of a vector, whose integers are cells like any
/// other.
std::optional<Number> InstructionValues::loadedElement(const llvm::ExtractElementInst &Element,
                                                       const Frame &F) {
  const auto *Load = dyn_cast<llvm::LoadInst>(Element.getVectorOperand());
  const auto *Index = dyn_cast<llvm::ConstantInt>(Element.getIndexOperand());
  if (!Load || !Index || Load->isAtomic() || !Element.getType()->isIntegerTy() ||
      !llvm::is_contained({8U, 16U, 32U, 64U}, widthOf(&Element)))
    return std::nullopt;
  const Frame &Then = F.around(Load->getParent());
  if (Info.Control.loopOf(Load->getParent()) != Then.Source ||
      Index->uge(Element.getVectorOperandType()->getElementCount().getKnownMinValue()))
    return std::nullopt;
  return Memory.load(*Load, Then, Element, Index->getZExtValue() * widthOf(&Element) / 8);
}

Number InstructionValues::convert(const llvm::CastInst &Cast, const Frame &F) {
  const unsigned Width = widthOf(&Cast);
  if (Cast.getSrcTy()->isFloatingPointTy() || Cast.getDestTy()->isFloatingPointTy())
    if (!isa<llvm::BitCastInst>(Cast))
      return Unknowns.pure(Cast, F);
  const Number From = Values.get(Cast.getOperand(0), F);
  if (Width == 1 && From.Width != 1)
    return truthValue(ge(mod(From.Value, 2), 1));
  if (Width < From.Width)
    return {truncated(From.Value, Width), Width, false, false, From.Scaled};
  // A product that is widened and then masked has wrapped like one that is masked at once.
  const Use How = llvm::any_of(Cast.users(), masksOrCompares) ? Use::Reduced : Use::Plain;
  if (isa<llvm::SExtInst>(Cast))
    return signedNumber(Read.asSigned(From, How), Width);
  if (isa<llvm::IntToPtrInst>(Cast))
    return pointer(Read.asUnsigned(From));
  return Width == From.Width ? From : Number{Read.asUnsigned(From, How), Width, true, true};
}

Number InstructionValues::address(const llvm::GEPOperator &Element, const Frame &F) {
  const llvm::DataLayout &Layout = Info.Source.getDataLayout();
  Expr Address = Values.get(Element.getPointerOperand(), F).Value;
  for (auto Step = llvm::gep_type_begin(Element); Step != llvm::gep_type_end(Element); ++Step) {
    if (llvm::StructType *Record = Step.getStructTypeOrNull()) {
      const unsigned Field = cast<llvm::ConstantInt>(Step.getOperand())->getZExtValue();
      Address = Address + Layout.getStructLayout(Record)->getElementOffset(Field).getFixedValue();
    } else {
      Address = Address + Values.asSigned(Step.getOperand(), F) *
                              Step.getSequentialElementStride(Layout).getFixedValue();
    }
  }
  return pointer(recombine(Address));
}

Number InstructionValues::call(const llvm::CallInst &Call, const Frame &F) {
  if (const std::optional<Op> Operation = vocabulary::opOf(Call))
    return operation(Call, *Operation, F);
  if (vocabulary::startsChild(Call))
    return Unknowns.fresh(Call, "the grid that is launched here, beyond what it may access", F);
  if (vocabulary::valueCallOf(Call) != vocabulary::ValueCall::Pure)
    return Unknowns.fresh(Call, "the result of this call", F);
  const unsigned Width = widthOf(&Call);
  if (Width == 1 || Width > 64)
    return Unknowns.pure(Call, F);
  const auto Signed = [&](unsigned I) { return Values.asSigned(Call.getArgOperand(I), F); };
  const auto Unsigned = [&](unsigned I) { return Values.asUnsigned(Call.getArgOperand(I), F); };
  switch (Call.getIntrinsicID()) {
  case llvm::Intrinsic::smin:
    return signedNumber(minOf(Signed(0), Signed(1)), Width);
  case llvm::Intrinsic::smax:
    return signedNumber(maxOf(Signed(0), Signed(1)), Width);
  case llvm::Intrinsic::umin:
    return unsignedNumber(minOf(Unsigned(0), Unsigned(1)), Width);
  case llvm::Intrinsic::umax:
    return unsignedNumber(maxOf(Unsigned(0), Unsigned(1)), Width);
  case llvm::Intrinsic::abs:
    return unsignedNumber(ite(ge0(Signed(0)), Signed(0), -Signed(0)), Width);
  case llvm::Intrinsic::bitreverse:
    // On data it is a hash, whose bits would not help.
    if (!Info.Roles.isOffset(&Call))
      return Unknowns.pure(Call, F);
    return unsignedNumber(bitReverse(Values.get(Call.getArgOperand(0), F).Value, Width), Width);
  case llvm::Intrinsic::ctpop:
    if (std::optional<Number> Prefix = Collectives.lanesBelow(Call, F))
      return *Prefix;
    return unsignedNumber(
        byRankBits(Shape,
                   popcount(Read.asUnsigned(Values.get(Call.getArgOperand(0), F), Use::Reduced))),
        Width);
  case llvm::Intrinsic::ctlz:
    if (const Expr Bits = Unsigned(0); Bits.isConst())
      return unsignedNumber(C.constant(Width - bitLength(Bits.value())), Width);
    return Unknowns.pure(Call, F, Range{0, Width});
  case llvm::Intrinsic::cttz:
    if (const llvm::CallInst *Lanes = Collectives.laneSet(Call.getArgOperand(0), F))
      return unsignedNumber(Collectives.firstLane(*Lanes, F), Width);
    if (const Expr Bits = Unsigned(0); Bits.isConst() && Bits.value() > 0)
      return unsignedNumber(C.constant(bitLength(Bits.value() & -Bits.value()) - 1), Width);
    return Unknowns.pure(Call, F, Range{0, Width});
  default:
    return Unknowns.pure(Call, F);
  }
}

Number InstructionValues::operation(const llvm::CallInst &Call, Op Operation, const Frame &F) {
  const auto Operand = [&](unsigned I) { return Values.asSigned(Call.getArgOperand(I), F); };
  switch (Operation) {
  case Op::ReadRegister:
    return signedNumber(readRegister(Shape, vocabulary::selector(Call, 0)), widthOf(&Call));
  case Op::BarrierCount:
    if (!syncsBlock(Call))
      break;
    return Collectives.countAtBarrier(Call, F);
  case Op::ActiveMask:
    return Collectives.activeMask(Call, F);
  case Op::Shuffle:
    return Collectives.shuffle(Call, F);
  case Op::Elect:
    return Collectives.elect(Call, F);
  case Op::Ballot:
  case Op::Match:
  case Op::WarpReduce:
    return Collectives.vote(Call, F);
  case Op::MapToBlock: {
    const Expr Address = Operand(0);
    const Place At = Given.placeOf(Address);
    return pointer(Address + Given.inBlock(Operand(1)) -
                   (At.Owner ? Given.inBlock(At.Owner) : C.constant(0)));
  }
  case Op::InSpace: {
    Expr Inside = C.truth(false);
    for (const auto &[When, At] : Given.targets(Operand(0))) {
      if (At.Owner)
        return Unknowns.fresh(Call, "this test of an address in the cluster", F);
      if (At.In->Untraced || At.In->Where == Space::Constant)
        return Unknowns.pure(Call, F);
      if (At.In->Where == static_cast<Space>(vocabulary::selector(Call, 1)))
        Inside |= When;
    }
    return truthValue(Inside);
  }
  case Op::SurfaceCell: {
    const Expr Base = Given.surface(Values.get(Call.getArgOperand(0), F).Value);
    if (!Base)
      break;
    return pointer(Base + Operand(1) + Operand(2) * vocabulary::SurfaceRow +
                   Operand(3) * vocabulary::SurfaceLayer);
  }
  case Op::SurfaceLast: {
    const Expr Handle = Values.get(Call.getArgOperand(0), F).Value;
    const Symbol *&Last = SurfaceEnds[vocabulary::selector(Call, 1)];
    if (!Last)
      Last = &Unknowns.create(Call, "the size of this surface", {0, boundsOf(&Call).Hi}, Handle)
                  .symbol();
    return signedNumber(C.apply(*Last, Handle), widthOf(&Call));
  }
  case Op::InOtherThread: {
    const Expr Marked = Unknowns.create(Call, "another thread", {}, Operand(0));
    Unknowns.entry(Marked).Is = Unknown::Role::InOther;
    return signedNumber(Marked, 64);
  }
  default:
    break;
  }
  return Unknowns.fresh(Call, "the result of this operation", F);
}

} // namespace gpurace::frontend
