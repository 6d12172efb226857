#include "frontend/clang/ErrorRecovery.h"

#include "frontend/clang/ParseLog.h"
#include "support/Budgets.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

#include <deque>

using namespace clang;
using Level = gpurace::ir::Diagnostic::Level;

namespace gpurace::frontend {
namespace {

/// The places of the names that Clang resolved. `Local` are those of fields and local variables.
struct ResolvedNames : DynamicRecursiveASTVisitor {
  llvm::DenseSet<SourceLocation> Any, Local;

  bool VisitDeclRefExpr(DeclRefExpr *Use) override {
    return add(Use->getLocation(), *Use->getDecl());
  }
  bool VisitMemberExpr(MemberExpr *Use) override {
    return add(Use->getMemberLoc(), *Use->getMemberDecl());
  }
  bool VisitDeclaratorDecl(DeclaratorDecl *D) override { return add(D->getLocation(), *D); }
  bool add(SourceLocation Where, const ValueDecl &D) {
    if (D.isInvalidDecl())
      return true;
    Any.insert(Where);
    if (isa<FieldDecl>(D) || (isa<VarDecl>(D) && cast<VarDecl>(D).isLocalVarDeclOrParm()))
      Local.insert(Where);
    return true;
  }
};

} // namespace

class ErrorPropagation {
public:
  ErrorPropagation(const ParseLog &Log, const UserCode &Code, ErrorRecovery &Result)
      : Log(Log), Words(Log.Words), Sources(Code.Context.getSourceManager()), Result(Result),
        Owners(Words.size()), HasNoHost(Code.Context.getLangOpts().OpenCL) {
    for (const FunctionDecl *Function : Code.Declarations)
      if (const FunctionDecl *Pattern = Function->getTemplateInstantiationPattern(false);
          Pattern && (Function->isReferenced() || Function->hasBody() || Function->isInvalidDecl()))
        Instantiated.insert(Pattern->getCanonicalDecl());
    for (auto [Index, Word] : llvm::enumerate(Words))
      Positions.try_emplace(Word.Where, Index);
    divide(*Code.Context.getTranslationUnitDecl());
    fillGaps();
    for (FunctionDecl *Function : Code.Functions)
      if (!Function->isInvalidDecl())
        Resolved.TraverseDecl(Function);
    // In a template, only the instantiations show whether a use survived.
    llvm::DenseSet<SourceLocation> Survived = Resolved.Any;
    for (FunctionDecl *Pattern : Code.Patterns)
      Resolved.TraverseDecl(Pattern);
    Resolved.Any = std::move(Survived);
    for (auto [Word, Owner] : llvm::zip(Words, Owners))
      if (Word.Name) {
        Owner->Words.push_back(&Word);
        if (!Resolved.Local.contains(Word.Where) && !Owner->IsGap)
          Mentions[Word.Name].push_back(Owner);
      }
  }

  void run() {
    for (const ParseLog::Error &Error : Log.Errors)
      judge(Error);
    llvm::append_range(Result.Diagnostics, DeviceErrors);
    if (Unshown > 0)
      Result.Diagnostics.push_back(
          {Level::Note, {}, std::to_string(Unshown) + " more errors are not shown"});
    for (const ParseLog::Doubt &Doubt : Log.Doubts)
      applyDoubt(Doubt);
    for (Unit &Each : Units)
      if (!Each.Cause)
        Each.Cause = Each.OwnCause;
    for (auto [Word, Owner] : llvm::zip(Words, Owners))
      if (Owner->Cause)
        Result.CauseAt[Word.Where.getRawEncoding()] = *Owner->Cause;
    for (const Unit &Affected : Units)
      if (Affected.Cause)
        for (const ParseLog::Word *Word : Affected.Words)
          if (!Resolved.Any.contains(Word->Where))
            hideUse(Word->Name);
    noteLostKernels();
  }

private:
  /// A declaration of a namespace, a function of a class, or the tokens between two of those.
  struct Unit {
    SmallVector<const IdentifierInfo *, 1> Declares;
    std::vector<const ParseLog::Word *> Words;
    bool IsGap = false, IsFunction = false, IsTemplate = false;
    bool IsKernel = false, OnDevice = false, OnHost = false;
    /// A template that nothing instantiates, which nvcc does not even parse.
    bool IsUninstantiated = false;
    SourceRange Body;
    /// An operator function, which `a + b` calls without naming it.
    bool IsNameless = false;
    std::optional<unsigned> Cause;
    /// An error that affects this alone.
    std::optional<unsigned> OwnCause;
    bool isHostFunction() const { return IsFunction && !OnDevice; }
  };

