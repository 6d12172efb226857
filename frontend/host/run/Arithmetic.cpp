#include "frontend/host/run/Arithmetic.h"

#include "llvm/IR/Instructions.h"
#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {
using llvm::CmpInst;
using llvm::Instruction;

namespace {

constexpr std::pair<unsigned, Op> Operations[] = {
    {Instruction::Add, Op::Add},    {Instruction::Sub, Op::Sub},    {Instruction::Mul, Op::Mul},
    {Instruction::SDiv, Op::Div},   {Instruction::UDiv, Op::Div},   {Instruction::SRem, Op::Rem},
    {Instruction::URem, Op::Rem},   {Instruction::Shl, Op::Shl},    {Instruction::AShr, Op::Shr},
    {Instruction::LShr, Op::Shr},   {Instruction::And, Op::BitAnd}, {Instruction::Or, Op::BitOr},
    {Instruction::Xor, Op::BitXor},
};

Bounds signedRange(unsigned Bits) {
  return Shape{Shape::Kind::Integer, (Bits + 7) / 8, Bits == 1}.range();
}

/// Whether a term is negative only when some size in it is.
bool grows(Terms &Pool, Term T, Term Positive = nullptr) {
  TermSet Parts;
  collectParts(T, Parts);
  Replacements Least;
  for (const Term Part : Parts)
    if (Part->isSymbol() || Part == Positive)
      Least[Part] = Pool.constant(std::max<int64_t>(Part->Min, Part == Positive));
  // A narrow value is no size.
  if (Pool.substitute(T, Least)->Min < 0 || (T->Min < 0 && T->Min > INT32_MIN / 2))
    return false;
  return T->Table.empty() && llvm::none_of(Parts, [](Term Part) {
           // Nor is one that has wrapped.
           if (Part->Kind == Op::BitAnd && Part->Operands[1]->is(UINT32_MAX))
             return true;
           return Part->Min < 0 &&
                  (Part->Kind == Op::Sub || Part->Kind == Op::BitXor || Part->Kind == Op::BitOr ||
                   (Part->Kind == Op::Select &&
                    (Part->Operands[1]->Max < 0 || Part->Operands[2]->Max < 0)) ||
                   (Part->Kind == Op::Mul && Part->Operands[1]->Max < 0));
         });
}

/// Whether even a small input takes the term past 32 bits.
bool isScaledFar(Term T) {
  TermSet Parts;
  collectParts(T, Parts);
  return !T->within({INT32_MIN, INT32_MAX}) && llvm::any_of(Parts, [](Term Part) {
    return Part->isConstant() && !Part->within({-(1 << 24), 1 << 24}) && !Part->is(INT32_MAX);
  });
}

bool isPowerOfTwo(Term T) { return T->isConstant() && T->Min > 0 && llvm::isPowerOf2_64(T->Min); }

bool isHashFactor(Term T) {
  return T->isConstant() && T->Min % 2 != 0 && !T->within({-65535, 65535});
}

/// Whether a widened number only serves as a subscript, or as a count that is scaled or divided.
bool onlyScales(const Instruction &Widened) {
  return llvm::all_of(Widened.users(), [](const llvm::User *Each) {
    return llvm::is_contained<unsigned>(
        {Instruction::Mul, Instruction::GetElementPtr, Instruction::UDiv},
        llvm::cast<Instruction>(Each)->getOpcode());
  });
}

} // namespace

std::optional<Shape> shapeOf(const llvm::Type *Type) {
  if (Type->isPointerTy())
    return PointerShape;
  const auto Bytes = [&] { return static_cast<int64_t>(Type->getPrimitiveSizeInBits() + 7) / 8; };
  if (Type->isFloatingPointTy())
    return Shape{Shape::Kind::Real, Bytes()};
  if (Type->isIntegerTy())
    return Shape{Shape::Kind::Integer, Bytes(), Type->isIntegerTy(1)};
  return std::nullopt;
}

