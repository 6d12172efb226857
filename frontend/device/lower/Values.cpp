// The value of each kind of instruction.
#include "frontend/device/lower/Lowering.h"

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

bool reduces(const llvm::User *By) {
  const auto &I = cast<Instruction>(*By);
  const auto *Test = dyn_cast<llvm::ICmpInst>(&I);
  return I.isBitwiseLogicOp() || I.getOpcode() == Instruction::LShr ||
         I.getOpcode() == Instruction::AShr || (Test && Test->isEquality());
}

} // namespace

unsigned Lowering::widthOf(const llvm::Value *V) const {
  const llvm::Type *Type = V->getType();
  if (Type->isPointerTy())
    return 64;
  // An aggregate is an opaque whole, which only has to differ where its parts do.
  return Type->isIntegerTy() || Type->isFloatingPointTy() ? Type->getScalarSizeInBits() : 128;
}

Number Lowering::value(const llvm::Value *V, Frame &F) {
  if (const auto *Fixed = dyn_cast<llvm::Constant>(V))
    return constant(*Fixed);
  Number Result;
  if (const auto *Parameter = dyn_cast<llvm::Argument>(V)) {
    Result = Given.argument(*Parameter);
  } else {
    const auto &I = cast<Instruction>(*V);
    Frame &Home = frameOf(I.getParent(), F);
    if (const auto Found = Home.Values.find(V); Found != Home.Values.end())
      return Found->second;
    if (Control.loopOf(I.getParent()) == Home.Source) {
      Result = compute(I, Home);
      Needed.insert(&I);
    } else {
      Frame &Inner = childHolding(I.getParent(), Home);
      Result = value(V, Inner);
      Result.Value = atExit(Result.Value, Inner);
    }
    return Home.Values[V] = Shared->Roles.inRole(Result, V);
  }
  return Shared->Roles.inRole(Result, V);
}

Number Lowering::constant(const llvm::Constant &Value) {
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
    return address(*Element, Frames.front());
  if (const auto *Cast = dyn_cast<llvm::ConstantExpr>(&Value); Cast && Cast->isCast())
    return {constant(*Cast->getOperand(0)).Value, Width, Width == 64, Width == 64};
  const Symbol *&Name = Functions[{&Value, nullptr, nullptr, 0}];
  if (!Name)
    Name = &C.declare({"constant", boundsOf(&Value), NotFollowed});
  return ofType(&Value, C.apply(*Name));
}

Number Lowering::compute(const Instruction &I, Frame &F) {
  if (const auto *Phi = dyn_cast<llvm::PHINode>(&I))
    return F.Source && F.Source->getHeader() == I.getParent() ? carried(*Phi, F) : merge(*Phi, F);
  if (const auto *Load = dyn_cast<llvm::LoadInst>(&I); Load && !Load->isAtomic())
    return load(*Load, F);
  if (I.isAtomic()) {
    const Number Result = fresh(I, "the result of this atomic operation", F);
    if (Result.Value.is(ExprKind::Apply))
      Out.Unknowns[Result.Value.symbol().Id].Is = Unknown::Role::AtomicResult;
    return Result;
  }
  if (std::optional<Number> Reduced = butterfly(I, F))
    return *Reduced;
  if (const auto *Call = dyn_cast<llvm::CallInst>(&I))
    return call(*Call, F);
  if (isa<llvm::AllocaInst>(I))
    return pointer(Given.privateAddress() + Int{Shared->Ids.idOf(I)} * power2(24));
  if (isa<llvm::FreezeInst>(I))
    return isa<llvm::UndefValue>(I.getOperand(0)) ? fresh(I, "this undefined value", F)
                                                  : value(I.getOperand(0), F);
  if (const auto *Part = dyn_cast<llvm::ExtractValueInst>(&I))
    if (const auto *Swap = dyn_cast<llvm::AtomicCmpXchgInst>(Part->getAggregateOperand())) {
      const Number Old = value(Swap, F);
      if (Part->getIndices()[0] == 0)
        return Old;
      const Expr Matches = Read.equal(Old, value(Swap->getCompareOperand(), F));
      return truthValue(Swap->isWeak() ? Matches & fresh(I, "a weak exchange", F).Value : Matches);
    }
  if (llvm::any_of(I.operands(), [&](const llvm::Use &U) { return widthOf(U) > 64; }) ||
      widthOf(&I) > 64)
    return pure(I, F);
  if (const auto *Binary = dyn_cast<llvm::BinaryOperator>(&I))
    return arithmetic(*Binary, F);
  if (const auto *Comparison = dyn_cast<llvm::ICmpInst>(&I))
    return truthValue(compare(*Comparison, F));
  if (const auto *Cast = dyn_cast<llvm::CastInst>(&I))
    return convert(*Cast, F);
  if (const auto *Element = dyn_cast<llvm::GEPOperator>(&I))
    return address(*Element, F);
  if (!isa<llvm::SelectInst>(I))
    return pure(I, F);
  const Expr Condition = value(I.getOperand(0), F).Value;
  if (Condition.isTrue() || Condition.isFalse())
    return value(I.getOperand(Condition.isTrue() ? 1 : 2), F);
  return choose(Condition, value(I.getOperand(1), F), value(I.getOperand(2), F));
}

