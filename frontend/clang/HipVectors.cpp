#include "frontend/clang/HipVectors.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/Regex.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

bool isVectorOfOneScalar(const InitListExpr &List) {
  static const llvm::Regex IsVector("^(u?(char|short|int|long|longlong)|float|double)[234]$");
  const RecordDecl *Vector = List.getType()->getAsRecordDecl();
  return Vector && isInLibrary(*Vector) && Vector->getIdentifier() &&
         IsVector.match(Vector->getName()) && List.getNumInits() > 1 &&
         isa<ImplicitValueInitExpr>(List.getInit(1));
}

Expr *broadcast(ASTContext &Context, InitListExpr &List) {
  Expr *Scalar = List.getInit(0);
  const bool RunsOnce = Scalar->HasSideEffects(Context);
  if (RunsOnce)
    Scalar = new (Context)
        OpaqueValueExpr(Scalar->getExprLoc(), Scalar->getType(), VK_PRValue, OK_Ordinary, Scalar);
  auto *Full = new (Context)
      InitListExpr(Context, List.getLBraceLoc(), SmallVector<Expr *>(List.getNumInits(), Scalar),
                   List.getRBraceLoc());
  Full->setType(List.getType());
  if (!RunsOnce)
    return Full;
  return PseudoObjectExpr::Create(Context, &List, {Scalar, Full}, /*resultIndex=*/1);
}

/// What takes the place of `Code`, whose parts are changed where they are.
Stmt *edited(ASTContext &Context, Stmt *Code) {
  if (!Code || isa<PseudoObjectExpr>(Code))
    return Code;
  // Each use of a default value stands for the one expression of its declaration.
  Expr *Default = nullptr;
  if (auto *Use = dyn_cast<CXXDefaultInitExpr>(Code))
    Default = Use->getExpr();
  else if (auto *Passed = dyn_cast<CXXDefaultArgExpr>(Code))
    Default = Passed->getExpr();
  if (Stmt *Now = edited(Context, Default); Now != Default)
    return Now;
  for (Stmt *&Child : Code->children())
    Child = edited(Context, Child);
  auto *List = dyn_cast<InitListExpr>(Code);
  return List && isVectorOfOneScalar(*List) ? broadcast(Context, *List) : Code;
}

void editInitialisers(ASTContext &Context, CXXConstructorDecl &Constructor) {
  for (CXXCtorInitializer *&Each : Constructor.inits())
    if (auto *Now = cast_or_null<Expr>(edited(Context, Each->getInit()));
        Now != Each->getInit() && Each->isMemberInitializer())
      Each = new (Context) CXXCtorInitializer(Context, Each->getMember(), Each->getMemberLocation(),
                                              Each->getLParenLoc(), Now, Each->getRParenLoc());
}

} // namespace

void broadcastScalars(const UserCode &Code) {
  ASTContext &Context = Code.Context;
  for (FunctionDecl *Function : Code.Functions) {
    edited(Context, Function->getBody());
    if (auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
      editInitialisers(Context, *Constructor);
  }
  // Setting an initialiser also drops the value that Clang has computed from it.
  for (const auto *Variables : {&Code.Globals, &Code.Constants})
    for (VarDecl *Each : *Variables)
      if (Each->hasInit() && Each->getType()->getBaseElementTypeUnsafe()->isRecordType()) {
        const bool IsConstant = Each->hasConstantInitialization();
        Each->setInit(cast<Expr>(edited(Context, Each->getInit())));
        if (SmallVector<PartialDiagnosticAt> Notes; IsConstant)
          Each->checkForConstantInitialization(Notes);
      }
}

} // namespace gpurace::frontend