Term Arithmetic::number(Value Integer, unsigned Bits) {
  const Shape Form{Shape::Kind::Integer, (Bits + 7) / 8, Bits == 1};
  Integer = Host.as(Integer, Form);
  return Integer.Base ? Host.disguise(Integer, Form) : Integer.Number;
}

Term Arithmetic::wrap(Term Number, unsigned Bits) {
  const Bounds Range = signedRange(Bits);
  const Term FromZero = Pool.make(Op::Sub, Number, Range.Min);
  return Pool.make(Op::Add, Pool.make(Op::BitAnd, FromZero, Range.Max - Range.Min), Range.Min);
}

/// Exact for tables and for narrow types.
Term Arithmetic::fit(Term Number, unsigned Bits) {
  const Bounds Range = signedRange(Bits);
  const bool MayFit = Number->Min <= Range.Max && Number->Max >= Range.Min;
  return Bits >= 64 || Number->within(Range) || (Bits == 32 && Number->Table.empty() && MayFit)
             ? Number
             : wrap(Number, Bits);
}

Term Arithmetic::asUnsigned(Term Number, unsigned Bits, bool IsSize) {
  if (Number->Min >= 0 || (IsSize && Bits >= 32 && grows(Pool, Number) &&
                           !Host.decide(Pool.make(Op::Less, Number, int64_t{0}))->is(1)))
    return Number;
  // Undoes the wrap of a narrow value that has only been stored in between.
  const int64_t Half = int64_t{1} << (std::min(Bits, 32U) - 1);
  if (Bits < 32 && Number->Kind == Op::Add && Number->Operands[1]->is(-Half) &&
      Number->Operands[0]->Kind == Op::BitAnd && Number->Operands[0]->Operands[1]->is(2 * Half - 1))
    Number = Pool.make(Op::Sub, Number->Operands[0]->Operands[0], Half);
  if (Bits < 32)
    return Number->within({0, 2 * Half - 1}) ? Number : Pool.make(Op::BitAnd, Number, 2 * Half - 1);
  const Term IsNegative = Host.decide(Pool.make(Op::Less, Number, int64_t{0}));
  return Pool.select(IsNegative,
                     Bits == 32 ? Pool.make(Op::Add, Number, 2 * Half)
                                : Pool.symbol(Op::Opaque, {0, INT64_MAX}, Host.Here),
                     Number);
}

Term Arithmetic::less(Term A, Term B, bool IsUnsigned) {
  const Term Signed = Pool.make(Op::Less, A, B);
  if (!IsUnsigned)
    return Signed;
  auto IsBig = [&](Term Side) { return Host.decide(Pool.make(Op::Less, Side, int64_t{0})); };
  const Term BigB = IsBig(B);
  return Pool.select(IsBig(A), Pool.make(Op::And, BigB, Signed), Pool.make(Op::Or, BigB, Signed));
}

