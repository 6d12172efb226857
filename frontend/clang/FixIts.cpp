// Error recovery for code that nvcc accepts and Clang does not.
#include "frontend/clang/Parse.h"
#include "frontend/clang/ParseLog.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

constexpr unsigned Redeclarations[] = {
    diag::err_redefinition,
    diag::err_redefinition_different_typedef,
    diag::err_redefinition_different_kind,
    diag::err_ovl_diff_return_type,
    diag::err_cuda_ovl_target,
    diag::err_static_non_static,
};

/// nvcc skips the constructor of a `__shared__` variable, where Clang refuses it. The second macro,
/// of the same length, declares a static variable, which `editTree` makes shared again.
constexpr StringRef Shared = "__shared__", UncheckedShared = "__gpusmem_";

class FixItFinder {
public:
  FixItFinder(const ParseLog &Log, const ASTContext &Context)
      : Log(Log), Context(Context), Sources(Context.getSourceManager()) {}

  void consider(const ParseLog::Error &Error) {
    SourceLocation Where = Error.Places.front();
    Found.NeedsAllTokens |= Where.isValid() && Sources.isLoadedSourceLocation(Where);
    for (SourceLocation Macro = Where; Macro.isMacroID();
         Macro = Sources.getImmediateMacroCallerLoc(Macro))
      Found.AssertFails |=
          Lexer::getImmediateMacroName(Macro, Sources, Context.getLangOpts()) == "assert";
    if (!llvm::is_contained(Redeclarations, Error.Id) && Error.Id != diag::err_shared_var_init)
      return;
    auto Word = llvm::find_if(llvm::reverse(Log.Words), [&](auto &W) { return W.Where == Where; });
    if (Word == Log.Words.rend() || !Word->Name)
      return;
    if (Error.Id != diag::err_shared_var_init) {
      if (Error.ClashesWithLibrary)
        Found.Clashes.push_back(Word->Name->getName().str());
      return;
    }
    for (; Word != Log.Words.rend(); ++Word)
      if (Word->Name && Word->Name->getName() == "shared" && uncheckShared(Word->Where))
        return;
  }

  /// nvcc gives a definition the `__device__` of its declaration. To Clang they are two functions.
  void inheritSides(const FunctionDecl &Definition) {
    if (isMarkedDevice(Definition) || isKernel(&Definition) ||
        Definition.isTemplateInstantiation() || !Definition.isFirstDecl() ||
        Definition.getLocation().isMacroID())
      return;
    for (const NamedDecl *Other :
         Definition.getDeclContext()->getRedeclContext()->lookup(Definition.getDeclName())) {
      const FunctionDecl *Declared = Other->getAsFunction();
      if (!Declared || !isMarkedDevice(*Declared) || Declared->isDefined() ||
          isInLibrary(*Declared) ||
          !Context.hasSameFunctionTypeIgnoringExceptionSpec(Declared->getType(),
                                                            Definition.getType()))
        continue;
      const auto *Host = Declared->getAttr<CUDAHostAttr>();
      // The lines and columns that follow stay as they were.
      SourceLocation Start = Sources.getExpansionLoc(Definition.getInnerLocStart());
      PresumedLoc Place = Sources.getPresumedLoc(Start);
      replace(Start, 0,
              (Twine(Host && !Host->isImplicit() ? " __host__" : "") + " __device__\n#line " +
               Twine(Place.getLine()) + "\n" + std::string(Place.getColumn() - 1, ' '))
                  .str());
      return;
    }
  }

  RetryReasons Found;
  SourceFiles::Edits Edits;

private:
  bool uncheckShared(SourceLocation Macro) {
    while (Macro.isMacroID()) {
      Macro = Sources.getImmediateExpansionRange(Macro).getBegin();
      SourceLocation Spelt = Sources.getSpellingLoc(Macro);
      if (StringRef(Sources.getCharacterData(Spelt)).starts_with(Shared))
        return replace(Spelt, Shared.size(), UncheckedShared.str()), true;
    }
    return false;
  }

  void replace(SourceLocation Start, size_t Length, std::string Text) {
    if (Sources.isInSystemHeader(Start))
      return;
    Found.NeedsAllTokens |= !Sources.isWrittenInMainFile(Start);
    Edits[Sources.getFilename(Start).str()][Sources.getFileOffset(Start)] = {Length,
                                                                             std::move(Text)};
  }

  const ParseLog &Log;
  const ASTContext &Context;
  const SourceManager &Sources;
};

} // namespace

RetryReasons applyFixIts(const ParseLog &Log, const UserCode &Code, SourceFiles &Files) {
  FixItFinder Search(Log, Code.Context);
  for (const ParseLog::Error &Error : Log.Errors)
    Search.consider(Error);
  for (const FunctionDecl *Function :
       llvm::concat<FunctionDecl *const>(Code.Functions, Code.Patterns))
    Search.inheritSides(*Function);
  Search.Found.AppliedFixIts = !Search.Edits.empty();
  if (Search.Found.AppliedFixIts)
    Files.edit(std::move(Search.Edits));
  return Search.Found;
}

} // namespace gpurace::frontend
