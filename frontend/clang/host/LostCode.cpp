// Clang generates no code for a statement with an error, and drops some such statements from the
// tree. Their tokens are still in the log. So each place where a name was not resolved gets a call
// of `__gpurace_lost(0, &a, &b)`, with the variables of those names.
#include "frontend/clang/host/HostEmit.h"

#include "frontend/clang/ErrorRecovery.h"
#include "frontend/clang/ParseLog.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "llvm/ADT/ScopeExit.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

using Word = ParseLog::Word;
using Words = ArrayRef<Word>;

/// Ends its walk at the first thing for which no code can be generated.
struct FaultFinder : DynamicRecursiveASTVisitor {
  explicit FaultFinder(const llvm::DenseSet<const Decl *> &Gone) : Gone(Gone) {
    ShouldVisitImplicitCode = true;
  }

  bool isSound(const Decl *D) const { return !D->isInvalidDecl() && !Gone.contains(D); }
  bool VisitExpr(Expr *E) override { return !E->containsErrors() && !E->isTypeDependent(); }
  bool VisitDeclRefExpr(DeclRefExpr *Use) override { return isSound(Use->getDecl()); }
  bool VisitMemberExpr(MemberExpr *Use) override { return isSound(Use->getMemberDecl()); }
  bool VisitVarDecl(VarDecl *D) override { return isSound(D) && !D->getType()->containsErrors(); }
  /// Its body is a function of its own.
  bool TraverseLambdaExpr(LambdaExpr *Lambda) override {
    return VisitExpr(Lambda) && isSound(Lambda->getLambdaClass()) &&
           llvm::all_of(Lambda->capture_inits(), [&](Expr *Each) { return TraverseStmt(Each); });
  }

  const llvm::DenseSet<const Decl *> &Gone;
};

class Mender {
public:
  Mender(const UserCode &Code, const ParseLog &Log)
      : Code(Code), Context(Code.Context), All(Log.Words) {
    for (const auto [Index, Each] : llvm::enumerate(All))
      Positions.try_emplace(Each.Where, Index);
  }

  void mend(FunctionDecl &Damaged) {
    Function = &Damaged;
    Visible.assign(Damaged.param_begin(), Damaged.param_end());
    HasLostJump = false;
    auto *Body = dyn_cast<CompoundStmt>(Damaged.getBody());
    const Words Whole = wordsOf(Damaged.getSourceRange());
    auto *Constructor = dyn_cast<CXXConstructorDecl>(&Damaged);
    const bool StartsBadly =
        Constructor && (!Constructor->inits().empty() &&
                        llvm::any_of(Constructor->inits(), [&](CXXCtorInitializer *Each) {
                          return isBroken(Each->getInit());
                        }));
    Stmt *Mended = Body && !StartsBadly ? block(*Body) : nullptr;
    if (Mended && !HasLostJump)
      return Damaged.setBody(Mended);
    if (Constructor)
      Constructor->setNumCtorInitializers(0);
    Visible.resize(Damaged.getNumParams());
    Damaged.setBody(compound({marker(Whole, Damaged.getLocation(), /*Returns=*/true)},
                             Damaged.getSourceRange()));
  }

  void hide(SourceRange Range) {
    for (const Word &Each : wordsOf(Range))
      Hidden.insert(Each.Name);
  }

  Names Hidden;

private:
  bool isBroken(Stmt *S) const { return S && !FaultFinder(Gone).TraverseStmt(S); }

  Words wordsOf(SourceRange Range) const {
    const auto First = Positions.find(Range.getBegin()), Last = Positions.find(Range.getEnd());
    if (First == Positions.end() || Last == Positions.end() || Last->second < First->second)
      return {};
    return All.slice(First->second, Last->second - First->second + 1);
  }

  CompoundStmt *compound(ArrayRef<Stmt *> Steps, SourceRange Range) const {
    return CompoundStmt::Create(Context, Steps, {}, Range.getBegin(), Range.getEnd());
  }

