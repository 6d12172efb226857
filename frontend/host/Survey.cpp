#include "frontend/host/Survey.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace gpurace::frontend::launch {
namespace {

/// The variable that an expression is a part of.
const DeclRefExpr *rootOf(const Expr *E) {
  E = E->IgnoreParens();
  if (const auto *Member = dyn_cast<MemberExpr>(E); Member && !Member->isArrow())
    return rootOf(Member->getBase());
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
    if (const Expr *Array = Element->getBase()->IgnoreImpCasts(); Array->getType()->isArrayType())
      return rootOf(Array);
  return dyn_cast<DeclRefExpr>(E);
}

struct Scanner : ConstDynamicRecursiveASTVisitor {
  Mentions Found;
  llvm::DenseSet<const Expr *> Reads;

  Scanner() {
    ShouldVisitImplicitCode = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  void call(const Decl *Callee) {
    if (!Callee)
      return;
    Found.Used.insert(Callee->getCanonicalDecl());
    Found.Called.insert(Callee->getCanonicalDecl());
  }

  void assign(const Expr *Target) {
    if (const auto *Use = dyn_cast<DeclRefExpr>(Target->IgnoreParens()))
      if (const auto *Variable = dyn_cast<VarDecl>(Use->getDecl()))
        Found.Assigned.insert(Variable);
  }

  void visitCall(const CallExpr &Call) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
    call(Callee);
    // A library's call operator, such as that of `std::function`, calls what it was given.
    Found.CallsIndirectly |=
        !Callee || (Method && Method->isVirtual()) ||
        (Method && Method->getOverloadedOperator() == OO_Call && !Method->hasBody());
  }

  // A parent is visited before its children.
  bool VisitStmt(const Stmt *S) override {
    Found.HasLoop |= isa<ForStmt, WhileStmt, CXXForRangeStmt>(S) ||
                     (isa<DoStmt>(S) && !isa<IntegerLiteral, CXXBoolLiteralExpr>(
                                            cast<DoStmt>(S)->getCond()->IgnoreImpCasts()));
    if (const auto *Cast = dyn_cast<ImplicitCastExpr>(S)) {
      if (Cast->getCastKind() == CK_LValueToRValue ||
          (Cast->isGLValue() && Cast->getType().isConstQualified()))
        Reads.insert(rootOf(Cast->getSubExpr()));
    } else if (const auto *Use = dyn_cast<DeclRefExpr>(S)) {
      const auto *Variable = dyn_cast<VarDecl>(Use->getDecl());
      if (Variable ? Variable->hasGlobalStorage() : isa<FunctionDecl>(Use->getDecl()))
        Found.Used.insert(Use->getDecl()->getCanonicalDecl());
      if (Variable && !Reads.contains(Use) && !Use->getType().isConstQualified())
        Found.Written.insert(Variable->getCanonicalDecl());
    } else if (const auto *Call = dyn_cast<CallExpr>(S)) {
      visitCall(*Call);
    } else if (const auto *Construct = dyn_cast<CXXConstructExpr>(S)) {
      call(Construct->getConstructor());
      if (const CXXDestructorDecl *Destructor =
              Construct->getConstructor()->getParent()->getDestructor())
        Found.Used.insert(Destructor->getCanonicalDecl());
    } else if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
      Found.Used.insert(Lambda->getCallOperator()->getCanonicalDecl());
    } else if (const auto *Binary = dyn_cast<BinaryOperator>(S);
               Binary && Binary->isAssignmentOp()) {
      assign(Binary->getLHS());
    } else if (const auto *Step = dyn_cast<UnaryOperator>(S);
               Step && Step->isIncrementDecrementOp()) {
      assign(Step->getSubExpr());
    }
    return true;
  }
};

bool isGlobal(const VarDecl *Variable) { return Variable->hasGlobalStorage(); }

} // namespace

Mentions mentionsOf(ArrayRef<const Stmt *> Code) {
  Scanner Scan;
  for (const Stmt *Part : Code)
    Scan.TraverseStmt(Part);
  return std::move(Scan.Found);
}

