#include "frontend/host/Interpreter.h"

#include "frontend/clang/ErrorRecovery.h"

#include "clang/Lex/Lexer.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace gpurace::frontend::launch {
namespace {

/// A longer list of plain numbers is data, and no table of sizes.
constexpr size_t MaxInitialisers = 256;
constexpr size_t MaxNameLength = 40;

/// The operand of a node that only wraps it.
const Expr *wrappedBy(const Expr *E) {
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E))
    return Default->getExpr();
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(E))
    return Default->getExpr();
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(E))
    return Rewritten->getSemanticForm();
  if (const auto *List = dyn_cast<InitListExpr>(E); List && List->isTransparent())
    return List->getInit(0);
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return llvm::is_contained({CK_NoOp, CK_ConstructorConversion, CK_UserDefinedConversion},
                              Cast->getCastKind())
               ? Cast->getSubExpr()
               : nullptr;
  if (isa<ConstantExpr, SubstNonTypeTemplateParmExpr>(E))
    return cast<Expr>(*E->child_begin());
  return E->IgnoreParens() == E ? nullptr : E->IgnoreParens();
}

const Expr *unwrap(const Expr *E) {
  while (const Expr *Inner = wrappedBy(E))
    E = Inner;
  return E;
}

} // namespace

void Interpreter::name(const Expr &E) {
  StringRef &Name = Spellings[&E];
  if (Name.empty()) {
    const SourceManager &Sources = Context.getSourceManager();
    Name =
        Lexer::getSourceText(CharSourceRange::getTokenRange(Sources.getSpellingLoc(E.getBeginLoc()),
                                                            Sources.getSpellingLoc(E.getEndLoc())),
                             Sources, Context.getLangOpts());
    if (Name.empty() || Name.size() > MaxNameLength || Name.contains('\n'))
      Name = "a value of the host";
  }
  Host.Here.Name = Name;
  Host.Here.Where = E.getBeginLoc().getRawEncoding();
}

/// A symbol takes the name of the first variable that holds it.
void Interpreter::nameAfter(const NamedDecl &Variable, Value Held) const {
  if (!Held.Number || !Held.Number->isSymbol() || Held.Number->From.IsVariable ||
      !Variable.getIdentifier() || isLibrary(Variable))
    return;
  Held.Number->From.Name = Variable.getName();
  Held.Number->From.IsVariable = true;
}

Value Interpreter::variable(QualType Type, Filling Holds) {
  return Living.emplace_back(Host.create(Holds, sizeOf(Type)));
}

Value Interpreter::unknownOf(const Expr &E, Filling Kind, ArrayRef<Term> Related) {
  if (E.getType()->isVoidType())
    return {};
  name(E);
  if (E.isGLValue())
    return Host.unknown(PointerShape);
  std::optional<Shape> Form = shapeOf(E.getType());
  return Form ? Host.unknown(*Form, Kind, Related) : variable(E.getType(), Kind);
}

Value Interpreter::addressOf(const FunctionDecl &Function) {
  Value &Address = Statics[Function.getCanonicalDecl()];
  if (!Address.Base) {
    Address = Host.create(Filling::Zero);
    Object &Code = Host.object(Address.Base->Min);
    Code.Function = Function.getDefinition() ? Function.getDefinition() : &Function;
    Code.Born = 0;
  }
  return Address;
}

Value Interpreter::get(Value Address, QualType Type) {
  std::optional<Shape> Form = shapeOf(Type);
  if (!Form)
    return Address;
  return Type.isVolatileQualified() ? Host.unknown(*Form) : Host.load(Address, *Form);
}

void Interpreter::put(Value Address, QualType Type, Value New) {
  if (std::optional<Shape> Form = shapeOf(Type))
    Host.store(Address, *Form, New);
  else if (const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
           !Class || !sizeOf(Type) || !Class->isEmpty())
    Host.copy(Address, New, sizeOf(Type));
}

Value Interpreter::branch(Term Condition, Arm Then, Arm Else) {
  Condition = Host.decide(Condition);
  if (Condition->isConstant())
    return Condition->is(0) ? Else() : Then();
  State Before = Host.Now;
  Host.assume(Condition);
  Value Yes = Then();
  State AfterThen = std::exchange(Host.Now, std::move(Before));
  Host.assume(Pool.negate(Condition));
  Value No = Else();
  Value Result = !AfterThen.Reached  ? No
                 : !Host.Now.Reached ? Yes
                                     : Host.select(Condition, Yes, No);
  std::swap(AfterThen, Host.Now);
  Host.join(std::move(AfterThen));
  return Result;
}

