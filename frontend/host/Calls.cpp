#include "frontend/host/Interpreter.h"

#include "frontend/clang/ErrorRecovery.h"

#include "clang/AST/ASTLambda.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace gpurace::frontend::launch {
namespace {

/// Expressions to evaluate from one entry: before no loop is unrolled, and before no call is
/// followed.
constexpr size_t SideSteps = 200'000, AllSteps = 3'000'000;
/// The same for one call that cannot launch, before and after `SideSteps`. Past it, functions
/// that loop are skipped.
constexpr size_t SideCallSteps = 10'000, LateSideCallSteps = 1'000;
constexpr size_t MaxFrames = 32;

bool isReadOnly(QualType Type) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  return Type.isConstQualified() && !(Class && Class->hasDefinition() && Class->hasMutableFields());
}

} // namespace

Interpreter::Interpreter(const UserCode &Code, const Survey &Text, const ErrorRecovery &Recovery,
                         const llvm::StringMap<std::string> &Symbols)
    : Host(Pool, [this](const FunctionDecl *Function) { escape(Function); }), Context(Code.Context),
      Code(Code), Text(Text), Recovery(Recovery), Symbols(Symbols) {}

bool Interpreter::isLibrary(const Decl &D) const {
  return D.getLocation().isInvalid() ||
         Context.getSourceManager().isInSystemHeader(D.getLocation());
}

ir::Stack Interpreter::stackAt(SourceLocation Where) const {
  ir::Stack Stack;
  for (const Activation *Caller : llvm::reverse(Frames)) {
    if (!Caller->Function || Where.isInvalid())
      break;
    Stack.push_back({locationOf(Context.getSourceManager(), Where),
                     Caller->Function->getNameAsString(), isLibrary(*Caller->Function)});
    Where = Caller->Site ? Caller->Site->getBeginLoc() : SourceLocation();
  }
  return Stack;
}

void Interpreter::escape(const FunctionDecl *Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(Function);
  if (Method && Method->isLambdaStaticInvoker())
    return escapeCallOperators(*Method->getParent());
  if (Function->getDefinition() && !isKernel(Function))
    Escapes.push_back(Function);
  if (Function->getDefinition() && !Escaped.contains(Function->getDefinition()))
    Escaped[Function->getDefinition()] =
        stackAt(SourceLocation::getFromRawEncoding(Host.Here.Where));
}

void Interpreter::escapeCallOperators(const CXXRecordDecl &Class) {
  if (!Class.hasDefinition() || isLibrary(Class))
    return;
  for (const NamedDecl *Found :
       Class.lookup(Context.DeclarationNames.getCXXOperatorName(OO_Call))) {
    if (const auto *Generic = dyn_cast<FunctionTemplateDecl>(Found))
      llvm::for_each(Generic->specializations(), [&](const FunctionDecl *F) { escape(F); });
    else if (const auto *Operator = dyn_cast<FunctionDecl>(Found))
      escape(Operator);
  }
}

Value Interpreter::global(const VarDecl &Variable) {
  const VarDecl *Key = Variable.getCanonicalDecl(), *Defined = nullptr;
  if (Value Known = Statics.lookup(Key); Known.Base)
    return Known;
  const Expr *Initialiser = Variable.getAnyInitializer(Defined);
  QualType Type = (Initialiser ? Defined : &Variable)->getType();
  bool IsKnown = Initialiser
                     ? !Initialiser->isValueDependent() && !Recovery.causeOf(*Defined) &&
                           (!Defined->isStaticLocal() || Defined->hasConstantInitialization())
                     : Variable.getDefinition() != nullptr;
  IsKnown &= !Variable.isInvalidDecl() && (!isLibrary(Variable) || Type.isConstQualified());

  Activation Outside;
  Frames.push_back(&Outside);
  llvm::SaveAndRestore Apart(Host.Now, State());
  llvm::SaveAndRestore Named(Host.Here,
                             Origin{Variable.getName(), Variable.getLocation().getRawEncoding()});
  llvm::SaveAndRestore Lasting(Living, {});
  unsigned Start = Pool.tick();
  Value Address = Statics[Key] =
      Host.create(IsKnown ? Filling::Zero : Filling::Opaque, sizeOf(Type));
  if (runsOnDevice(Variable))
    Host.object(Address.Base->Min).Symbol = Symbols.lookup(sourceName(Variable));
  if (IsKnown)
    initialise(Address, Type, Initialiser);
  if (Type->isReferenceType())
    Address = Statics[Key] = get(Address, Type);
  Host.freeze(Start);
  Frames.pop_back();
  return Address;
}