Term Arithmetic::integer(const Instruction &Step, Term A, Term B) {
  const unsigned Opcode = Step.getOpcode(), Bits = Step.getType()->getIntegerBitWidth();
  const Bounds Range = signedRange(Bits);
  if (Bits == 1 && Step.isBitwiseLogicOp())
    return Opcode == Instruction::Xor
               ? Pool.select(B, Pool.negate(A), A)
               : Pool.make(Opcode == Instruction::And ? Op::And : Op::Or, A, B);
  if (Bits > 64 || Bits == 1)
    return Pool.symbol(Op::Opaque, Range, Host.Here, {A, B});
  if (Opcode == Instruction::UDiv || Opcode == Instruction::URem || Opcode == Instruction::LShr) {
    if (Bits == 64 && A->isConstant() && B->isConstant() && B->Min != 0) {
      const uint64_t X = A->Min, Y = B->Min;
      return Pool.constant(Opcode == Instruction::UDiv   ? X / Y
                           : Opcode == Instruction::URem ? X % Y
                                                         : X >> (Y % 64));
    }
    // A remainder shows the wrap, however large the value is taken to be.
    if (Opcode == Instruction::URem && A->Min < 0 && isPowerOfTwo(B))
      return Pool.make(Op::BitAnd, A, B->Min - 1);
    if (Opcode == Instruction::URem && Bits == 32 && A->Min < 0)
      A = Pool.select(Host.decide(Pool.make(Op::Less, A, int64_t{0})),
                      Pool.make(Op::Add, A, int64_t{1} << 32), A);
    if (Opcode == Instruction::URem && Bits == 64 && A->Min < 0 && B->isConstant() &&
        B->within({1, INT32_MAX})) {
      const auto Carry = static_cast<int64_t>(UINT64_MAX % static_cast<uint64_t>(B->Min)) + 1;
      A = Pool.select(Host.decide(Pool.make(Op::Less, A, int64_t{0})),
                      Pool.make(Op::Add, Pool.make(Op::Rem, A, B), B->Min + Carry), A);
      return Pool.make(Op::Rem, A, B);
    }
    // As in `(n + b - 1) / b`.
    if (Opcode != Instruction::UDiv || Bits < 32 || B->isConstant() || !grows(Pool, A, B))
      A = asUnsigned(A, Bits, /*IsSize=*/Bits == 64 || Opcode != Instruction::URem);
    B = Opcode == Instruction::LShr ? B : asUnsigned(B, Bits);
  }
  if (Opcode == Instruction::SRem && Bits == 32 && !isPowerOfTwo(B) &&
      llvm::any_of(symbolsOf(A), [&](Term Input) { return !Input->within(Range); }))
    A = A->within(Range) ? A : wrap(A, Bits);
  const auto *Row = llvm::find_if(Operations, [&](const auto &R) { return R.first == Opcode; });
  const Term Result = Pool.make(Row->second, A, B);
  if (Opcode == Instruction::Mul && Result->Table.empty() && (isHashFactor(A) || isHashFactor(B)) &&
      !Result->within({Range.Min + 1, Range.Max - 1}))
    return Pool.make(
        Op::Add,
        Pool.symbol(Op::Opaque, {0, Bits < 64 ? Range.Max - Range.Min : INT64_MAX}, Host.Here),
        Bits < 64 ? Pool.constant(Range.Min)
                  : Pool.select(Host.choice(), Pool.constant(0), Pool.constant(Range.Min)));
  // Such a shift packs bits, and scales no size.
  constexpr int64_t TopByte = 24;
  if (Opcode == Instruction::Shl && Bits == 32 && B->Min >= TopByte && !Result->within(Range))
    return wrap(Result, Bits);
  return fit(Result, Bits);
}

/// A real is followed only while it is an integer that its type holds exactly, or the quotient of
/// two. Rounding such a quotient gives what rounding the exact one would.
Value Arithmetic::toReal(Term Number, Term Divisor, const llvm::Type *Type) {
  // As with sums, a size is taken to fit: here, the 53 bits of a `double`.
  constexpr int64_t Exact = int64_t{1} << 24;
  const bool IsExact =
      Number->isConstant() &&
      static_cast<double>(static_cast<float>(Number->Min)) == static_cast<double>(Number->Min);
  if (Type->getScalarSizeInBits() < 32)
    return {.Divisor = Pool.constant(1)};
  if (Type->isFloatTy() && !Number->within({-Exact, Exact}) && !IsExact)
    Number = Pool.select(Pool.make(Op::LessEqual, Number, Exact), Number,
                         Pool.symbol(Op::Opaque, {Exact, INT64_MAX / 4}, Host.Here));
  return {Number, nullptr, Divisor};
}

Value Arithmetic::real(unsigned Opcode, Value A, Value B, const llvm::Type *Type) {
  const Term One = Pool.constant(1);
  if (!A.Number || !B.Number || A.Divisor != One || B.Divisor != One || Opcode == Instruction::FRem)
    return {.Divisor = One};
  if (Opcode == Instruction::FDiv)
    return {A.Number, nullptr, B.Number};
  const Op Kind = Opcode == Instruction::FAdd   ? Op::Add
                  : Opcode == Instruction::FSub ? Op::Sub
                                                : Op::Mul;
  return toReal(Pool.make(Kind, A.Number, B.Number), One, Type);
}

