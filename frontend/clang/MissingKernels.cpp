#include "frontend/clang/ErrorRecovery.h"
#include "frontend/clang/ParseLog.h"
#include "frontend/clang/Unseen.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

using Word = ParseLog::Word;

/// Such as `cudaLaunchKernel` and `cudaLaunchCooperativeKernel`.
bool namesLaunchCall(const IdentifierInfo *Name, StringRef Prefix) {
  return Name && Name->getName().starts_with(Prefix) && Name->getName().contains("Kernel");
}

struct Launches : DynamicRecursiveASTVisitor {
  /// The `<<<`, or the name of the runtime's function, of each launch.
  llvm::DenseSet<SourceLocation> Sites;
  llvm::MapVector<const FunctionDecl *, SourceLocation> Undefined;
  std::vector<const CallExpr *> ByDriver;
  std::vector<const VarDecl *> Variables;

  bool VisitVarDecl(VarDecl *Variable) override {
    Variables.push_back(Variable);
    return true;
  }

  bool VisitCallExpr(CallExpr *Call) override {
    const FunctionDecl *Callee = Call->getDirectCallee();
    if (const auto *Launch = dyn_cast<CUDAKernelCallExpr>(Call); Launch && Launch->getConfig())
      Sites.insert(Launch->getConfig()->getBeginLoc());
    else if (Callee && namesLaunchCall(Callee->getIdentifier(), "cudaLaunch"))
      Sites.insert(Call->getCallee()->getExprLoc());
    else if (Callee && namesLaunchCall(Callee->getIdentifier(), "cuLaunch"))
      ByDriver.push_back(Call);
    return true;
  }

  // A kernel whose address is taken may be launched through it.
  bool VisitDeclRefExpr(DeclRefExpr *Use) override {
    if (const auto *Kernel = dyn_cast<FunctionDecl>(Use->getDecl());
        Kernel && isKernel(Kernel) && !Kernel->getBody() && !Kernel->isTemplated())
      Undefined.try_emplace(Kernel->getCanonicalDecl(), Use->getLocation());
    return true;
  }
};

bool endsStatement(const Word &W) {
  return llvm::is_contained({tok::semi, tok::l_brace, tok::r_brace}, W.Kind);
}

/// The name that the words end in, before any template arguments.
const IdentifierInfo *calleeAtEnd(ArrayRef<Word> Words) {
  int Depth = 0;
  for (const Word &W : llvm::reverse(Words)) {
    if (endsStatement(W) || (Depth <= 0 && W.Name))
      return W.Name;
    Depth += (W.Kind == tok::greater) + 2 * (W.Kind == tok::greatergreater) - (W.Kind == tok::less);
  }
  return nullptr;
}

/// The statement that holds the word at `Index`, from its start or the last brace before that word.
ArrayRef<Word> statementAround(ArrayRef<Word> Words, size_t Index) {
  size_t First = Index, Last = Index;
  while (First > 0 && !endsStatement(Words[First - 1]))
    --First;
  for (int Depth = 0; Last < Words.size(); ++Last) {
    Depth += (Words[Last].Kind == tok::l_brace) - (Words[Last].Kind == tok::r_brace);
    if (Depth < 0 || (Depth == 0 && Words[Last].Kind == tok::semi))
      break;
  }
  return Words.slice(First, Last - First);
}

/// Whether the words start with a lambda whose head is or holds a macro that is not defined, as in
/// `, KOKKOS_LAMBDA(int i) {` and `] RAJA_DEVICE(int i) {`.
bool startsMacroLambda(ArrayRef<Word> Words) {
  if (Words.size() < 3 || !Words[1].Name || Words[2].Kind != tok::l_paren ||
      !llvm::is_contained({tok::comma, tok::l_paren, tok::equal, tok::r_square}, Words[0].Kind))
    return false;
  int Depth = 0;
  for (const Word &W : Words.drop_front(2)) {
    if (Depth == 0 && &W != &Words[2])
      return llvm::is_contained({tok::l_brace, tok::kw_mutable}, W.Kind);
    Depth += (W.Kind == tok::l_paren) - (W.Kind == tok::r_paren);
  }
  return false;
}