Survey::Survey(const UserCode &Code) {
  for (const FunctionDecl *Function : Code.Functions) {
    SmallVector<const Stmt *> Parts = {Function->getBody()};
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
      for (const CXXCtorInitializer *Initialiser : Constructor->inits())
        Parts.push_back(Initialiser->getInit());
    Bodies[Function->getCanonicalDecl()] = mentionsOf(Parts);
  }
  for (const VarDecl *Variable : Code.Globals)
    if (Variable->getInit() && !onlyInstantiates(*Variable))
      Bodies[Variable->getCanonicalDecl()] = mentionsOf(Variable->getInit());

  llvm::DenseMap<const Decl *, SmallVector<const Decl *, 2>> Users;
  for (const auto &[Owner, Body] : Bodies) {
    for (const Decl *D : Body.Used) {
      Users[D].push_back(Owner);
      if (D != Owner)
        Used.insert(D);
      if (D != Owner && Body.Called.contains(D))
        Called.insert(D);
    }
    Written.insert_range(Body.Written);
    if (Body.CallsIndirectly || llvm::any_of(Body.Used, isKernel))
      Launchers.insert(Owner);
    if (Body.CallsIndirectly || llvm::any_of(Body.Written, isGlobal))
      Writers.insert(Owner);
  }
  for (const Decl *D : Called) {
    const auto *Callee = dyn_cast<FunctionDecl>(D);
    if (!Callee || !Code.Context.getSourceManager().isInSystemHeader(D->getLocation()))
      continue;
    const TemplateArgumentList *Own = Callee->getTemplateSpecializationArgs();
    bool Forwards = Own && llvm::any_of(Own->asArray(), [](const TemplateArgument &Given) {
                      return Given.getKind() == TemplateArgument::Pack;
                    });
    // Such as `std::move`, which calls nothing.
    if (Own && !Callee->getBuiltinID())
      lend(Own->asArray(), Forwards ? Built : Lent);
    if (const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(Callee->getParent()))
      lend(Class->getTemplateArgs().asArray(), Forwards ? Built : Lent);
  }
  for (Decls *Set : {&Launchers, &Writers})
    for (SmallVector<const Decl *> Work(Set->begin(), Set->end()); !Work.empty();)
      for (const Decl *User : Users.lookup(Work.pop_back_val()))
        if (Set->insert(User).second)
          Work.push_back(User);
}

void Survey::lend(ArrayRef<TemplateArgument> Arguments, Decls &Classes) {
  for (const TemplateArgument &Given : Arguments) {
    if (Given.getKind() == TemplateArgument::Pack)
      lend(Given.pack_elements(), Classes);
    if (Given.getKind() != TemplateArgument::Type)
      continue;
    const CXXRecordDecl *Class = Given.getAsType()
                                     .getNonReferenceType()
                                     ->getPointeeOrArrayElementType()
                                     ->getAsCXXRecordDecl();
    if (Class && Classes.insert(Class->getCanonicalDecl()).second)
      if (const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(Class))
        lend(Instance->getTemplateArgs().asArray(), Classes);
  }
}

bool Survey::mayBeCalledByLibrary(const FunctionDecl &Function) const {
  auto IsLent = [&](const CXXRecordDecl *Class) {
    return Class &&
           (Lent.contains(Class->getCanonicalDecl()) || Built.contains(Class->getCanonicalDecl()));
  };
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function))
    return Constructor->getMinRequiredArguments() == 0 || Constructor->isCopyOrMoveConstructor()
               ? IsLent(Constructor->getParent())
               : Built.contains(Constructor->getParent()->getCanonicalDecl());
  // A call operator is followed, or escapes where its object is handed over.
  if (!isa<CXXDestructorDecl>(Function) &&
      (!Function.isOverloadedOperator() || Function.getOverloadedOperator() == OO_Call))
    return false;
  return IsLent(dyn_cast<CXXRecordDecl>(Function.getParent())) ||
         llvm::any_of(Function.parameters(), [&](const ParmVarDecl *Operand) {
           return IsLent(Operand->getType().getNonReferenceType()->getAsCXXRecordDecl());
         });
}

ArrayRef<const VarDecl *> Survey::deviceVariablesOf(const FunctionDecl &Kernel) const {
  auto [Known, IsNew] = DeviceVariables.try_emplace(Kernel.getCanonicalDecl());
  llvm::SetVector<const Decl *> Reached;
  Reached.insert(Known->first);
  for (size_t I = 0; IsNew && I < Reached.size(); ++I) {
    if (const auto *Variable = dyn_cast<VarDecl>(Reached[I])) {
      if (runsOnDevice(*Variable) && !Variable->isStaticLocal())
        Known->second.push_back(Variable);
    } else if (const auto *Body = Bodies.find(Reached[I]); Body != Bodies.end()) {
      Reached.insert_range(Body->second.Used);
    }
  }
  return Known->second;
}

bool Survey::mayLaunch(const Decl &D) const { return Launchers.contains(D.getCanonicalDecl()); }
bool Survey::mayWriteGlobals(const Decl &D) const { return Writers.contains(D.getCanonicalDecl()); }
bool Survey::isUsed(const Decl &D) const { return Used.contains(D.getCanonicalDecl()); }
bool Survey::isCalled(const Decl &D) const { return Called.contains(D.getCanonicalDecl()); }
bool Survey::isWritten(const VarDecl &Global) const {
  return Written.contains(Global.getCanonicalDecl());
}

bool Survey::mayLaunch(const Mentions &Code) const {
  return Code.CallsIndirectly ||
         llvm::any_of(Code.Used, [&](const Decl *D) { return isKernel(D) || mayLaunch(*D); });
}

} // namespace gpurace::frontend::launch