void Interpreter::forgetGlobals(bool Written, bool Exported) {
  for (const VarDecl *Variable : Code.Globals)
    if (!Variable->getType().isConstant(Context) && !runsOnDevice(*Variable) &&
        !onlyInstantiates(*Variable) &&
        ((Written && Text.isWritten(*Variable)) ||
         (Exported && Variable->isExternallyVisible() && !Variable->isStaticLocal())))
      Host.fill(global(*Variable), WholeObject, Filling::Opaque);
}

void Interpreter::start(const FunctionDecl &Function, Filling Arguments) {
  Host.Now = {};
  Host.Journal.clear();
  OnDevice.clear();
  Answers.clear();
  Host.Here = {"a value of the host", Function.getLocation().getRawEncoding()};
  FirstStep = Steps;
  StepLimit = Steps + SideSteps;
  bool IsFirst = Function.isMain() && llvm::none_of(Code.Globals, [&](const VarDecl *Variable) {
                   return Text.mayWriteGlobals(*Variable);
                 });
  if (!IsFirst)
    forgetGlobals(/*Written=*/true, /*Exported=*/true);
  // Private fields have invariants.
  Call Made{nullptr, &Function, Host.create(Filling::Opaque)};
  for (const ParmVarDecl *Parameter : Function.parameters()) {
    Host.Here = {Parameter->getName(), Parameter->getLocation().getRawEncoding()};
    QualType Type = Parameter->getType();
    std::optional<Shape> Form = Type->isReferenceType() ? std::nullopt : shapeOf(Type);
    if (Form && Function.isMain())
      Form->Range.Min = 0;
    Made.Arguments.push_back(
        {Form ? Host.unknown(*Form, Arguments) : Host.create(Arguments), nullptr});
  }
  Value Result = follow(Function, Made);
  Host.expose(Result, WholeObject, /*IsRetained=*/false);
  forgetGlobals(/*Written=*/true, /*Exported=*/false);
}

Value Interpreter::forEachCallee(Term Base, llvm::function_ref<Value(const FunctionDecl *)> Run) {
  if (Base && Base->Kind == Op::Select)
    return branch(
        Base->Operands[0], [&] { return forEachCallee(Base->Operands[1], Run); },
        [&] { return forEachCallee(Base->Operands[2], Run); });
  if (Base && Base->is(0))
    return Host.leave(), Value{};
  return Run(Base ? Host.object(Base->Min).Function : nullptr);
}

Value Interpreter::evaluateCall(const CallExpr &E) {
  Call Made{&E, E.getDirectCallee()};
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Made.Callee);
  ArrayRef<const Expr *> Operands(E.getArgs(), E.getNumArgs());
  const Expr *Receiver = nullptr;
  Value Target;
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&E))
    Receiver = Member->getImplicitObjectArgument();
  else if (Method && isa<CXXOperatorCallExpr>(E) && !Method->isExplicitObjectMemberFunction())
    Receiver = Operands.consume_front();
  else
    Target = evaluate(E.getCallee());
  if (Receiver)
    Made.This = evaluate(Receiver);
  const auto *Launch = dyn_cast<CUDAKernelCallExpr>(&E);
  SmallVector<Value, 2> Sizes;
  if (Launch && Launch->getConfig())
    for (const Expr *Setting : Launch->getConfig()->arguments())
      if (Value Given = evaluate(Setting); Setting->getType()->isRecordType())
        Sizes.push_back(Given);
  for (const Expr *Operand : Operands)
    Made.Arguments.push_back({evaluate(Operand), Operand});
  if (!Host.Now.Reached)
    return {};
  Host.Here.Where = E.getBeginLoc().getRawEncoding();

  if (Sizes.size() == 2) {
    launch(Target, E, sizesAt(Sizes[0], Sizes[1]), [&](unsigned Index, QualType) {
      return Index < Operands.size() ? Made.Arguments[Index].Held : Value{};
    });
    return {};
  }
  if (Method && Method->isVirtual() && Receiver) {
    const auto *Named = dyn_cast<MemberExpr>(E.getCallee()->IgnoreParens());
    if (!(Named && Named->hasQualifier()) &&
        Method->getDevirtualizedMethod(Receiver, false) != Method) {
      for (const FunctionDecl *Other : Code.Functions)
        if (isa<CXXMethodDecl>(Other) && Other->getDeclName() == Method->getDeclName())
          escape(Other);
      Made.Callee = nullptr;
    }
  }
  if (Receiver)
    return invoke(Made);
  return forEachCallee(Target.Base, [&](const FunctionDecl *Callee) {
    Made.Callee = Callee;
    Value Result = invoke(Made);
    return Result.Number || !Host.Now.Reached ? Result : unknownOf(E);
  });
}