/// The statements of host code that do not compile and mention a functor for the device, such as a
/// call into a library whose header is missing.
void addLostFunctors(const UserCode &Code, const ParseLog &Log, ArrayRef<const VarDecl *> Variables,
                     std::vector<UnseenKernel> &Missing) {
  llvm::DenseSet<const Decl *> Functors;
  llvm::DenseSet<const IdentifierInfo *> Names;
  for (const FunctionDecl *Function :
       llvm::concat<FunctionDecl *const>(Code.Functions, Code.Patterns))
    if (const auto *Method = dyn_cast<CXXMethodDecl>(Function);
        Method && Method->getOverloadedOperator() == OO_Call && isMarkedDevice(*Method)) {
      Functors.insert(Method->getParent());
      Names.insert(Method->getParent()->getIdentifier());
    }
  for (const VarDecl *Variable : Variables)
    if (Functors.contains(Variable->getType()->getAsCXXRecordDecl()))
      Names.insert(Variable->getIdentifier());

  const SourceManager &Sources = Code.Context.getSourceManager();
  ArrayRef<Word> Words = Log.Words;
  llvm::DenseMap<SourceLocation, size_t> Positions;
  for (auto [Index, Next] : llvm::enumerate(Words))
    Positions.try_emplace(Next.Where, Index);
  for (const ParseLog::Error &Error : Log.Errors) {
    auto Position = Positions.find(Error.Places.front());
    if (Position == Positions.end())
      continue;
    ArrayRef<Word> Statement = statementAround(Words, Position->second);
    bool HasFunctor = false, IsLaunch = false;
    for (auto [Index, Next] : llvm::enumerate(Statement)) {
      HasFunctor |= Next.Name &&
                    (Names.contains(Next.Name) || (Next.IsAttribute && Next.Name->isStr("device")));
      HasFunctor |= startsMacroLambda(Statement.drop_front(Index));
      IsLaunch |= Next.Kind == tok::lesslessless;
    }
    auto HoldsIt = [&](const FunctionDecl *Function) {
      SourceRange Body = Function->getBody()->getSourceRange();
      return runsOnHost(*Function) && Body.isValid() &&
             Sources.isPointWithin(Position->first, Body.getBegin(), Body.getEnd());
    };
    if (!HasFunctor || IsLaunch || llvm::none_of(Code.Functions, HoldsIt))
      continue;
    const IdentifierInfo *Name =
        calleeAtEnd(Statement.take_until([](const Word &W) { return W.Kind == tok::l_paren; }));
    Missing.push_back(
        {Name ? Name->getName().str() : "(unnamed)", locationOf(Sources, Statement.front().Where),
         "a functor in a statement that does not compile: " + Error.Messages.front().Message});
  }
}

} // namespace

std::vector<UnseenKernel> missingKernels(const UserCode &Code, const ParseLog &Log,
                                         const ErrorRecovery &Recovery) {
  const SourceManager &Sources = Code.Context.getSourceManager();
  Launches Found;
  for (FunctionDecl *Function : Code.Functions)
    Found.TraverseStmt(Function->getBody());
  for (VarDecl *Variable : Code.Globals)
    Found.TraverseStmt(Variable->getInit());

  std::vector<UnseenKernel> Missing;
  for (auto [Kernel, Where] : Found.Undefined)
    Missing.push_back({sourceName(*Kernel), locationOf(Sources, Where),
                       "a launch of a kernel whose definition was not found",
                       mangledName(*Kernel)});
  for (const CallExpr *Call : Found.ByDriver)
    Missing.push_back({sourceName(*Call->getDirectCallee()),
                       locationOf(Sources, Call->getBeginLoc()),
                       "a launch of a kernel that is chosen when the program runs", "", false,
                       /*IsByHandle=*/true});
  if (Log.Errors.empty())
    return Missing;
  addLostFunctors(Code, Log, Found.Variables, Missing);

  // A kernel that is no template is checked for every size when its launch is lost. Of a template,
  // the instantiation is lost too.
  llvm::DenseSet<const IdentifierInfo *> Checked;
  for (const FunctionDecl *Kernel : Code.Kernels)
    if (!Kernel->getPrimaryTemplate())
      Checked.insert(Kernel->getIdentifier());
  llvm::DenseSet<const FunctionDecl *> Instantiated;
  for (const FunctionDecl *Function : Code.Functions)
    Instantiated.insert(Function->getTemplateInstantiationPattern());
  for (FunctionDecl *Pattern : Code.Patterns)
    if (!Instantiated.contains(Pattern) && !Recovery.hasHiddenUse(*Pattern))
      Found.TraverseStmt(Pattern->getBody());

  ArrayRef<Word> Words = Log.Words;
  for (auto [Index, Next] : llvm::enumerate(Words)) {
    bool IsCall = namesLaunchCall(Next.Name, "cudaLaunch");
    if ((!IsCall && Next.Kind != tok::lesslessless) || Found.Sites.contains(Next.Where) ||
        Sources.isInSystemHeader(Next.Where))
      continue;
    const ir::Note *Cause = Recovery.causeAt(Next.Where);
    const IdentifierInfo *Name = IsCall ? Next.Name : calleeAtEnd(Words.take_front(Index));
    auto IsChecked = [&](const Word &W) { return Checked.contains(W.Name); };
    if (!Cause || Checked.contains(Name) ||
        (IsCall && llvm::any_of(Words.drop_front(Index).take_until(endsStatement), IsChecked)))
      continue;
    Missing.push_back({Name ? Name->getName().str() : "(unnamed)", locationOf(Sources, Next.Where),
                       "a launch that was lost to " + Cause->Message});
  }
  return Missing;
}

} // namespace gpurace::frontend
