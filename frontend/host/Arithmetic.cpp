// C's arithmetic on unbounded terms. A term is congruent to the value that it stands for, so sums
// and products need no wrapping; comparisons, quotients and wider types do. A value of 32 or 64
// bits that grows with a size is taken to fit its type, as it is in a kernel.
#include "frontend/host/Interpreter.h"

#include "clang/AST/RecordLayout.h"

using namespace clang;

namespace gpurace::frontend::launch {
namespace {

constexpr std::pair<BinaryOperatorKind, Op> Operations[] = {
    {BO_Add, Op::Add},  {BO_Sub, Op::Sub},    {BO_Mul, Op::Mul}, {BO_Div, Op::Div},
    {BO_Rem, Op::Rem},  {BO_Shl, Op::Shl},    {BO_Shr, Op::Shr}, {BO_And, Op::BitAnd},
    {BO_Or, Op::BitOr}, {BO_Xor, Op::BitXor},
};

/// The longest array whose elements a symbolic index chooses between.
constexpr int64_t MaxChoices = 40;

/// Whether a term is negative only when some size in it is.
bool grows(Term T) {
  TermSet Parts;
  collectParts(T, Parts);
  return T->Table.empty() && llvm::none_of(Parts, [](Term Part) {
           return Part->Min < 0 && (Part->Kind == Op::Sub || Part->Kind == Op::BitXor ||
                                    (Part->Kind == Op::Mul && Part->Operands[1]->Max < 0));
         });
}

Term wrapped(Terms &Pool, Term Number, Term IfNegative) {
  return Pool.make(Op::Select, Pool.make(Op::Less, Number, int64_t{0}), IfNegative, Number);
}

bool isHashFactor(Term T) {
  return T->isConstant() && T->Min % 2 != 0 && !T->within({-65535, 65535});
}

} // namespace

std::optional<Shape> Interpreter::shapeOf(QualType Type) const {
  if (Type->isReferenceType() || Type->isPointerType() || Type->isNullPtrType())
    return PointerShape;
  if (Type->isRealFloatingType())
    return Shape{Shape::Kind::Real, sizeOf(Type)};
  if (Type->isDependentType() || !Type->isIntegralOrEnumerationType())
    return std::nullopt;
  unsigned Bits = std::min(Context.getIntWidth(Type), 64U);
  if (Type->isSignedIntegerOrEnumerationType())
    return Shape{Shape::Kind::Integer, sizeOf(Type), {llvm::minIntN(Bits), llvm::maxIntN(Bits)}};
  return Shape{Shape::Kind::Integer, sizeOf(Type), {0, llvm::maxIntN(std::min(Bits + 1, 64U))}};
}

int64_t Interpreter::sizeOf(QualType Type) const {
  if (Type->isReferenceType())
    return PointerShape.Bytes;
  const RecordDecl *Record = Type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (Type->isDependentType() || Type->isPlaceholderType() || Type->isUndeducedType() ||
      Type->isIncompleteType() || !Type->isObjectType() || !Type->isConstantSizeType() ||
      (Record && Record->isInvalidDecl()))
    return 0;
  return Context.getTypeSizeInChars(Type).getQuantity();
}

int64_t Interpreter::offsetOf(const FieldDecl &Field) const {
  return Field.getParent()->isInvalidDecl() ? 0 : Context.getFieldOffset(&Field) / 8;
}

int64_t Interpreter::offsetOfBase(const CXXRecordDecl &Derived, QualType Base) const {
  return Context.getASTRecordLayout(&Derived)
      .getBaseClassOffset(Base->getAsCXXRecordDecl())
      .getQuantity();
}

Term Interpreter::truth(Value Of) {
  if (!Of.Number)
    return Pool.symbol(Op::Opaque, Truth, Host.Here);
  return Of.Base ? Host.isNonNull(Of) : Pool.nonZero(Of.Number);
}

/// Exact for tables and for narrow types. An unsigned value of 64 bits reads as signed.
Term Interpreter::fit(Term Number, QualType Type) {
  std::optional<Shape> Form = shapeOf(Type);
  if (!Form || Form->Bytes >= 8 || Number->within(Form->Range) ||
      (Form->Bytes == 4 && Number->Table.empty()))
    return Number;
  Term FromZero = Pool.make(Op::Sub, Number, Form->Range.Min);
  return Pool.make(Op::Add, Pool.make(Op::BitAnd, FromZero, Form->Range.Max - Form->Range.Min),
                   Form->Range.Min);
}

Term Interpreter::unwrapped(Term Number, QualType Type) {
  if (Number->Min >= 0 || !Type->isUnsignedIntegerOrEnumerationType() || grows(Number))
    return Number;
  Term Wrapped = sizeOf(Type) == 4 ? Pool.make(Op::Add, Number, int64_t{1} << 32)
                                   : Pool.symbol(Op::Opaque, SizeShape.Range, Host.Here);
  return wrapped(Pool, Number, Wrapped);
}

Term Interpreter::less(Term A, Term B, QualType Type) {
  Term Signed = Pool.make(Op::Less, A, B);
  if (!Type->isUnsignedIntegerOrEnumerationType())
    return Signed;
  Term Zero = Pool.constant(0);
  Term BigA = Pool.make(Op::Less, A, Zero), BigB = Pool.make(Op::Less, B, Zero);
  return Pool.make(Op::Select, BigA, Pool.make(Op::And, BigB, Signed),
                   Pool.make(Op::Or, BigB, Signed));
}

/// A real is followed only while it is an integer that its type holds exactly, or the quotient of
/// two. Rounding such a quotient gives what rounding the exact one would.
Value Interpreter::convert(Value From, QualType Source, QualType Target) {
  std::optional<Shape> To = shapeOf(Target);
  if (Target->isBooleanType())
    return {truth(From)};
  if (!To || !From.Number || (To->Is == Shape::Kind::Pointer) != (From.Base != nullptr)) {
    Host.retain(From);
    return To ? Host.unknown(*To) : Value{};
  }
  if (From.Base)
    return From;
  Term Number = To->Bytes > sizeOf(Source) || To->Is == Shape::Kind::Real
                    ? unwrapped(From.Number, Source)
                    : From.Number;
  if (To->Is == Shape::Kind::Integer)
    return {fit(From.Divisor ? Pool.make(Op::Div, Number, From.Divisor) : Number, Target)};
  // As with sums, a size is taken to fit: here, the 53 bits of a `double`.
  int64_t Exact = int64_t{1} << 24;
  if (To->Bytes < 8 && !Number->within({-Exact, Exact}) &&
      !(Number->isConstant() &&
        static_cast<double>(static_cast<float>(Number->Min)) == static_cast<double>(Number->Min)))
    Number =
        Pool.make(Op::Select, Pool.make(Op::LessEqual, Number, Exact), Number,
                  Pool.symbol(Op::Opaque, {Exact, std::max(Exact + 1, INT64_MAX / 4)}, Host.Here));
  return {Number, nullptr, From.Divisor ? From.Divisor : Pool.constant(1)};
}

Value Interpreter::computeReal(BinaryOperatorKind Operator, Value A, Value B, QualType Type) {
  if (!A.Divisor || !B.Divisor || !A.Divisor->is(1) || !B.Divisor->is(1))
    return {};
  if (Operator == BO_Div)
    return {A.Number, nullptr, B.Number};
  Value Exact = computeInteger(Operator, A.Number, B.Number, Context.LongLongTy);
  return BinaryOperator::isComparisonOp(Operator) ? Exact
                                                  : convert(Exact, Context.LongLongTy, Type);
}

Value Interpreter::computeInteger(BinaryOperatorKind Operator, Term A, Term B, QualType Type) {
  switch (Operator) {
  case BO_LT:
    return {less(A, B, Type)};
  case BO_GT:
    return {less(B, A, Type)};
  case BO_LE:
    return {Pool.negate(less(B, A, Type))};
  case BO_GE:
    return {Pool.negate(less(A, B, Type))};
  case BO_EQ:
  case BO_NE: {
    // `n == UINT_MAX` must hold for a term that is -1.
    Term Same = Pool.make(Op::Equal, A, B);
    if (sizeOf(Type) == 4 && B->Min > INT32_MAX)
      Same =
          Pool.make(Op::Or, Same, Pool.make(Op::Equal, A, Pool.make(Op::Sub, B, int64_t{1} << 32)));
    return {Operator == BO_EQ ? Same : Pool.negate(Same)};
  }
  case BO_Rem:
    // A remainder shows the wrap, however large the value is taken to be.
    if (sizeOf(Type) == 4 && Type->isUnsignedIntegerType() && A->isSymbol() && A->Min < 0)
      A = wrapped(Pool, A, Pool.make(Op::Add, A, int64_t{1} << 32));
    [[fallthrough]];
  case BO_Div:
    B = unwrapped(B, Type);
    [[fallthrough]];
  case BO_Shr:
    A = unwrapped(A, Type);
    break;
  default:
    break;
  }
  const auto *Row = llvm::find_if(Operations, [&](const auto &R) { return R.first == Operator; });
  if (Row == std::end(Operations))
    return {};
  Term Result = Pool.make(Row->second, A, B);
  Bounds Range = shapeOf(Type).value_or(Shape{}).Range;
  if (Operator == BO_Mul && Result->Table.empty() && (isHashFactor(A) || isHashFactor(B)) &&
      !Result->within({Range.Min, Range.Max - 1}))
    return {Pool.symbol(Op::Opaque, Range, Host.Here)};
  return {fit(Result, Type)};
}

Value Interpreter::advance(Value Pointer, Term Index, int64_t Stride, int64_t Elements) {
  llvm::SmallVector<Object *, 2> Targets = Host.targets(Pointer);
  if (Index->Table.empty() && Targets.size() == 1 && Pointer.Number->isConstant() && Stride > 0) {
    // One past the end is allowed, but can only be compared.
    int64_t Before = Pointer.Number->Min / Stride, Count = Targets[0]->Size / Stride;
    int64_t First = std::max(Elements ? 0 : -Before, Index->Min);
    int64_t Last = std::min(Elements ? Elements - 1 : Count - Before, Index->Max);
    if (Count > 0 && First <= Last && Last - First <= MaxChoices) {
      Term Choice = Pool.constant(Last);
      for (int64_t Next = Last - 1; Next >= First; --Next)
        Choice =
            Pool.make(Op::Select, Pool.make(Op::Equal, Index, Next), Pool.constant(Next), Choice);
      Index = Choice;
    } else if (Count > 0 && Elements) {
      Index = Pool.make(Op::Min, Pool.make(Op::Max, Index, First), Last);
    }
  }
  if (Index->within(Truth) && Stride > 1)
    return {
        Pool.make(Op::Select, Index, Pool.make(Op::Add, Pointer.Number, Stride), Pointer.Number),
        Pointer.Base};
  return {Pool.make(Op::Add, Pointer.Number, Pool.make(Op::Mul, Index, Stride)), Pointer.Base};
}

Value Interpreter::compute(BinaryOperatorKind Operator, Value Left, Value Right, QualType LeftType,
                           QualType RightType) {
  if (!Left.Number || !Right.Number)
    return {};
  if (Left.Divisor || Right.Divisor)
    return computeReal(Operator, Left, Right, LeftType);
  if (!Left.Base && !Right.Base)
    return computeInteger(Operator, Left.Number, Right.Number, LeftType);
  if (!Left.Base)
    return compute(Operator, Right, Left, RightType, LeftType);

  int64_t Stride =
      LeftType->isPointerType() ? std::max<int64_t>(sizeOf(LeftType->getPointeeType()), 1) : 1;
  if (!Right.Base)
    return advance(Left,
                   Operator == BO_Sub ? Pool.make(Op::Sub, Pool.constant(0), Right.Number)
                                      : Right.Number,
                   Stride);
  if (Left.Base == Right.Base) {
    Value Result = computeInteger(Operator, Left.Number, Right.Number, Context.LongLongTy);
    return Operator == BO_Sub ? Value{Pool.make(Op::Div, Result.Number, Stride)} : Result;
  }
  if (!BinaryOperator::isEqualityOp(Operator) || !(Left.Base->is(0) || Right.Base->is(0)))
    return {};
  Term Differ = Host.isNonNull(Left.Base->is(0) ? Right : Left);
  return {Operator == BO_NE ? Differ : Pool.negate(Differ)};
}

} // namespace gpurace::frontend::launch