void Interpreter::construct(Value Address, const CXXConstructExpr &E) {
  const CXXConstructorDecl *Constructor = E.getConstructor();
  if (E.isElidable())
    return put(Address, E.getType(), evaluate(E.getArg(0)));
  if (E.requiresZeroInitialization())
    initialiseParts(Address, E.getType(), {}, nullptr);
  Call Made{&E, Constructor, Address};
  for (const Expr *Operand : E.arguments())
    Made.Arguments.push_back({evaluate(Operand), Operand});
  invoke(Made);
  if (E.getType()->isArrayType() && !Constructor->isTrivial())
    Host.fill(Address, sizeOf(E.getType()) ? sizeOf(E.getType()) : WholeObject, Filling::Opaque);
}

/// Whether the function that is being followed may launch.
bool Interpreter::isOnTheWay() const {
  return Frames.empty() || !Frames.back()->Function || Text.mayLaunch(*Frames.back()->Function);
}

bool Interpreter::canFollow(const FunctionDecl &Function) const {
  if (!Function.getBody() || Function.isInvalidDecl() || isKernel(&Function) ||
      Frames.size() >= MaxFrames ||
      llvm::any_of(Frames, [&](const Activation *Caller) { return Caller->Function == &Function; }))
    return false;
  // The constructor of a `dim3` is always worth it.
  const auto *Body = dyn_cast<CompoundStmt>(Function.getBody());
  if (Body && Body->body_empty() && Function.isConstexpr())
    return true;
  if (Steps > FirstStep + AllSteps)
    return false;
  auto Found = Text.Bodies.find(Function.getCanonicalDecl());
  if (Found == Text.Bodies.end())
    return Function.isConstexpr() || !Function.isUserProvided() ||
           (Function.getIdentifier() && Function.getName().starts_with("make_"));
  return Steps <= StepLimit || !Found->second.HasLoop || Text.mayLaunch(Function) || isOnTheWay();
}

Value Interpreter::invoke(const Call &Made) {
  if (!Host.Now.Reached)
    return {};
  if (!Made.Callee)
    return skip(Made);
  const auto *Method = dyn_cast<CXXMethodDecl>(Made.Callee);
  if (Method && Method->isTrivial()) {
    if (!Made.Arguments.empty())
      put(Made.This, Context.getCanonicalTagType(Method->getParent()), Made.Arguments[0].Held);
    return Made.This;
  }
  if (std::optional<Value> Known = callLibrary(*this, Made))
    return *Known;
  const FunctionDecl *Body = Made.Callee;
  if (Method && Method->isLambdaStaticInvoker() && !Method->getParent()->isGenericLambda())
    Body = Method->getParent()->getLambdaCallOperator();
  Body = Body->getDefinition();
  bool IsInvoker = Body && Body == Method && Method->isLambdaStaticInvoker();
  Value Result = Body && !IsInvoker && canFollow(*Body) ? follow(*Body, Made) : skip(Made);
  if (Made.Callee->isNoReturn())
    Host.leave();
  return Result;
}

void Interpreter::bindCaptures(const CXXMethodDecl &Operator) {
  llvm::DenseMap<const ValueDecl *, FieldDecl *> Captures;
  FieldDecl *Outer = nullptr;
  Operator.getParent()->getCaptureFields(Captures, Outer);
  Value Closure = frame().This;
  if (!Closure.Base)
    return;
  for (auto [Variable, Field] : Captures) {
    Value Address = Host.offset(Closure, offsetOf(*Field));
    frame().Locals[Variable] =
        Field->getType()->isReferenceType() ? get(Address, Field->getType()) : Address;
  }
  if (Outer)
    frame().This = get(Host.offset(Closure, offsetOf(*Outer)), Outer->getType());
}