void Interpreter::perhaps(Arm Code) {
  branch(truth({}), Code, [] { return Value{}; });
}

Term Interpreter::test(const Expr *Condition) { return Host.decide(truth(evaluate(Condition))); }

void Interpreter::initialiseParts(Value Address, QualType Type, ArrayRef<Expr *> Parts,
                                  const FieldDecl *UnionMember) {
  if (const ArrayType *Array = Context.getAsArrayType(Type)) {
    QualType Element = Array->getElementType();
    bool IsData = Parts.size() > MaxInitialisers && Element->isArithmeticType();
    bool RestIsZero = !IsData && Element.isTrivialType(Context);
    Host.fill(Address, sizeOf(Type), RestIsZero ? Filling::Zero : Filling::Opaque);
    for (auto [Index, Part] : llvm::enumerate(Parts.take_front(IsData ? 0 : Parts.size())))
      initialise(Host.offset(Address, Index * sizeOf(Element)), Element, Part);
    return;
  }
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class || !sizeOf(Type) || Parts.empty()) {
    if (!Class || !sizeOf(Type) || !Class->isEmpty())
      Host.fill(Address, sizeOf(Type), Parts.empty() ? Filling::Zero : Filling::Opaque);
    return;
  }
  // A default member initialiser may use `this`; the written ones use the function's.
  auto InitialiseNext = [&](int64_t Offset, QualType Member) {
    const Expr *Part = Parts.consume_front();
    llvm::SaveAndRestore This(frame().This,
                              isa_and_nonnull<CXXDefaultInitExpr>(Part) ? Address : frame().This);
    initialise(Host.offset(Address, Offset), Member, Part);
  };
  for (const CXXBaseSpecifier &Base : Class->bases())
    if (!Parts.empty())
      InitialiseNext(offsetOfBase(*Class, Base.getType()), Base.getType());
  for (const FieldDecl *Field : Class->fields())
    if (!Parts.empty() && !Field->isUnnamedBitField() && (!UnionMember || Field == UnionMember))
      InitialiseNext(offsetOf(*Field), Field->isBitField() ? Context.CharTy : Field->getType());
}

void Interpreter::initialise(Value Address, QualType Type, const Expr *E) {
  if (!E || !Host.Now.Reached)
    return;
  E = unwrap(E);
  const auto *List = dyn_cast<InitListExpr>(E);
  if (const auto *Full = dyn_cast<ExprWithCleanups>(E))
    withTemporaries([&] { return initialise(Address, Type, Full->getSubExpr()), Value{}; });
  else if (const auto *Temporary = dyn_cast<CXXBindTemporaryExpr>(E))
    initialise(Address, Type, Temporary->getSubExpr());
  else if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(E))
    initialiseParts(Address, Type, {}, nullptr);
  else if (const auto *Construct = dyn_cast<CXXConstructExpr>(E))
    construct(Address, *Construct);
  else if (List && List->getNumInits() == 1 && shapeOf(Type))
    initialise(Address, Type, List->getInit(0));
  else if (List)
    initialiseParts(Address, Type, List->inits(), List->getInitializedFieldInUnion());
  else if (const auto *Lambda = dyn_cast<LambdaExpr>(E))
    initialiseParts(Address, Type, {Lambda->capture_init_begin(), Lambda->capture_init_end()},
                    nullptr);
  else if (Value New = evaluate(E); !E->containsErrors())
    put(Address, Type, New);
  else
    Host.fill(Address, sizeOf(Type) ? sizeOf(Type) : WholeObject, Filling::Opaque);
}

Value Interpreter::evaluateName(const DeclRefExpr &Use) {
  const ValueDecl *Named = Use.getDecl();
  if (const auto *Function = dyn_cast<FunctionDecl>(Named))
    return addressOf(*Function);
  const auto *Variable = dyn_cast<VarDecl>(Named);
  Value Address = frame().Locals.lookup(Named);
  if (const auto *Binding = dyn_cast<BindingDecl>(Named);
      Binding && !Address.Base && Binding->getBinding())
    return evaluate(Binding->getBinding());
  // A lambda may use a constant of the function around it without capturing it.
  if (!Address.Base && Variable &&
      (Variable->hasGlobalStorage() || Variable->isUsableInConstantExpressions(Context)))
    Address = global(*Variable);
  if (!Address.Base)
    return evaluateUnknown(Use);
  // Code that an error made Clang drop may have changed it, and a kernel may change the device's.
  if (Variable && !Use.getType().isConstQualified() &&
      (runsOnDevice(*Variable) ||
       ((frame().HasErrors || Variable->hasGlobalStorage()) && Recovery.hasHiddenUse(*Variable))))
    Host.fill(Address, WholeObject, Filling::Opaque);
  return Address;
}