  /// The token at `Where`, or the last one before it.
  std::optional<size_t> positionOf(SourceLocation Where) const {
    if (auto Found = Positions.find(Where); Found != Positions.end())
      return Found->second;
    if (Where.isInvalid() || Sources.isLoadedSourceLocation(Where) || Words.empty())
      return std::nullopt;
    Where = Sources.getExpansionLoc(Where);
    const auto *After = llvm::partition_point(Words, [&](const ParseLog::Word &Word) {
      return !Sources.isBeforeInTranslationUnit(Where, Sources.getExpansionLoc(Word.Where));
    });
    return std::max<ptrdiff_t>(After - Words.begin() - 1, 0);
  }

  static void addNames(Unit &To, const Decl &D) {
    if (const auto *Named = dyn_cast<NamedDecl>(&D); Named && Named->getIdentifier())
      To.Declares.push_back(Named->getIdentifier());
    if (const auto *Enumeration = dyn_cast<EnumDecl>(&D))
      for (const Decl *Enumerator : Enumeration->enumerators())
        addNames(To, *Enumerator);
    const auto *Class = dyn_cast<CXXRecordDecl>(D.getDeclContext());
    if (To.Declares.empty() && Class)
      addNames(To, *Class);
    To.IsNameless = To.Declares.empty() && D.getAsFunction();
  }

  void divide(const DeclContext &Scope) {
    for (const Decl *D : Scope.noload_decls()) {
      if (D->isImplicit() || D->isFromASTFile())
        continue;
      if (isa<NamespaceDecl, LinkageSpecDecl>(D)) {
        divide(*cast<DeclContext>(D));
        continue;
      }
      const auto *Template = dyn_cast<TemplateDecl>(D);
      const Decl *Inner =
          Template && Template->getTemplatedDecl() ? Template->getTemplatedDecl() : D;
      const auto *Function = dyn_cast<FunctionDecl>(Inner);
      if (const auto *Class = dyn_cast<CXXRecordDecl>(Inner))
        divide(*Class);
      std::optional<size_t> First = positionOf(D->getBeginLoc()), Last = positionOf(D->getEndLoc());
      if (!First || !Last || (Scope.isRecord() && !(Function && Function->hasBody())))
        continue;
      // `typedef struct { } T;` and `int a, b;` are several declarations in one.
      Unit *Owner = Function ? nullptr : Owners[std::min(*First + 1, *Last)];
      if (!Owner || Owner->IsFunction)
        Owner = &Units.emplace_back();
      addNames(*Owner, *Inner);
      // A constant expression or a deduced type can carry an error anywhere.
      Owner->IsFunction = Function && !Function->isConstexpr() &&
                          !Function->getDeclaredReturnType()->getContainedAutoType();
      // So can a specialisation that Clang refused: a call on either side then goes to the
      // template.
      Owner->IsFunction &=
          !(D->isInvalidDecl() && Function && Function->getNumTemplateParameterLists() > 0);
      Owner->IsTemplate = Inner->isTemplated();
      if (const Stmt *Body = Function ? Function->getBody() : nullptr)
        Owner->Body = Body->getSourceRange();
      if (const auto *Generic = dyn_cast<FunctionTemplateDecl>(D))
        Owner->IsUninstantiated = !Generic->isInvalidDecl() && Generic->specializations().empty();
      if (Function && Owner->IsFunction && Function->getParent()->isDependentContext())
        Owner->IsUninstantiated =
            !Function->isInvalidDecl() && !Instantiated.contains(Function->getCanonicalDecl());
      // An error can cut a declaration short, so it runs on to its semicolon.
      if (!Function)
        while (*Last + 1 < Words.size() && Words[*Last].Kind != tok::semi)
          ++*Last;
      claim(*Owner, *First, *Last);
    }
  }

  /// The attributes are read from the tokens, since a broken declaration may have lost them.
  void claim(Unit &Owner, size_t First, size_t Last) {
    bool InHead = true;
    for (size_t I = First; I <= Last; ++I) {
      if (Owners[I])
        continue;
      Owners[I] = &Owner;
      Owner.OnDevice |= HasNoHost;
      Owner.IsKernel |= Words[I].Kind == tok::kw___kernel;
      InHead &= Owner.IsGap || Words[I].Kind != tok::l_brace;
      if (!InHead || !Words[I].Name || !Words[I].IsAttribute)
        continue;
      StringRef Attribute = Words[I].Name->getName();
      Owner.IsKernel |= Attribute == "global";
      Owner.OnDevice |= llvm::is_contained({"global", "device", "constant", "shared"}, Attribute);
      Owner.OnHost |= Attribute == "host";
    }
  }