void Interpreter::initialiseMembers(const CXXConstructorDecl &Constructor) {
  const CXXRecordDecl *Class = Constructor.getParent();
  for (const CXXCtorInitializer *Next : Constructor.inits()) {
    const FieldDecl *Field = Next->getMember();
    Value This = frame().This;
    if (Class->isInvalidDecl() || !This.Base || Next->isIndirectMemberInitializer() ||
        (Field && Field->isBitField()) || (Next->isBaseInitializer() && Next->isBaseVirtual())) {
      execute(Next->getInit());
      Host.fill(This, WholeObject, Filling::Opaque);
      continue;
    }
    int64_t Offset = Field ? offsetOf(*Field)
                     : Next->isBaseInitializer()
                         ? offsetOfBase(*Class, QualType(Next->getBaseClass(), 0))
                         : 0;
    initialise(Host.offset(This, Offset), Field ? Field->getType() : Next->getInit()->getType(),
               Next->getInit());
  }
}

Value Interpreter::follow(const FunctionDecl &Function, const Call &Made) {
  Entered.insert(&Function);
  QualType Returns = Function.getReturnType();
  Activation Frame{&Function, Made.Site, Made.This};
  Frame.HasErrors = Recovery.causeOf(Function) != nullptr;
  if (!Returns->isVoidType())
    Frame.Result = variable(Returns, Frame.HasErrors ? Filling::Opaque : Filling::Undefined);
  size_t Outer = Living.size();
  llvm::SaveAndRestore Limit(StepLimit);
  if (!Text.mayLaunch(Function) && isOnTheWay())
    StepLimit = Steps + (Steps < StepLimit ? SideCallSteps : LateSideCallSteps);
  Frames.push_back(&Frame);
  for (auto [Parameter, Given] : llvm::zip(Function.parameters(), Made.Arguments)) {
    QualType Type = Parameter->getType();
    bool IsScalar = !Type->isReferenceType() && shapeOf(Type);
    Frame.Locals[Parameter] = IsScalar ? variable(Type) : Given.Held;
    if (IsScalar)
      put(Frame.Locals[Parameter], Type, Given.Held);
  }
  for (size_t Extra = Function.getNumParams(); Extra < Made.Arguments.size(); ++Extra)
    hand(Made.Arguments[Extra], Filling::Opaque, /*IsRetained=*/false);
  if (isLambdaCallOperator(&Function))
    bindCaptures(cast<CXXMethodDecl>(Function));
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function))
    initialiseMembers(*Constructor);

  execute(Function.getBody());
  jump(Frame.Return.Arrived);
  // These jumped backwards, or into a statement that was not reached.
  for (auto &[_, Waiting] : Frame.Jumps)
    if (Waiting.Reached) {
      Host.Now = std::move(Waiting);
      loseEverything();
    }
  Host.Now = std::move(Frame.Return.Arrived);
  Frames.pop_back();
  for (; Living.size() > Outer; Living.pop_back())
    Host.end(Living.back());
  return Frame.Result.Base ? get(Frame.Result, Returns.getUnqualifiedType()) : Value{};
}

/// Leaves an argument to code that is not followed. Of a struct, only the field whose address was
/// taken is at stake.
void Interpreter::hand(const Argument &Given, Filling Gives, bool IsRetained) {
  if (!Given.Held.Base)
    return;
  QualType Type = Given.Written->getType();
  int64_t Bytes = sizeOf(Type);
  bool MayWrite = Given.Written->isGLValue() && !isReadOnly(Type);
  if (Given.Written->isPRValue() && Type->isPointerType()) {
    Type = Type->getPointeeType();
    MayWrite = !isReadOnly(Type);
    const Expr *Bare = Given.Written->IgnoreParenCasts();
    const auto *Address = dyn_cast<UnaryOperator>(Bare);
    if (Address && Address->getOpcode() == UO_AddrOf)
      Bare = Address->getSubExpr()->IgnoreParens();
    bool IsWhole = Bare->getType()->isArrayType() ||
                   (Address && Bare != Address && isa<MemberExpr, DeclRefExpr>(Bare));
    Bytes = IsWhole ? sizeOf(Bare->getType()) : 0;
  }
  if (const CXXRecordDecl *Class = Type->getAsCXXRecordDecl())
    escapeCallOperators(*Class);
  hand(Given.Held, Bytes, MayWrite ? std::optional(Gives) : std::nullopt, IsRetained);
}

void Interpreter::hand(Value Address, int64_t Bytes, std::optional<Filling> Writes,
                       bool IsRetained) {
  Host.expose(Address, Bytes ? Bytes : WholeObject, IsRetained);
  if (!Writes)
    return;
  Host.fill(Address, Bytes ? Bytes : WholeObject, *Writes);
  if (IsRetained)
    Host.retain(Address, Bytes ? Bytes : WholeObject);
}