  Expr *addressOf(VarDecl &Variable, SourceLocation Where) const {
    const QualType Type = Variable.getType().getNonReferenceType();
    Variable.setIsUsed();
    Expr *Use = DeclRefExpr::Create(Context, {}, {}, &Variable, false, Where, Type, VK_LValue);
    // Unknown code can change what a constant pointer leads to, but not the constant.
    if (Type.isConstQualified() && Type->isScalarType())
      return ImplicitCastExpr::Create(Context, Type.getUnqualifiedType(), CK_LValueToRValue, Use,
                                      nullptr, VK_PRValue, {});
    return UnaryOperator::Create(Context, Use, UO_AddrOf, Context.getPointerType(Type), VK_PRValue,
                                 OK_Ordinary, Where, false, {});
  }

  Expr *marker(Words Lost, SourceLocation Where, bool Returns = false) {
    SmallVector<Expr *> Arguments{
        IntegerLiteral::Create(Context, llvm::APInt(32, 0), Context.IntTy, Where)};
    Names Mentioned;
    bool HasLoop = false;
    for (const Word &Each : Lost) {
      Mentioned.insert(Each.Name);
      Returns |= Each.Kind == tok::kw_return;
      HasLoop |=
          llvm::is_contained({tok::kw_for, tok::kw_while, tok::kw_do, tok::kw_switch}, Each.Kind);
      HasLostJump |=
          Each.Kind == tok::kw_goto || Each.Kind == tok::kw_case
              ? !HasLoop || Each.Kind == tok::kw_goto
              : !HasLoop && (Each.Kind == tok::kw_break || Each.Kind == tok::kw_continue);
    }
    Hidden.insert_range(Mentioned);
    auto Add = [&](VarDecl *Each) {
      const QualType Type = Each->getType();
      if ((Mentioned.contains(Each->getIdentifier()) || Lost.empty()) && !Each->isInvalidDecl() &&
          !Gone.contains(Each) && !Type->isDependentType() && !Type->isUndeducedType() &&
          !Each->isTemplated() && !(Type.isConstQualified() && Type->isArithmeticType()))
        Arguments.push_back(addressOf(*Each, Where));
    };
    llvm::for_each(Visible, Add);
    for (VarDecl *Each : Code.Globals)
      if (!Each->isStaticLocal() && !Lost.empty())
        Add(Each);
    if (const auto *Method = dyn_cast<CXXMethodDecl>(Function);
        Method && Method->isImplicitObjectMemberFunction() && !Method->getParent()->isLambda())
      Arguments.push_back(
          CXXThisExpr::Create(Context, Where, Method->getThisType(), /*IsImplicit=*/true));
    auto *Callee =
        Context.getTranslationUnitDecl()
            ->lookup(&Context.Idents.get(Returns ? host::LostReturn : host::LostStatement))
            .find_first<FunctionDecl>();
    Expr *Name =
        DeclRefExpr::Create(Context, {}, {}, Callee, false, Where, Callee->getType(), VK_LValue);
    Name = ImplicitCastExpr::Create(Context, Context.getPointerType(Callee->getType()),
                                    CK_FunctionToPointerDecay, Name, nullptr, VK_PRValue, {});
    return CallExpr::Create(Context, Name, Arguments, Callee->getReturnType(), VK_PRValue, Where,
                            {});
  }

  Expr *condition(Expr *Old, SourceLocation Where) {
    if (!isBroken(Old))
      return Old;
    Expr *Call = marker(wordsOf(Old->getSourceRange()), Where);
    return ImplicitCastExpr::Create(Context, Context.BoolTy, CK_IntegralToBoolean, Call, nullptr,
                                    VK_PRValue, {});
  }

  /// The tokens between two places that belong to no statement of the tree.
  void addDropped(SourceLocation After, SourceLocation Before, SmallVectorImpl<Stmt *> &Steps) {
    const Words Around = wordsOf({After, Before});
    const Words Between = Around.size() > 2 ? Around.drop_front().drop_back() : Words();
    if (llvm::any_of(Between,
                     [](const Word &Each) { return Each.Name || Each.Kind == tok::kw_return; }))
      Steps.push_back(marker(Between, Between.front().Where));
  }

  CompoundStmt *block(CompoundStmt &Old) {
    const size_t Outer = Visible.size();
    SmallVector<Stmt *> Steps;
    SourceLocation Last = Old.getLBracLoc();
    for (Stmt *Each : Old.body()) {
      addDropped(Last, Each->getBeginLoc(), Steps);
      Last = Each->getEndLoc();
      add(*Each, Steps);
    }
    addDropped(Last, Old.getRBracLoc(), Steps);
    Visible.resize(Outer);
    return compound(Steps, Old.getSourceRange());
  }