  void fillGaps() {
    for (size_t First = 0; First < Words.size(); ++First) {
      if (Owners[First])
        continue;
      Unit &Gap = Units.emplace_back(Unit{.IsGap = true});
      size_t Last = First;
      for (int Depth = 0; Last < Words.size() && !Owners[Last]; ++Last) {
        tok::TokenKind Kind = Words[Last].Kind;
        Depth += (Kind == tok::l_paren || Kind == tok::l_brace) -
                 (Kind == tok::r_paren || Kind == tok::r_brace);
        bool Qualifies = Last + 1 < Words.size() && Words[Last + 1].Kind == tok::coloncolon;
        if (Depth <= 0 && Words[Last].Name && !Qualifies)
          Gap.Declares.push_back(Words[Last].Name);
      }
      claim(Gap, First, Last - 1);
    }
  }

  /// Marks `Origin` and all that mention it, directly or not. True if that marks a user's kernel.
  bool spread(Unit &Origin, unsigned Cause) {
    bool ReachesKernel = false;
    for (SmallVector<Unit *> Work = {&Origin}; !Work.empty();) {
      Unit &Next = *Work.pop_back_val();
      ReachesKernel |= Next.IsKernel && !Next.IsUninstantiated && isUsers(Next);
      if (Next.Cause)
        continue;
      Next.Cause = Cause;
      if (Next.IsNameless && Next.OnDevice)
        for (Unit &Other : Units)
          if (Other.OnDevice)
            Work.push_back(&Other);
      for (const IdentifierInfo *Name : Next.Declares)
        for (Unit *User : Mentions.lookup(Name))
          if (User->isHostFunction() ? !Next.IsFunction || hidesCall(*User, Name)
                                     : !Next.isHostFunction() && !Next.IsKernel)
            Work.push_back(User);
    }
    return ReachesKernel;
  }

  bool hidesCall(const Unit &Caller, const IdentifierInfo *Name) const {
    return llvm::any_of(Caller.Words, [&](const ParseLog::Word *Word) {
      return Word->Name == Name && !Resolved.Any.contains(Word->Where);
    });
  }

  bool isUsers(const Unit &U) const {
    return !U.Words.empty() && !Sources.isInSystemHeader(U.Words.back()->Where);
  }

  void judge(const ParseLog::Error &Error) {
    const ir::Diagnostic &Message = Error.Messages.front();
    Result.Causes.push_back({Message.Where, "an error that could change it: " + Message.Message});
    const unsigned Cause = Result.Causes.size() - 1;
    bool Located = false, OnDevice = false, IsFatal = false;
    for (SourceLocation Where : Error.Places) {
      std::optional<size_t> Position = positionOf(Where);
      if (!Position)
        continue;
      Located = true;
      Unit &Owner = *Owners[*Position];
      // The body of a template that is never used changes nothing else.
      if (Owner.IsUninstantiated && Owner.IsFunction && Error.Places.size() == 1 &&
          Owner.Body.isValid() &&
          Sources.isPointWithin(Where, Owner.Body.getBegin(), Owner.Body.getEnd())) {
        Owner.OwnCause = Cause;
        continue;
      }
      bool ReachesKernel = spread(Owner, Cause);
      // With a header missing, device code that no kernel needs may be fine.
      OnDevice |= Owner.OnDevice && !Owner.IsUninstantiated && isUsers(Owner) &&
                  (ReachesKernel || (!Owner.OnHost && Log.MissingHeaders.empty()));
      IsFatal |= llvm::any_of(Owner.Declares, [](const IdentifierInfo *Name) {
        return Name->getName().starts_with(InstancePrefix);
      });
    }
    // The preprocessor's and the command line's errors have no declaration to be confined to.
    IsFatal |= !Located || !Error.IsParsers;
    // Nor has one whose function runs on into the others.
    IsFatal |= (OnDevice || Error.Id == diag::err_expected) && !HasMatchingBraces;
    Result.DeviceCodeCompiles &= !IsFatal;
    const bool StaysError = IsFatal || OnDevice;
    if (++(StaysError ? ErrorCount : ToleratedCount) > budget::ErrorsShown)
      ++Unshown;
    else if (StaysError)
      llvm::append_range(DeviceErrors, Error.Messages);
    else
      Result.Diagnostics.push_back(
          {Level::Warning, Message.Where, "outside the kernels: " + Message.Message});
  }