Value Interpreter::evaluateCast(const CastExpr &Cast) {
  const Expr *Operand = Cast.getSubExpr();
  Value From = evaluate(Operand);
  switch (Cast.getCastKind()) {
  case CK_LValueToRValue:
    name(*Operand);
    From = Operand->refersToBitField() ? Value{} : get(From, Operand->getType());
    if (const auto *Use = dyn_cast<DeclRefExpr>(Operand))
      nameAfter(*Use->getDecl(), From);
    return From;
  case CK_ArrayToPointerDecay:
  case CK_FunctionToPointerDecay:
  case CK_BuiltinFnToFnPtr:
  case CK_LValueBitCast:
  case CK_BitCast:
  case CK_AddressSpaceConversion:
    return From;
  case CK_NullToPointer:
    return Host.null();
  case CK_ToVoid:
    return {};
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase:
    for (const CXXRecordDecl *Derived = Operand->getType()->isPointerType()
                                            ? Operand->getType()->getPointeeCXXRecordDecl()
                                            : Operand->getType()->getAsCXXRecordDecl();
         const CXXBaseSpecifier *Base : Cast.path()) {
      if (Base->isVirtual() || Derived->isInvalidDecl() || !From.Base) {
        Host.retain(From);
        return {};
      }
      From = Host.offset(From, offsetOfBase(*Derived, Base->getType()));
      Derived = Base->getType()->getAsCXXRecordDecl();
    }
    return From;
  case CK_IntegralCast:
  case CK_IntegralToBoolean:
  case CK_IntegralToFloating:
  case CK_FloatingCast:
  case CK_FloatingToIntegral:
  case CK_PointerToBoolean:
    name(Cast);
    return convert(From, Operand->getType(), Cast.getType());
  case CK_PointerToIntegral: {
    Host.retain(From);
    Value Number = unknownOf(Cast);
    Addresses[Number.Number] = From;
    return Number;
  }
  case CK_IntegralToPointer:
    name(Cast);
    return From.Number ? pointerFrom(From.Number) : Value{};
  default:
    Host.retain(From);
    return {};
  }
}

Value Interpreter::pointerFrom(Term Number) {
  Value Result = Host.unknown(PointerShape);
  for (Term Symbol : symbolsOf(Number)) {
    Value Source = Addresses.lookup(Symbol);
    Term Distance = Pool.make(Op::Sub, Number, Symbol);
    if (Source.Base &&
        llvm::none_of(symbolsOf(Distance), [&](Term Other) { return Addresses.contains(Other); }))
      return advance(Source, Distance, 1);
    Host.derive(Result, Source);
  }
  return Result;
}

Value Interpreter::evaluateUnary(const UnaryOperator &Unary) {
  const Expr *Operand = Unary.getSubExpr();
  QualType Type = Operand->getType();
  // `&a[n]` may point past the array.
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Operand->IgnoreParens());
      Element && Unary.getOpcode() == UO_AddrOf && sizeOf(Type)) {
    Value Base = evaluate(Element->getBase());
    return compute(BO_Add, Base, evaluate(Element->getIdx()), Unary.getType(),
                   Element->getIdx()->getType());
  }
  Value Of = evaluate(Operand);
  Value Zero =
      convert({Pool.constant(0)}, Context.IntTy, Type->isPointerType() ? Context.IntTy : Type);
  if (Unary.isIncrementDecrementOp()) {
    name(*Operand);
    if (Operand->refersToBitField()) {
      Host.fill(Of, WholeObject, Filling::Opaque);
      return {};
    }
    Value Old = get(Of, Type);
    put(Of, Type,
        compute(Unary.isIncrementOp() ? BO_Add : BO_Sub, Old, {Pool.constant(1)}, Type,
                Context.IntTy));
    return Unary.isPrefix() ? Of : Old;
  }
  switch (Unary.getOpcode()) {
  case UO_AddrOf:
    if (Unary.getType()->isMemberPointerType())
      return Host.retain(Of), Value{};
    [[fallthrough]];
  case UO_Deref:
  case UO_Plus:
  case UO_Extension:
    return Of;
  case UO_Minus:
    return compute(BO_Sub, Zero, Of, Type, Type);
  case UO_Not:
    return compute(BO_Sub, {Pool.constant(-1)}, Of, Type, Type);
  case UO_LNot:
    return {Pool.negate(truth(Of))};
  default:
    Host.retain(Of);
    return {};
  }
}