Number Lowering::convert(const llvm::CastInst &Cast, Frame &F) {
  const unsigned Width = widthOf(&Cast);
  if (Cast.getSrcTy()->isFloatingPointTy() || Cast.getDestTy()->isFloatingPointTy())
    if (!isa<llvm::BitCastInst>(Cast))
      return pure(Cast, F);
  const Number From = value(Cast.getOperand(0), F);
  if (Width == 1 && From.Width != 1)
    return truthValue(ge(mod(From.Value, 2), 1));
  if (Width < From.Width)
    return {truncated(From.Value, Width), Width, false, false, From.Scaled};
  // A product that is widened and then masked has wrapped like one that is masked at once.
  const Use How = llvm::any_of(Cast.users(), reduces) ? Use::Reduced : Use::Plain;
  if (isa<llvm::SExtInst>(Cast))
    return signedNumber(Read.asSigned(From, How), Width);
  if (isa<llvm::IntToPtrInst>(Cast))
    return pointer(Read.asUnsigned(From));
  return Width == From.Width ? From : Number{Read.asUnsigned(From, How), Width, true, true};
}

Number Lowering::address(const llvm::GEPOperator &Element, Frame &F) {
  const llvm::DataLayout &Layout = Shared->Source.getDataLayout();
  Expr Address = value(Element.getPointerOperand(), F).Value;
  for (auto Step = llvm::gep_type_begin(Element); Step != llvm::gep_type_end(Element); ++Step) {
    if (llvm::StructType *Record = Step.getStructTypeOrNull()) {
      const unsigned Field = cast<llvm::ConstantInt>(Step.getOperand())->getZExtValue();
      Address = Address + Layout.getStructLayout(Record)->getElementOffset(Field).getFixedValue();
    } else {
      Address = Address + signedValue(Step.getOperand(), F) *
                              Step.getSequentialElementStride(Layout).getFixedValue();
    }
  }
  return pointer(recombine(Address));
}

Number Lowering::call(const llvm::CallInst &Call, Frame &F) {
  if (const std::optional<Op> Operation = vocabulary::opOf(Call))
    return operation(Call, *Operation, F);
  if (vocabulary::valueCallOf(Call) != vocabulary::ValueCall::Pure)
    return fresh(Call, "the result of this call", F);
  const unsigned Width = widthOf(&Call);
  if (Width == 1 || Width > 64)
    return pure(Call, F);
  const auto Signed = [&](unsigned I) { return signedValue(Call.getArgOperand(I), F); };
  const auto Unsigned = [&](unsigned I) { return unsignedValue(Call.getArgOperand(I), F); };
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
  case llvm::Intrinsic::ctpop:
    if (std::optional<Number> Prefix = ballotPrefix(Call, F))
      return *Prefix;
    return unsignedNumber(
        byRankBits(popcount(Read.asUnsigned(value(Call.getArgOperand(0), F), Use::Reduced))),
        Width);
  case llvm::Intrinsic::ctlz:
    if (const Expr Bits = Unsigned(0); Bits.isConst())
      return unsignedNumber(C.constant(Width - bitLength(Bits.value())), Width);
    return pure(Call, F, Range{0, Width});
  case llvm::Intrinsic::cttz:
    if (const llvm::CallInst *Lanes = laneSet(Call.getArgOperand(0), F))
      return unsignedNumber(firstLane(*Lanes, F), Width);
    if (const Expr Bits = Unsigned(0); Bits.isConst() && Bits.value() > 0)
      return unsignedNumber(C.constant(bitLength(Bits.value() & -Bits.value()) - 1), Width);
    return pure(Call, F, Range{0, Width});
  default:
    return pure(Call, F);
  }
}