Value Arithmetic::round(Value Real, bool Up) {
  if (!Real.Number || Real.Divisor->is(1))
    return Real;
  // Division truncates, which already rounds a negative quotient up and a positive one down.
  const Term Step = Pool.make(Op::Sub, Real.Divisor, 1), Zero = Pool.constant(0);
  const Term Away =
      Pool.make(Op::Div, Pool.make(Up ? Op::Add : Op::Sub, Real.Number, Step), Real.Divisor);
  const Term Rounded = Pool.select(Up ? Pool.make(Op::Less, Real.Number, Zero)
                                      : Pool.make(Op::Less, Zero, Real.Number),
                                   Pool.make(Op::Div, Real.Number, Real.Divisor), Away);
  return {Pool.select(Pool.make(Op::Less, Zero, Real.Divisor), Rounded,
                      Pool.symbol(Op::Opaque, {}, Host.Here)),
          nullptr, Pool.constant(1)};
}

/// `A - B`. The two ends of a vector that came from outside are two objects, at a distance of their
/// own.
Term Arithmetic::distance(Value A, Value B) {
  const Term Offsets = Pool.make(Op::Sub, A.Number, B.Number);
  if (A.Base == B.Base)
    return Offsets;
  if (const Term Same = Pool.make(Op::Equal, A.Base, B.Base); !Same->is(0))
    return Pool.select(Same, Offsets, Pool.symbol(Op::Opaque, {}, Host.Here));
  if (const Term Back = Distances.lookup({B.Base, A.Base}))
    return Pool.make(Op::Sub, Offsets, Back);
  Term &Known = Distances[{A.Base, B.Base}];
  if (!Known) {
    unsigned Born = 1;
    bool IsFree = true;
    for (const Value Side : {A, B})
      for (const Object *Target : Host.All.targets(Side)) {
        Born = std::max(Born, Target->Born);
        IsFree &= Target->NonNull->Kind == Op::Free;
      }
    llvm::SaveAndRestore Backdated(Pool.Backdate, Born);
    Known = Pool.symbol(IsFree ? Op::Free : Op::Opaque, {}, {.Where = Host.Here.Where});
  }
  return Pool.make(Op::Add, Known, Offsets);
}

Term Arithmetic::samePointer(Value A, Value B) {
  if (A.Base != B.Base && (A.Base->is(0) || B.Base->is(0)) && (A.Base->is(0) ? A : B).Number->is(0))
    return Pool.negate(Host.isNonNull(A.Base->is(0) ? B : A));
  auto IsOwn = [&](Value Side) {
    return llvm::all_of(Host.All.targets(Side),
                        [](Object *T) { return T->Is == Object::Kind::Own; });
  };
  // What came from outside is none of the checked code's own objects, unless it is vague.
  auto IsApart = [&](Value Own, Value Other) {
    return IsOwn(Own) && Own.Base->Min != 0 && Host.All.overlap(Own, Other)->is(0) &&
           llvm::none_of(Host.All.targets(Own),
                         [](Object *T) { return T->Function || T->Variable; });
  };
  if (A.Base != B.Base && !(IsOwn(A) && IsOwn(B)) && !IsApart(A, B) && !IsApart(B, A))
    return Pool.make(Op::Equal, distance(A, B), int64_t{0});
  // Each unit has its own copy of an inline function.
  if (A.Base->isConstant() && B.Base->isConstant() && A.Base->Min > 0 && B.Base->Min > 0)
    if (const auto *First = Host.All[A.Base->Min].Function,
        *Second = Host.All[B.Base->Min].Function;
        First && Second && !First->hasLocalLinkage())
      return Pool.constant(First->getName() == Second->getName());
  return Pool.make(Op::And, Pool.make(Op::Equal, A.Base, B.Base),
                   Pool.make(Op::Equal, A.Number, B.Number));
}