Value Interpreter::evaluateBinary(const BinaryOperator &Binary) {
  const Expr *Left = Binary.getLHS(), *Right = Binary.getRHS();
  if (Binary.isLogicalOp()) {
    bool IsAnd = Binary.getOpcode() == BO_LAnd;
    Term First = test(Left), Second = Pool.constant(IsAnd);
    branch(
        IsAnd ? First : Pool.negate(First), [&] { return Value{Second = test(Right)}; },
        [&] { return Value{First}; });
    return {Pool.make(IsAnd ? Op::And : Op::Or, First, Second)};
  }
  if (!Binary.isAssignmentOp()) {
    Value A = evaluate(Left), B = evaluate(Right);
    if (Binary.isPtrMemOp())
      Host.retain(A);
    if (Binary.isCommaOp() || Binary.isPtrMemOp())
      return Binary.isCommaOp() ? B : Value{};
    name(Binary);
    return compute(Binary.getOpcode(), A, B, Left->getType(), Right->getType());
  }
  Value New = evaluate(Right), Address = evaluate(Left);
  name(*Left);
  if (const FieldDecl *Bits = Left->getSourceBitField()) {
    Host.fill(Address, (Bits->getBitWidthValue() + 14) / 8, Filling::Opaque);
    return Address;
  }
  if (const auto *Compound = dyn_cast<CompoundAssignOperator>(&Binary)) {
    QualType Wide = Compound->getComputationLHSType();
    New = compute(BinaryOperator::getOpForCompoundAssignment(Binary.getOpcode()),
                  convert(get(Address, Left->getType()), Left->getType(), Wide), New, Wide,
                  Right->getType());
    New = convert(New, Compound->getComputationResultType(), Left->getType());
  }
  if (const auto *Use = dyn_cast<DeclRefExpr>(Left))
    nameAfter(*Use->getDecl(), New);
  put(Address, Left->getType(), New);
  return Address;
}

Value Interpreter::evaluateNew(const CXXNewExpr &New) {
  if (New.getNumPlacementArgs() > 0)
    return evaluateUnknown(New);
  if (New.isArray() && New.getArraySize())
    evaluate(*New.getArraySize());
  Value Address = Host.create(Filling::Opaque);
  if (!New.isArray())
    initialise(Address, New.getAllocatedType(), New.getInitializer());
  else if (const auto *List = dyn_cast_or_null<InitListExpr>(New.getInitializer()))
    initialise(Address, List->getType(), List);
  return Address;
}

Value Interpreter::evaluateUnknown(const Expr &E) {
  if (Expr::EvalResult Constant; !E.isValueDependent() && E.isPRValue() &&
                                 E.getType()->isIntegralOrEnumerationType() &&
                                 E.EvaluateAsInt(Constant, Context))
    return {Pool.constant(Constant.Val.getInt().extOrTrunc(64).getSExtValue())};
  // The operands may be evaluated or not, and are left to unknown code.
  Call Made{&E};
  for (const Stmt *Child : E.children())
    if (const auto *Operand = dyn_cast_or_null<Expr>(Child))
      perhaps([&] {
        Made.Arguments.push_back({evaluate(Operand), Operand});
        return Value{};
      });
  return Made.Arguments.empty() ? Value{} : skip(Made);
}

