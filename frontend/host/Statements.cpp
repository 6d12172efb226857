#include "frontend/host/Interpreter.h"

#include "frontend/clang/ErrorRecovery.h"

#include "clang/AST/StmtCXX.h"
#include "llvm/Support/SaveAndRestore.h"

#include <set>

using namespace clang;

namespace gpurace::frontend::launch {

void Interpreter::jump(State &To) {
  Host.join(std::move(To));
  To = Host.leave();
}

void Interpreter::destroy(size_t Survivors) {
  for (size_t Count = frame().Destructible.size(); Count > Survivors; --Count) {
    auto [Address, Type] = frame().Destructible[Count - 1];
    destroy(Address, Type, /*IsSure=*/true);
  }
}

void Interpreter::destroy(Value Address, QualType Type, bool IsSure) {
  if (!Host.Now.Reached || !Address.Base || Type.isNull() || !sizeOf(Type))
    return;
  const CXXRecordDecl *Class = Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!Class || Class->hasTrivialDestructor() || isLibrary(*Class))
    return;
  if (Type->isArrayType()) {
    IsSure = false;
    hand(Address, sizeOf(Type), Filling::Opaque, /*IsRetained=*/false);
  }
  if (const CXXDestructorDecl *Own = Class->getDestructor(); Own && Own->isUserProvided())
    IsSure ? invoke({nullptr, Own, Address}) : skip({nullptr, Own, Address});
  const auto Fields = llvm::to_vector(Class->fields());
  for (const FieldDecl *Field : llvm::reverse(Fields))
    destroy(Host.offset(Address, offsetOf(*Field)), Field->getType(), IsSure && !Class->isUnion());
  for (const CXXBaseSpecifier &Base : llvm::reverse(Class->bases()))
    destroy(Host.offset(Address, Base.isVirtual() ? 0 : offsetOfBase(*Class, Base.getType())),
            Base.getType(), IsSure && !Base.isVirtual());
}

/// A temporary may belong to one arm of a `?:`, so its destructor is not sure to run.
Value Interpreter::withTemporaries(Arm Code) {
  size_t Outer = Temporaries.size();
  Value Result = Code();
  while (Temporaries.size() > Outer) {
    auto [Address, Type] = Temporaries.back();
    Temporaries.pop_back();
    destroy(Address, Type, /*IsSure=*/false);
  }
  return Result;
}

/// An error may have made Clang drop a statement here, which could change all that its names lead
/// to.
void Interpreter::runDroppedCode() {
  if (!frame().HasErrors)
    return;
  for (const auto &[Variable, Address] : frame().Locals) {
    QualType Type = Variable->getType().getNonReferenceType();
    if (Recovery.hasHiddenUse(*Variable))
      hand(Address, sizeOf(Type),
           Type.isConstQualified() ? std::nullopt : std::optional(Filling::Opaque),
           /*IsRetained=*/false);
  }
  hand(frame().This, 0, Filling::Opaque, /*IsRetained=*/false);
}

void Interpreter::declare(const VarDecl &Variable) {
  QualType Type = Variable.getType();
  const Expr *Initialiser = Variable.getInit();
  if (Variable.hasGlobalStorage()) {
    // It may hold what an earlier call left.
    if (Variable.isStaticLocal() &&
        (Text.isWritten(Variable) || !Variable.hasConstantInitialization())) {
      Value Address = global(Variable);
      perhaps([&] {
        initialise(Address, Type, Initialiser);
        return Value{};
      });
      Host.fill(Address, WholeObject, Filling::Opaque);
    }
    return;
  }
  if (Type->isReferenceType()) {
    Value Address = Initialiser ? evaluate(Initialiser) : Value{};
    frame().Locals[&Variable] = Address;
  } else {
    bool IsSound = !Variable.isInvalidDecl() && !frame().HasErrors;
    Value Address = variable(Type, IsSound ? Filling::Undefined : Filling::Opaque);
    frame().Locals[&Variable] = Address;
    initialise(Address, Type, Initialiser);
    if (sizeOf(Type) && Type.isDestructedType())
      frame().Destructible.emplace_back(Address, Type);
  }
  if (const auto *Parts = dyn_cast<DecompositionDecl>(&Variable))
    for (const BindingDecl *Binding : Parts->bindings())
      if (const VarDecl *Holder = Binding->getHoldingVar())
        declare(*Holder);
}