/// An operand of a comparison. A size is not taken to fit in the test of whether it
/// does, as in `(int)n == n`.
Value Arithmetic::widened(const Instruction &Step, unsigned Side, Value Own, Value Other) {
  const auto *Wider = llvm::dyn_cast<llvm::CastInst>(Step.getOperand(Side));
  const auto *Beside = llvm::dyn_cast<Instruction>(Step.getOperand(1 - Side));
  if (!llvm::isa_and_present<llvm::SExtInst, llvm::ZExtInst>(Wider) || Own.Base ||
      !Wider->getSrcTy()->isIntegerTy(32) || Own.Number != Other.Number ||
      (Beside && Beside->getOpcode() == Wider->getOpcode()))
    return Own;
  const Bounds Range = llvm::isa<llvm::SExtInst>(Wider) ? signedRange(32) : Bounds{0, UINT32_MAX};
  const Term Fits =
      Pool.make(Op::And, Pool.make(Op::LessEqual, Pool.constant(Range.Min), Own.Number),
                Pool.make(Op::LessEqual, Own.Number, Range.Max));
  return {Pool.select(Fits, Own.Number, Pool.symbol(Op::Opaque, Range, Host.Here))};
}

Term Arithmetic::compare(const CmpInst &Step, Value A, Value B) {
  return compare(Step.getPredicate(), widened(Step, 0, A, B), widened(Step, 1, B, A));
}

Term Arithmetic::compare(CmpInst::Predicate Test, Value A, Value B) {
  if (CmpInst::isFPPredicate(Test)) {
    const Term One = Pool.constant(1);
    if (!A.Number || !B.Number || A.Divisor != One || B.Divisor != One || (Test & 7) == 0 ||
        (Test & 7) == 7)
      return Host.choice();
    constexpr CmpInst::Predicate OnIntegers[] = {CmpInst::ICMP_EQ,  CmpInst::ICMP_SGT,
                                                 CmpInst::ICMP_SGE, CmpInst::ICMP_SLT,
                                                 CmpInst::ICMP_SLE, CmpInst::ICMP_NE};
    return compare(OnIntegers[(Test & 7) - 1], {A.Number}, {B.Number});
  }
  bool IsUnsigned = CmpInst::isUnsigned(Test);
  if (A.Base || B.Base) {
    A = Host.as(A, PointerShape);
    B = Host.as(B, PointerShape);
    if (const Term Apart = Pool.make(Op::Sub, A.Number, B.Number);
        Apart->isConstant() && A.Base->isConstant() && B.Base->isConstant())
      Gap = A.Base == B.Base ? Apart->Min : (A.Base->Min ^ B.Base->Min) * (A.Base->Min % 61 + 1);
    if (CmpInst::isEquality(Test))
      return Test == CmpInst::ICMP_EQ ? samePointer(A, B) : Pool.negate(samePointer(A, B));
    const bool IsOneObject = A.Base == B.Base;
    A = {IsOneObject ? A.Number : distance(A, B)};
    B = {IsOneObject ? B.Number : Pool.constant(0)};
    IsUnsigned = false;
  } else if (const Term Apart = A.Number->isConstant() && B.Number->isConstant()
                                    ? Pool.make(Op::Sub, A.Number, B.Number)
                                    : nullptr) {
    Gap = Apart->Min;
  }
  if (CmpInst::isEquality(Test)) {
    const Term Same = Pool.make(Op::Equal, A.Number, B.Number);
    return Test == CmpInst::ICMP_EQ ? Same : Pool.negate(Same);
  }
  const bool Swaps = llvm::ICmpInst::isGT(Test) || llvm::ICmpInst::isLE(Test);
  const Term Strict =
      Swaps ? less(B.Number, A.Number, IsUnsigned) : less(A.Number, B.Number, IsUnsigned);
  return CmpInst::isStrictPredicate(Test) ? Strict : Pool.negate(Strict);
}