  /// For the body of an `if` or a loop, which may have been dropped too.
  Stmt *nested(Stmt *Old) {
    if (!Old)
      return nullptr;
    const size_t Outer = Visible.size();
    SmallVector<Stmt *> Steps;
    add(*Old, Steps);
    Visible.resize(Outer);
    return Steps.size() == 1 ? Steps.front() : compound(Steps, Old->getSourceRange());
  }

  void declare(DeclStmt &Old, SmallVectorImpl<Stmt *> &Steps) {
    const Words Text = wordsOf(Old.getSourceRange());
    bool IsLost = false;
    for (Decl *Each : Old.decls()) {
      auto *Variable = dyn_cast<VarDecl>(Each);
      if (!Variable)
        continue;
      // A variable whose initialiser was dropped has more tokens than its name and a semicolon.
      const Words Rest = wordsOf({Variable->getEndLoc(), Old.getEndLoc()});
      const bool LostStart =
          isBroken(Variable->getInit()) ||
          (!Variable->getInit() && Rest.size() > 2 && Rest[1].Kind != tok::comma);
      IsLost |= LostStart || Variable->isInvalidDecl();
      if (Variable->isInvalidDecl() || Variable->getType()->containsErrors() ||
          (LostStart &&
           (Variable->getType()->isReferenceType() || Variable->getType()->isUndeducedType() ||
            isa<DecompositionDecl>(Variable)))) {
        Gone.insert(Variable);
        if (const auto *Parts = dyn_cast<DecompositionDecl>(Variable))
          Gone.insert_range(Parts->bindings());
        continue;
      }
      if (LostStart) {
        Variable->setInit(nullptr);
        Variable->setConstexpr(false);
        Variable->setType(Variable->getType().getUnqualifiedType());
      }
      Visible.push_back(Variable);
      Steps.push_back(new (Context)
                          DeclStmt(DeclGroupRef(Variable), Old.getBeginLoc(), Old.getEndLoc()));
    }
    if (IsLost)
      Steps.push_back(marker(Text, Old.getBeginLoc()));
  }

  /// False where the statement must go as a whole.
  bool mendInside(Stmt &Old) {
    const SourceLocation Where = Old.getBeginLoc();
    const size_t Outer = Visible.size();
    const llvm::scope_exit Left([&] { Visible.resize(Outer); });
    auto Declares = [&](Stmt *Start) {
      if (auto *Variables = dyn_cast_or_null<DeclStmt>(Start))
        for (Decl *Each : Variables->decls())
          if (auto *Variable = dyn_cast<VarDecl>(Each))
            Visible.push_back(Variable);
      return !isBroken(Start);
    };
    if (auto *If = dyn_cast<IfStmt>(&Old); If && Declares(If->getInit()) &&
                                           Declares(If->getConditionVariableDeclStmt()) &&
                                           !(If->isConstexpr() && isBroken(If->getCond()))) {
      If->setCond(condition(If->getCond(), Where));
      If->setThen(nested(If->getThen()));
      if (If->getElse())
        If->setElse(nested(If->getElse()));
    } else if (auto *While = dyn_cast<WhileStmt>(&Old);
               While && Declares(While->getConditionVariableDeclStmt())) {
      While->setCond(condition(While->getCond(), Where));
      While->setBody(nested(While->getBody()));
    } else if (auto *Do = dyn_cast<DoStmt>(&Old)) {
      Do->setBody(nested(Do->getBody()));
      Do->setCond(condition(Do->getCond(), Where));
    } else if (auto *For = dyn_cast<ForStmt>(&Old);
               For && Declares(For->getInit()) && Declares(For->getConditionVariableDeclStmt())) {
      const Words Head = wordsOf({For->getLParenLoc(), For->getRParenLoc()});
      For->setCond(condition(For->getCond(), Where));
      if (isBroken(For->getInc()) ||
          (!For->getInc() && Head.size() > 2 && Head.end()[-2].Kind != tok::semi))
        For->setInc(marker(Head, Where));
      For->setBody(nested(For->getBody()));
    } else if (auto *Each = dyn_cast<CXXForRangeStmt>(&Old); Each && Each->getCond() &&
                                                             !isBroken(Each->getRangeStmt()) &&
                                                             Declares(Each->getLoopVarStmt())) {
      Each->setBody(nested(Each->getBody()));
    } else if (auto *Switch = dyn_cast<SwitchStmt>(&Old);
               Switch && Declares(Switch->getInit()) && !isBroken(Switch->getCond())) {
      for (const SwitchCase *Case = Switch->getSwitchCaseList(); Case;
           Case = Case->getNextSwitchCase())
        if (const auto *Valued = dyn_cast<CaseStmt>(Case);
            Valued && Valued->getLHS()->containsErrors())
          return false;
      Switch->setBody(nested(Switch->getBody()));
    } else if (isa<CXXTryStmt, CXXCatchStmt>(Old) &&
               !(isa<CXXCatchStmt>(Old) && cast<CXXCatchStmt>(Old).getExceptionDecl() &&
                 cast<CXXCatchStmt>(Old).getExceptionDecl()->isInvalidDecl())) {
      for (Stmt *&Child : Old.children())
        if (auto *Inner = dyn_cast<CompoundStmt>(Child))
          Child = block(*Inner);
        else if (!mendInside(*Child))
          return false;
    } else {
      return false;
    }
    return true;
  }

