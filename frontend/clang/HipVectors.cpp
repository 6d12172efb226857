#include "frontend/clang/HipVectors.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

bool isZero(const Expr &Value) {
  const Expr *Plain = Value.IgnoreParenCasts();
  if (const auto *Real = dyn_cast<FloatingLiteral>(Plain))
    return Real->getValue().isPosZero();
  const auto *Whole = dyn_cast<IntegerLiteral>(Plain);
  return isa<ImplicitValueInitExpr>(Plain) || (Whole && Whole->getValue().isZero());
}

/// The components of `int2{x}` or `int2(x)`. None for any other code.
ArrayRef<Expr *> fromOneScalar(Stmt &Code) {
  static const llvm::Regex IsVector("^(u?(char|short|int|long|longlong)|float|double)[234]$");
  ArrayRef<Expr *> Parts;
  if (auto *Braces = dyn_cast<InitListExpr>(&Code))
    Parts = Braces->inits();
  else if (auto *Parentheses = dyn_cast<CXXParenListInitExpr>(&Code))
    Parts = Parentheses->getInitExprs();
  if (Parts.size() < 2 || !isa_and_nonnull<ImplicitValueInitExpr>(Parts[1]) || isZero(*Parts[0]))
    return {};
  const RecordDecl *Vector = cast<Expr>(Code).getType()->getAsRecordDecl();
  return Vector && isInLibrary(*Vector) && Vector->getIdentifier() &&
                 IsVector.match(Vector->getName())
             ? Parts
             : ArrayRef<Expr *>();
}

class Broadcaster {
public:
  explicit Broadcaster(ASTContext &Context) : Context(Context) {}

  /// Also edits the device functions that it calls, which may lie in a library.
  void edit(FunctionDecl &Function) {
    if (!Function.doesThisDeclarationHaveABody() || !Done.insert(&Function).second)
      return;
    const bool IsMarked = Function.isConstexprSpecified() && !Function.isDefaulted() &&
                          !isLambdaCallOperator(&Function);
    const llvm::SaveAndRestore Scope(IsFolded, IsFolded || IsMarked);
    edited(Function.getBody());
    if (auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function))
      for (CXXCtorInitializer *&Each : Constructor->inits())
        if (Expr *Now = edited(Each->getInit()); Now != Each->getInit())
          Each = rebuilt(*Each, Now);
  }

  void edit(VarDecl &Variable) {
    if (!Variable.hasInit() || !Done.insert(&Variable).second)
      return;
    const llvm::SaveAndRestore Scope(IsFolded,
                                     Variable.mightBeUsableInConstantExpressions(Context));
    const unsigned Before = Edits;
    Expr *Now = edited(Variable.getInit());
    // This also drops the value that Clang has computed from it.
    if (Edits != Before)
      Variable.setInit(Now);
  }

private:
  Expr *edited(Expr *Code) { return cast_or_null<Expr>(edited(static_cast<Stmt *>(Code))); }

  /// What takes the place of `Code`, whose parts are changed where they are.
  Stmt *edited(Stmt *Code) {
    if (!Code || isa<PseudoObjectExpr>(Code))
      return Code;
    // Each use of a default value stands for the one expression of its declaration.
    Expr *Default = nullptr;
    if (auto *Use = dyn_cast<CXXDefaultInitExpr>(Code))
      Default = Use->getExpr();
    else if (auto *Passed = dyn_cast<CXXDefaultArgExpr>(Code))
      Default = Passed->getExpr();
    if (Expr *Now = edited(Default); Now != Default)
      return Now;
    const llvm::SaveAndRestore Scope(IsFolded, IsFolded || isa<ConstantExpr>(Code));
    for (Stmt *&Child : Code->children())
      Child = edited(Child);
    if (auto *List = dyn_cast<InitListExpr>(Code))
      edited(List->getArrayFiller());
    followCall(*Code);
    const ArrayRef<Expr *> Parts = fromOneScalar(*Code);
    return Parts.empty() ? Code : broadcast(cast<Expr>(*Code), Parts);
  }

  void followCall(Stmt &Code) {
    FunctionDecl *Callee = nullptr;
    if (auto *Call = dyn_cast<CallExpr>(&Code))
      Callee = Call->getDirectCallee();
    else if (auto *Made = dyn_cast<CXXConstructExpr>(&Code))
      Callee = Made->getConstructor();
    if (Callee && runsOnDevice(*Callee) && Callee->getDefinition())
      edit(*Callee->getDefinition());
  }

  Expr *broadcast(Expr &Vector, ArrayRef<Expr *> Parts) {
    // Clang may have chosen a branch or a type by the wrong value already.
    if (DiagnosticsEngine &Errors = Context.getDiagnostics(); IsFolded)
      Errors.Report(
          Vector.getExprLoc(),
          Errors.getCustomDiagID(DiagnosticsEngine::Error,
                                 "a constant vector needs each of its components written out"));
    ++Edits;
    Expr *Scalar = Parts.front();
    const bool RunsOnce = Scalar->HasSideEffects(Context);
    if (RunsOnce)
      Scalar = new (Context)
          OpaqueValueExpr(Scalar->getExprLoc(), Scalar->getType(), VK_PRValue, OK_Ordinary, Scalar);
    auto *Full =
        new (Context) InitListExpr(Context, Vector.getBeginLoc(),
                                   SmallVector<Expr *>(Parts.size(), Scalar), Vector.getEndLoc());
    Full->setType(Vector.getType());
    if (!RunsOnce)
      return Full;
    return PseudoObjectExpr::Create(Context, &Vector, {Scalar, Full}, /*resultIndex=*/1);
  }

  CXXCtorInitializer *rebuilt(const CXXCtorInitializer &Old, Expr *Value) {
    const SourceLocation Left = Old.getLParenLoc(), Right = Old.getRParenLoc();
    if (Old.isBaseInitializer())
      return new (Context) CXXCtorInitializer(Context, Old.getTypeSourceInfo(), Old.isBaseVirtual(),
                                              Left, Value, Right, {});
    if (Old.isIndirectMemberInitializer())
      return new (Context) CXXCtorInitializer(Context, Old.getIndirectMember(),
                                              Old.getMemberLocation(), Left, Value, Right);
    return new (Context)
        CXXCtorInitializer(Context, Old.getMember(), Old.getMemberLocation(), Left, Value, Right);
  }

  ASTContext &Context;
  llvm::DenseSet<const Decl *> Done;
  /// In code that may have been evaluated while it was parsed.
  bool IsFolded = false;
  unsigned Edits = 0;
};

} // namespace

void broadcastScalars(const UserCode &Code) {
  Broadcaster Editor(Code.Context);
  for (const auto *Variables : {&Code.Constants, &Code.Globals})
    for (VarDecl *Each : *Variables)
      Editor.edit(*Each);
  for (FunctionDecl *Function : Code.Functions)
    Editor.edit(*Function);
}

} // namespace gpurace::frontend