Value Interpreter::evaluateKind(const Expr *E) {
  if (const auto *Cast = dyn_cast<CastExpr>(E)) {
    if (const auto *Use = dyn_cast<DeclRefExpr>(Cast->getSubExpr());
        Use && Use->isNonOdrUse() == NOUR_Constant && E->getType()->isIntegralOrEnumerationType())
      if (Expr::EvalResult Constant; E->isPRValue() && E->EvaluateAsInt(Constant, Context))
        return {Pool.constant(Constant.Val.getInt().extOrTrunc(64).getSExtValue())};
    return evaluateCast(*Cast);
  }
  if (const auto *Use = dyn_cast<DeclRefExpr>(E))
    return evaluateName(*Use);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return evaluateBinary(*Binary);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    return evaluateUnary(*Unary);
  if (const auto *Made = dyn_cast<CallExpr>(E))
    return evaluateCall(*Made);
  if (const auto *Member = dyn_cast<MemberExpr>(E)) {
    Value Base = evaluate(Member->getBase());
    const ValueDecl *Named = Member->getMemberDecl();
    if (const auto *Field = dyn_cast<FieldDecl>(Named); Field && Base.Base) {
      Value Address = Host.offset(Base, offsetOf(*Field));
      return Field->getType()->isReferenceType() || E->isPRValue() ? get(Address, Field->getType())
                                                                   : Address;
    }
    if (const auto *Function = dyn_cast<FunctionDecl>(Named))
      return addressOf(*Function);
    return isa<VarDecl>(Named) ? global(*cast<VarDecl>(Named)) : Value{};
  }
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E)) {
    Value Base = evaluate(Element->getBase()), Index = evaluate(Element->getIdx());
    if (!Base.Base || !Index.Number)
      return {};
    const ConstantArrayType *Array =
        Context.getAsConstantArrayType(Element->getBase()->IgnoreImpCasts()->getType());
    // A row of a variable-length array has no known size.
    int64_t Stride = sizeOf(E->getType());
    return Stride ? advance(Base, Index.Number, Stride, Array ? Array->getZExtSize() : 0)
                  : advance(Base, Host.unknown(SizeShape).Number, 1);
  }
  if (const auto *Choice = dyn_cast<AbstractConditionalOperator>(E)) {
    if (const auto *Short = dyn_cast<BinaryConditionalOperator>(E)) {
      Value Common = evaluate(Short->getCommon());
      Bound[Short->getOpaqueValue()] = Common;
    }
    return branch(
        test(Choice->getCond()), [&] { return evaluate(Choice->getTrueExpr()); },
        [&] { return evaluate(Choice->getFalseExpr()); });
  }
  if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E)) {
    Value Address = variable(E->getType());
    initialise(Address, E->getType(), Temporary->getSubExpr());
    if (E->getType().isDestructedType())
      (Temporary->getExtendingDecl() ? frame().Destructible : Temporaries)
          .emplace_back(Address, E->getType());
    return Address;
  }
  if (const auto *Temporary = dyn_cast<CXXBindTemporaryExpr>(E))
    return Temporaries.emplace_back(evaluate(Temporary->getSubExpr()), E->getType()).first;
  if (const auto *Full = dyn_cast<ExprWithCleanups>(E))
    return withTemporaries([&] { return evaluate(Full->getSubExpr()); });
  if (isa<CXXConstructExpr, InitListExpr, LambdaExpr, ImplicitValueInitExpr,
          CXXScalarValueInitExpr>(E)) {
    Value Address = variable(E->getType());
    initialise(Address, E->getType(), E);
    return get(Address, E->getType());
  }
  if (const auto *List = dyn_cast<CXXStdInitializerListExpr>(E)) {
    Value Address = variable(E->getType());
    const ConstantArrayType *Array = Context.getAsConstantArrayType(List->getSubExpr()->getType());
    Host.store(Address, PointerShape, evaluate(List->getSubExpr()));
    Host.store(Host.offset(Address, PointerShape.Bytes), SizeShape,
               {Pool.constant(Array->getZExtSize())});
    return Address;
  }
  if (const auto *Literal = dyn_cast<FloatingLiteral>(E)) {
    llvm::APSInt Whole(64, /*isUnsigned=*/false);
    bool IsExact = false;
    Literal->getValue().convertToInteger(Whole, llvm::APFloat::rmTowardZero, &IsExact);
    return IsExact ? Value{Pool.constant(Whole.getExtValue()), nullptr, Pool.constant(1)} : Value{};
  }
  if (const auto *Literal = dyn_cast<CompoundLiteralExpr>(E))
    return evaluate(Literal->getInitializer());
  if (const auto *Statements = dyn_cast<StmtExpr>(E))
    return executeBlock(*Statements->getSubStmt(), !E->getType()->isVoidType());
  if (const auto *New = dyn_cast<CXXNewExpr>(E))
    return evaluateNew(*New);
  if (const auto *Delete = dyn_cast<CXXDeleteExpr>(E))
    return destroy(evaluate(Delete->getArgument()), Delete->getDestroyedType(), /*IsSure=*/false),
           Value{};
  if (const auto *Throw = dyn_cast<CXXThrowExpr>(E))
    return execute(Throw->getSubExpr()), Host.leave(), Value{};
  if (isa<CXXThisExpr>(E))
    return frame().This;
  if (isa<OpaqueValueExpr>(E))
    return Bound.lookup(E);
  if (isa<CXXNullPtrLiteralExpr>(E))
    return Host.null();
  if (isa<StringLiteral, PredefinedExpr>(E))
    return variable(E->getType(), Filling::Opaque);
  return evaluateUnknown(*E);
}

Value Interpreter::evaluate(const Expr *E) {
  ++Steps;
  E = unwrap(E);
  if (!Host.Now.Reached || E->getType().isNull())
    return {};
  Value Result = E->isTypeDependent() ? evaluateUnknown(*E) : evaluateKind(E);
  bool IsReal = E->isPRValue() && E->getType()->isRealFloatingType();
  return Result.Number || IsReal ? Result : unknownOf(*E);
}

} // namespace gpurace::frontend::launch