Value Interpreter::executeBlock(const CompoundStmt &Block, bool HasValue) {
  size_t Outer = Living.size(), Survivors = frame().Destructible.size();
  Value Result;
  runDroppedCode();
  for (const Stmt *S : Block.body()) {
    if (HasValue && S == Block.body_back() && isa<Expr>(S))
      Result = evaluate(cast<Expr>(S));
    else
      execute(S);
    runDroppedCode();
  }
  destroy(Survivors);
  frame().Destructible.resize(Survivors);
  for (; !HasValue && Living.size() > Outer; Living.pop_back())
    Host.end(Living.back());
  return Result;
}

void Interpreter::executeSwitch(const SwitchStmt &Switch) {
  execute(Switch.getInit());
  execute(Switch.getConditionVariableDeclStmt());
  Value Chosen = evaluate(Switch.getCond());
  if (!Host.Now.Reached)
    return;
  SmallVector<const SwitchCase *> Labels;
  for (const SwitchCase *Label = Switch.getSwitchCaseList(); Label;
       Label = Label->getNextSwitchCase())
    Labels.push_back(Label);

  Exit Break{.Survivors = frame().Destructible.size()};
  const SwitchCase *Default = nullptr;
  QualType Type = Switch.getCond()->getType();
  for (const SwitchCase *Label : llvm::reverse(Labels)) {
    const auto *Case = dyn_cast<CaseStmt>(Label);
    if (!Case) {
      Default = Label;
      continue;
    }
    auto Compare = [&](BinaryOperatorKind Operator, const Expr *With) {
      return truth(compute(Operator, Chosen, evaluate(With), Type, Type));
    };
    Term Matches = Case->getRHS() ? Pool.make(Op::And, Compare(BO_GE, Case->getLHS()),
                                              Compare(BO_LE, Case->getRHS()))
                                  : Compare(BO_EQ, Case->getLHS());
    State Others = Host.Now;
    Host.assume(Matches);
    jump(frame().Jumps.try_emplace(Case, State{.Reached = false}).first->second);
    Host.Now = std::move(Others);
    Host.assume(Pool.negate(Matches));
  }
  jump(Default ? frame().Jumps.try_emplace(Default, State{.Reached = false}).first->second
               : Break.Arrived);
  {
    llvm::SaveAndRestore Target(frame().Break, &Break);
    execute(Switch.getBody());
  }
  Host.join(std::move(Break.Arrived));
}

/// An exception may come from anywhere in the block, so a handler knows nothing that it writes.
void Interpreter::executeTry(const Stmt &Whole) {
  const auto &Try = cast<CXXTryStmt>(Whole);
  size_t FirstWrite = Host.Journal.size();
  unsigned Start = Pool.tick();
  auto Handle = [&] {
    std::set<std::tuple<int64_t, int64_t, int64_t>> Written;
    for (const Write &Made : llvm::drop_begin(Host.Journal, FirstWrite))
      if (Host.object(Made.Target).Born < Start && !Host.object(Made.Target).Ended)
        Written.emplace(Made.Target, Made.Offset, Made.Bytes);
    for (auto [Target, Offset, Bytes] : Written)
      Host.fill(Host.address(Target, Offset), Bytes, Filling::Opaque);
    for (unsigned I = 0; I < Try.getNumHandlers(); ++I)
      branch(
          I + 1 < Try.getNumHandlers() ? truth({}) : Pool.constant(1),
          [&] { return execute(Try.getHandler(I)->getHandlerBlock()), Value{}; },
          [] { return Value{}; });
    return Value{};
  };
  branch(truth({}), [&] { return execute(Try.getTryBlock()), Value{}; }, Handle);
}

/// For a jump that cannot be followed: any of the function's code may run, on any values.
void Interpreter::loseEverything() {
  for (const Decl *Used : Text.Bodies.lookup(frame().Function->getCanonicalDecl()).Used)
    if (const auto *Function = dyn_cast<FunctionDecl>(Used))
      escape(Function);
  for (const auto &[_, Address] : frame().Locals)
    Host.retain(Address);
  Host.retain(frame().This);
  Host.forgetRetained();
  forgetGlobals(/*Written=*/true, /*Exported=*/true);
  Host.fill(frame().Result, WholeObject, Filling::Opaque);
  jump(frame().Return.Arrived);
}

