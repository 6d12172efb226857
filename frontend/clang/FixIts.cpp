#include "frontend/clang/FixIts.h"

#include "frontend/clang/ParseLog.h"
#include "frontend/clang/TreeEdits.h"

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

constexpr StringRef Shared = "__shared__";

template <typename Attribute> bool isMarked(const FunctionDecl &Function) {
  const auto *Mark = Function.getAttr<Attribute>();
  return Mark && !Mark->isImplicit();
}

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
    if (isMarked<CUDADeviceAttr>(Definition) || isKernel(&Definition) ||
        Definition.isTemplateInstantiation() || !Definition.isFirstDecl() ||
        Definition.getLocation().isMacroID())
      return;
    for (const NamedDecl *Other :
         Definition.getDeclContext()->getRedeclContext()->lookup(Definition.getDeclName())) {
      const FunctionDecl *Declared = Other->getAsFunction();
      if (!Declared || !isMarked<CUDADeviceAttr>(*Declared) || Declared->isDefined() ||
          Sources.isInSystemHeader(Declared->getLocation()) ||
          !Context.hasSameFunctionTypeIgnoringExceptionSpec(Declared->getType(),
                                                            Definition.getType()))
        continue;
      // The lines and columns that follow stay as they were.
      SourceLocation Start = Sources.getExpansionLoc(Definition.getInnerLocStart());
      PresumedLoc Place = Sources.getPresumedLoc(Start);
      replace(Start, 0,
              (Twine(isMarked<CUDAHostAttr>(*Declared) ? " __host__" : "") + " __device__\n#line " +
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