Value Interpreter::skip(const Call &Made, Filling Gives) {
  const FunctionDecl *Callee = Made.Callee;
  bool IsCall = Callee || isa<CallExpr>(Made.Site);
  bool IsUsers = IsCall && (!Callee || !isLibrary(*Callee));
  // A C library keeps no pointer, and neither does the CUDA runtime.
  bool IsRetained = IsUsers || (Callee && Gives == Filling::Opaque && !Callee->isExternC() &&
                                !Callee->getDeclContext()->getRedeclContext()->isTranslationUnit());
  SmallVector<Term> Related;
  for (const Argument &Given : Made.Arguments)
    if (Given.Held.Number && !Given.Held.Base)
      Related.push_back(Given.Held.Number);
    else
      for (const Object *Target : Host.targets(Given.Held))
        if (Target->Anchor)
          Related.push_back(Target->Anchor);
  if (!IsUsers && !isa_and_nonnull<RecoveryExpr>(Made.Site))
    Related.clear();

  Clues Known = cluesTo(Made);
  Escapes.clear();
  for (const Argument &Given : Made.Arguments)
    hand(Given, Gives, IsRetained);
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  if (Made.This.Base)
    hand(Made.This, Method ? sizeOf(Context.getCanonicalTagType(Method->getParent())) : 0,
         Method && isReadOnly(Method->getFunctionObjectParameterType())
             ? std::nullopt
             : std::optional(Filling::Opaque),
         IsUsers);
  // A kernel that is called like a function does not start.
  if (Callee && IsUsers && (!isKernel(Callee) || isa<CUDAKernelCallExpr>(Made.Site)))
    escape(Callee);
  bool IsIndirect = !Callee || (Method && Method->getOverloadedOperator() == OO_Call);
  if (IsUsers || !Escapes.empty() || (Callee && IsIndirect)) {
    bool WritesGlobals = IsIndirect || (IsUsers && !Callee->hasBody()) ||
                         llvm::any_of(Escapes, [&](const FunctionDecl *Function) {
                           return Text.mayWriteGlobals(*Function);
                         });
    Host.forgetRetained();
    if (WritesGlobals)
      forgetGlobals(/*Written=*/true, /*Exported=*/IsUsers);
  }
  if (!Made.Site || isa<CXXConstructExpr>(Made.Site))
    return {};
  name(*Made.Site);
  // What a missing header declares may be a check.
  if (isa<RecoveryExpr>(Made.Site) && !Related.empty())
    Host.assume(Pool.symbol(Op::Opaque, Truth, Host.Here, Related));
  Value Result = unknownOf(*Made.Site, Gives, Related);
  for (Value Buffer : Known.Buffers)
    Host.derive(Result, Buffer);
  if (!Known.Question.empty())
    Host.inherit(Result, std::exchange(Answers[Known.Question], Result));
  return Result;
}

/// Code that is not followed may return a part of a buffer that it was given, the one pointer that
/// its object holds, or what it returned to the same question before. Any other pointer is taken to
/// be a new one.
Interpreter::Clues Interpreter::cluesTo(const Call &Made) {
  Clues Result;
  if (!isa_and_nonnull<CallExpr>(Made.Site) || !Made.Callee ||
      !(Made.Site->isGLValue() || Made.Site->getType()->isPointerType()))
    return Result;
  const auto *Method = dyn_cast<CXXMethodDecl>(Made.Callee);
  bool LooksUp = Method && Made.This.Base && (Method->isConst() || Made.Site->isGLValue());
  if (LooksUp) {
    Result.Question = {Method, Made.This.Base, Made.This.Number};
    auto Held = Host.pointersAt(Made.This, sizeOf(Method->getFunctionObjectParameterType()));
    if (Held.size() == 1 && Made.Arguments.empty() && Made.Site->isPRValue())
      Result.Buffers.push_back(Held[0].second);
  }
  for (auto [Held, Written] : Made.Arguments) {
    QualType Type = Written->getType();
    if (Written->isGLValue())
      Held = get(Held, Type);
    if (LooksUp)
      llvm::append_values(Result.Question, Held.Base, Held.Number);
    if (Type->isPointerType() && Made.Site->isPRValue() &&
        Context.hasSameUnqualifiedType(Type->getPointeeType(),
                                       Made.Site->getType()->getPointeeType()))
      Result.Buffers.push_back(Held);
  }
  return Result;
}

} // namespace gpurace::frontend::launch