Number Lowering::readRegister(const llvm::CallInst &Call) {
  const Geometry &Shape = Out.Shape;
  const unsigned Register = vocabulary::selector(Call, 0), Axis = Register % 3;
  switch (static_cast<vocabulary::Register>(Register - Axis)) {
  case vocabulary::Register::ThreadIdx:
    return signedNumber(Shape.ThreadIdx[Axis], 32);
  case vocabulary::Register::BlockDim:
    return signedNumber(Shape.BlockDim[Axis], 32);
  case vocabulary::Register::BlockIdx:
    return signedNumber(Shape.BlockIdx[Axis], 32);
  case vocabulary::Register::GridDim:
    return signedNumber(Shape.GridDim[Axis], 32);
  case vocabulary::Register::ClusterDim:
    return signedNumber(C.constant(Shape.Cluster[Axis]), 32);
  case vocabulary::Register::Lane:
    return signedNumber(Shape.lane(), 32);
  }
  llvm_unreachable("every register is listed");
}

Number Lowering::surfaceLast(const llvm::CallInst &Call, Frame &F) {
  const Expr Handle = value(Call.getArgOperand(0), F).Value;
  const Symbol *&Last =
      Functions[{Call.getCalledOperand(), nullptr, nullptr, vocabulary::selector(Call, 1)}];
  if (!Last)
    Last = &unknown(Call, "the size of this surface", {0, Range::ofSigned(32).Hi}, Handle).symbol();
  return signedNumber(C.apply(*Last, Handle), 32);
}

Number Lowering::operation(const llvm::CallInst &Call, Op Operation, Frame &F) {
  const auto Operand = [&](unsigned I) { return signedValue(Call.getArgOperand(I), F); };
  switch (Operation) {
  case Op::ReadRegister:
    return readRegister(Call);
  case Op::BarrierCount:
    if (!syncsBlock(Call))
      break;
    return countAtBarrier(Call, F);
  case Op::ActiveMask:
    return activeLanes(Call, F);
  case Op::Shuffle:
    return shuffle(Call, F);
  case Op::Ballot:
  case Op::Match:
  case Op::WarpReduce:
    return vote(Call, F);
  case Op::MapToBlock: {
    const Expr Address = Operand(0);
    const Place At = placeOf(Address);
    return pointer(Address + Given.inBlock(Operand(1)) -
                   (At.Owner ? Given.inBlock(At.Owner) : C.constant(0)));
  }
  case Op::InSpace: {
    Expr Inside = C.truth(false);
    for (const auto &[When, At] : targets(Operand(0))) {
      if (At.Owner)
        return fresh(Call, "this test of an address in the cluster", F);
      if (At.In->Untraced || At.In->Where == Space::Constant)
        return pure(Call, F);
      if (At.In->Where == static_cast<Space>(vocabulary::selector(Call, 1)))
        Inside |= When;
    }
    return truthValue(Inside);
  }
  case Op::SurfaceCell: {
    const Expr Base = Given.surface(value(Call.getArgOperand(0), F).Value);
    if (!Base)
      break;
    return pointer(Base + Operand(1) + Operand(2) * vocabulary::SurfaceRow +
                   Operand(3) * vocabulary::SurfaceLayer);
  }
  case Op::SurfaceLast:
    return surfaceLast(Call, F);
  case Op::InOtherThread: {
    const Expr Marked = unknown(Call, "another thread", {}, Operand(0));
    Out.Unknowns[Marked.symbol().Id].Is = Unknown::Role::InOther;
    return signedNumber(Marked, 64);
  }
  default:
    break;
  }
  return fresh(Call, "the result of this operation", F);
}

} // namespace gpurace::frontend