void Interpreter::execute(const Stmt *S) {
  if (!S)
    return;
  if (isa<SwitchCase, LabelStmt>(S)) {
    State &Waiting = frame().Jumps.try_emplace(S, State{.Reached = false}).first->second;
    Host.join(std::exchange(Waiting, {.Reached = false}));
    return execute(isa<LabelStmt>(S) ? cast<LabelStmt>(S)->getSubStmt()
                                     : cast<SwitchCase>(S)->getSubStmt());
  }
  if (const auto *Block = dyn_cast<CompoundStmt>(S))
    return static_cast<void>(executeBlock(*Block, false));
  if (const auto *Marked = dyn_cast<AttributedStmt>(S))
    return execute(Marked->getSubStmt());
  if (!Host.Now.Reached)
    return;

  if (const auto *E = dyn_cast<Expr>(S)) {
    evaluate(E);
  } else if (const auto *Declarations = dyn_cast<DeclStmt>(S)) {
    for (const Decl *D : Declarations->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(D))
        declare(*Variable);
  } else if (const auto *If = dyn_cast<IfStmt>(S)) {
    execute(If->getInit());
    execute(If->getConditionVariableDeclStmt());
    branch(
        If->getCond() ? test(If->getCond()) : truth({}),
        [&] { return execute(If->getThen()), Value{}; },
        [&] { return execute(If->getElse()), Value{}; });
  } else if (const auto *Return = dyn_cast<ReturnStmt>(S)) {
    if (frame().Function->getReturnType()->isVoidType())
      execute(Return->getRetValue());
    else
      initialise(frame().Result, frame().Function->getReturnType(), Return->getRetValue());
    destroy(0);
    jump(frame().Return.Arrived);
  } else if (isa<BreakStmt, ContinueStmt>(S)) {
    Exit *Target = isa<BreakStmt>(S) ? frame().Break : frame().Continue;
    if (!Target)
      return loseEverything();
    destroy(Target->Survivors);
    jump(Target->Arrived);
  } else if (const auto *Goto = dyn_cast<GotoStmt>(S)) {
    jump(frame()
             .Jumps.try_emplace(Goto->getLabel()->getStmt(), State{.Reached = false})
             .first->second);
  } else if (const auto *For = dyn_cast<ForStmt>(S)) {
    execute(For->getInit());
    executeLoop({S, For->getCond(), For->getConditionVariableDeclStmt(), nullptr, For->getBody(),
                 For->getInc()});
  } else if (const auto *While = dyn_cast<WhileStmt>(S)) {
    executeLoop(
        {S, While->getCond(), While->getConditionVariableDeclStmt(), nullptr, While->getBody()});
  } else if (const auto *Do = dyn_cast<DoStmt>(S)) {
    executeLoop({S, Do->getCond(), nullptr, nullptr, Do->getBody(), nullptr, /*TestsFirst=*/false});
  } else if (const auto *Each = dyn_cast<CXXForRangeStmt>(S)) {
    for (const Stmt *Before : std::initializer_list<const Stmt *>{
             Each->getInit(), Each->getRangeStmt(), Each->getBeginStmt(), Each->getEndStmt()})
      execute(Before);
    executeLoop(
        {S, Each->getCond(), nullptr, Each->getLoopVarStmt(), Each->getBody(), Each->getInc()});
  } else if (const auto *Switch = dyn_cast<SwitchStmt>(S)) {
    executeSwitch(*Switch);
  } else if (isa<CXXTryStmt>(S)) {
    executeTry(*S);
  } else if (const auto *Assembly = dyn_cast<AsmStmt>(S)) {
    for (const Expr *Output : Assembly->outputs())
      Host.fill(evaluate(Output), WholeObject, Filling::Opaque);
  } else if (!isa<NullStmt>(S)) {
    loseEverything();
  }
}

} // namespace gpurace::frontend::launch