  void add(Stmt &Old, SmallVectorImpl<Stmt *> &Steps) {
    if (auto *Inner = dyn_cast<CompoundStmt>(&Old))
      return Steps.push_back(block(*Inner));
    if (auto *Variables = dyn_cast<DeclStmt>(&Old))
      return declare(*Variables, Steps);
    // A label's statement may declare a variable for those that follow it.
    if (isa<SwitchCase, LabelStmt, AttributedStmt>(Old)) {
      Stmt *&Labelled =
          *std::next(Old.child_begin(), std::distance(Old.child_begin(), Old.child_end()) - 1);
      Stmt &First = *std::exchange(Labelled, new (Context) NullStmt(Old.getBeginLoc()));
      if (!isa<AttributedStmt>(Old))
        Steps.push_back(&Old);
      return add(First, Steps);
    }
    // An `if` gets an empty statement where its body was dropped.
    if (const Words Text = wordsOf(Old.getSourceRange());
        isa<NullStmt>(Old) && !Text.empty() && Text[0].Kind != tok::semi) {
      const Words Rest = Words(Text.begin(), All.end()).take_until([](const Word &Each) {
        return Each.Kind == tok::semi;
      });
      return Steps.push_back(marker(Rest, Old.getBeginLoc()));
    }
    if (mendInside(Old) || !isBroken(&Old))
      return Steps.push_back(&Old);
    Steps.push_back(marker(wordsOf(Old.getSourceRange()), Old.getBeginLoc(), isa<ReturnStmt>(Old)));
  }

  const UserCode &Code;
  ASTContext &Context;
  Words All;
  llvm::DenseMap<SourceLocation, size_t> Positions;
  /// Variables that are no longer declared.
  llvm::DenseSet<const Decl *> Gone;
  FunctionDecl *Function = nullptr;
  SmallVector<VarDecl *> Visible;
  /// A jump has lost its statement, so that the rest may no longer run as it did.
  bool HasLostJump = false;
};

} // namespace

Names replaceLostCode(const UserCode &Code, const ErrorRecovery &Recovery, const ParseLog &Log) {
  if (Log.Errors.empty())
    return {};
  Mender Fix(Code, Log);
  for (FunctionDecl *Function : Code.Functions) {
    if (!Recovery.causeOf(*Function) && !Function->isInvalidDecl())
      continue;
    if (isKernel(Function))
      Function->setBody(CompoundStmt::Create(Code.Context, {}, {}, Function->getLocation(),
                                             Function->getEndLoc()));
    else if (Function->isInvalidDecl())
      Fix.hide(Function->getSourceRange());
    else if (runsOnHost(*Function))
      Fix.mend(*Function);
  }
  Fix.Hidden.insert_range(Recovery.hiddenNames());
  Fix.Hidden.erase(nullptr);
  return std::move(Fix.Hidden);
}

} // namespace gpurace::frontend