Value Arithmetic::binary(const Instruction &Step, Value A, Value B) {
  const unsigned Opcode = Step.getOpcode();
  if (Step.getType()->isFloatingPointTy())
    return real(Opcode, A, B, Step.getType());
  if (!A.Base && !B.Base)
    return {integer(Step, A.Number, B.Number)};
  if (Opcode == Instruction::Sub && A.Base && B.Base)
    return {distance(A, B)};
  if (!A.Base && Step.isCommutative())
    std::swap(A, B);
  if (A.Base && !B.Base) {
    if (Opcode == Instruction::Add || Opcode == Instruction::Sub)
      return Host.offset(A, Opcode == Instruction::Add
                                ? B.Number
                                : Pool.make(Op::Sub, Pool.constant(0), B.Number));
    // The low bits of an address lead to no object, and without them it stays in its own.
    constexpr int64_t Page = 4096;
    const bool KeepsLowBits =
        (Opcode == Instruction::And || Opcode == Instruction::URem) && B.Number->within({0, Page});
    if (KeepsLowBits)
      return {Pool.symbol(Op::Opaque, {0, B.Number->Max}, Host.Here)};
    if (Opcode == Instruction::And && B.Number->within({-Page, -1}))
      return Host.offset(A, Pool.symbol(Op::Opaque, {B.Number->Min + 1, 0}, Host.Here));
  }
  Host.leak(B);
  return {Host.disguise(A, *shapeOf(Step.getType()))};
}

Value Arithmetic::cast(const llvm::CastInst &Step, Value From) {
  const Shape To = *shapeOf(Step.getDestTy());
  const unsigned Before = Step.getSrcTy()->getScalarSizeInBits(),
                 Bits = Step.getDestTy()->getScalarSizeInBits();
  switch (Step.getOpcode()) {
  case Instruction::Trunc:
    // That is how Clang loads a `bool`.
    if (Bits == 1 && Before == 8)
      return {Pool.nonZero(number(From, Before))};
    // A value that is only compared is no size.
    if (const Term Wide = number(From, Before);
        Bits == 32 && (isScaledFar(Wide) || (!Wide->within(signedRange(Bits)) && Wide->isSymbol() &&
                                             llvm::all_of(Step.users(), llvm::IsaPred<CmpInst>))))
      return {wrap(Wide, Bits)};
    return {Bits == 1 ? Pool.make(Op::BitAnd, number(From, Before), 1)
                      : fit(number(From, Before), Bits)};
  case Instruction::SExt:
    return {Before == 1 ? Pool.make(Op::Sub, Pool.constant(0), From.Number) : number(From, Before)};
  case Instruction::ZExt:
    return {Bits > 64 ? Host.unknown(To).Number
                      : asUnsigned(number(From, Before), Before, onlyScales(Step))};
  case Instruction::SIToFP:
    return toReal(number(From, Before), Pool.constant(1), Step.getDestTy());
  case Instruction::UIToFP:
    return toReal(asUnsigned(number(From, Before), Before), Pool.constant(1), Step.getDestTy());
  case Instruction::FPExt:
    return From;
  case Instruction::FPTrunc:
    return From.Number ? toReal(From.Number, From.Divisor, Step.getDestTy()) : From;
  case Instruction::FPToSI:
  case Instruction::FPToUI:
    return From.Number ? Value{fit(Pool.make(Op::Div, From.Number, From.Divisor), Bits)}
                       : Host.unknown(To);
  case Instruction::PtrToInt:
    return Bits == 64 ? Host.as(From, To) : Value{number(From, Bits)};
  case Instruction::IntToPtr:
  case Instruction::AddrSpaceCast:
    return Host.as(From, To);
  default:
    Host.leak(From);
    return Host.unknown(To);
  }
}

} // namespace gpurace::frontend::host