  void applyDoubt(const ParseLog::Doubt &Doubt) {
    Result.Causes.push_back(Doubt.Why);
    unsigned Cause = Result.Causes.size() - 1;
    // A declaration that the `#if` or the `#endif` cuts through may gain or lose a part.
    for (SourceLocation Edge : {Doubt.Text.getBegin(), Doubt.Text.getEnd()})
      if (std::optional<size_t> Before = positionOf(Edge))
        if (*Before + 1 < Words.size() && Owners[*Before] == Owners[*Before + 1] &&
            !Owners[*Before]->IsGap)
          spread(*Owners[*Before], Cause);
    if (!Doubt.HasAlternative)
      return;
    for (auto [Word, Owner] : llvm::zip(Words, Owners))
      if (!Owner->Cause && !Owner->IsGap && comesFrom(Word.Where, Doubt.Text))
        spread(*Owner, Cause);
  }

  /// Whether a token, or a macro on the way to it, was written in `Text`.
  bool comesFrom(SourceLocation Where, SourceRange Text) const {
    SourceLocation Spelt = Sources.getSpellingLoc(Where);
    return (Text.getBegin() <= Spelt && Spelt <= Text.getEnd()) ||
           (Where.isMacroID() &&
            comesFrom(Sources.getImmediateExpansionRange(Where).getBegin(), Text));
  }

  /// Notes that Clang may have dropped a use of `Name`. A dropped use of a template also loses all
  /// that its instantiation would have used.
  void hideUse(const IdentifierInfo *Name) {
    if (!Result.HiddenUses.insert(Name).second)
      return;
    for (const Unit *User : Mentions.lookup(Name))
      if (User->IsTemplate && !User->OnDevice && isUsers(*User) &&
          llvm::is_contained(User->Declares, Name))
        for (const ParseLog::Word *Word : User->Words)
          if (!Resolved.Local.contains(Word->Where))
            hideUse(Word->Name);
  }

  void noteLostKernels() {
    Result.LosesKernel = llvm::any_of(Units, [](const Unit &Each) {
      return Each.Cause && Each.IsKernel && !Each.IsUninstantiated;
    });
    // A template that only such a kernel calls has no instantiation to show what it launches.
    for (const Unit &User : Units)
      if (Result.LosesKernel && User.OnDevice)
        for (const ParseLog::Word *Word : User.Words)
          if (!Resolved.Any.contains(Word->Where) && !llvm::is_contained(User.Declares, Word->Name))
            Result.HiddenOnDevice.insert(Word->Name);
  }

  size_t countOf(tok::TokenKind Kind) const {
    return llvm::count_if(Words, [&](const ParseLog::Word &Word) { return Word.Kind == Kind; });
  }

  /// These are shown after the warnings.
  std::vector<ir::Diagnostic> DeviceErrors;
  size_t ErrorCount = 0, ToleratedCount = 0, Unshown = 0;
  const ParseLog &Log;
  ArrayRef<ParseLog::Word> Words;
  const bool HasMatchingBraces = countOf(tok::l_brace) == countOf(tok::r_brace);
  const SourceManager &Sources;
  ErrorRecovery &Result;
  llvm::DenseMap<SourceLocation, size_t> Positions;
  std::deque<Unit> Units;
  std::vector<Unit *> Owners;
  const bool HasNoHost;
  ResolvedNames Resolved;
  /// The templates, and the functions of class templates, of which an instance is used.
  llvm::DenseSet<const FunctionDecl *> Instantiated;
  llvm::DenseMap<const IdentifierInfo *, SmallVector<Unit *, 2>> Mentions;
};

ErrorRecovery::ErrorRecovery(const ParseLog &Log, const UserCode &Code) {
  for (const ir::Note &Header : Log.MissingHeaders)
    Diagnostics.push_back({Level::Warning, Header.Where,
                           "'" + Header.Message + "' was not found; add its folder with -I"});
  if (!Log.Errors.empty() || !Log.Doubts.empty())
    ErrorPropagation(Log, Code, *this).run();
}

const ir::Note *ErrorRecovery::causeOf(const Decl &D) const {
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  return causeAt(Function ? definedAt(*Function) : D.getLocation());
}

const ir::Note *ErrorRecovery::causeAt(SourceLocation Token) const {
  auto Found = CauseAt.find(Token.getRawEncoding());
  return Found == CauseAt.end() ? nullptr : &Causes[Found->second];
}

bool ErrorRecovery::hasLostLaunch(const NamedDecl &Kernel) const {
  return HiddenOnDevice.contains(Kernel.getIdentifier());
}

bool ErrorRecovery::hasHiddenUse(const NamedDecl &D) const {
  return HiddenUses.contains(D.getIdentifier());
}

} // namespace gpurace::frontend
