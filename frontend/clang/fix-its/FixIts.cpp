// Error recovery for code that nvcc accepts and Clang does not.
//
// Clang's lenient modes, such as that for MSVC, also change what valid code means. So the text is
// edited instead, only where Clang and nvcc differ, and parsed again.
#include "frontend/clang/Parse.h"
#include "frontend/clang/fix-its/Editor.h"

#include "clang/AST/ASTContext.h"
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

void findClash(const ParseLog::Error &Error, const Editor &Edit, RetryReasons &Found) {
  ArrayRef<ParseLog::Word> Words = Edit.statementFrom(Error.Places.front());
  if (Error.ClashesWithLibrary && llvm::is_contained(Redeclarations, Error.Id) && !Words.empty() &&
      Words.front().Name)
    Found.Clashes.push_back(Words.front().Name->getName().str());
}

bool isInAssert(SourceLocation Where, const ASTContext &Context) {
  const SourceManager &Sources = Context.getSourceManager();
  for (; Where.isMacroID(); Where = Sources.getImmediateMacroCallerLoc(Where))
    if (Lexer::getImmediateMacroName(Where, Sources, Context.getLangOpts()) == "assert")
      return true;
  return false;
}

} // namespace

RetryReasons applyFixIts(const ParseLog &Log, const UserCode &Code, SourceFiles &Files) {
  RetryReasons Found;
  Editor Edit(Log, Code, Files);
  const bool IsCuda = Code.Context.getLangOpts().CUDA;
  for (const ParseLog::Error &Error : Log.Errors) {
    SourceLocation Where = Error.Places.front();
    if (Where.isInvalid())
      continue;
    Found.NeedsAllTokens |= Edit.Sources.isLoadedSourceLocation(Where);
    findClash(Error, Edit, Found);
    if (ArrayRef<ParseLog::Word> Words = Edit.statementFrom(Where);
        !Words.empty() && Words.front().Name && Error.Id == diag::err_undeclared_var_use &&
        Words.front().Name->getName().starts_with("__builtin_amdgcn_"))
      Found.UnknownBuiltins.push_back(Words.front().Name->getName().str());
    if (IsCuda) {
      fixExpression(Error, Edit);
      fixDeclaration(Error, Edit);
    }
  }
  if (IsCuda)
    unifySides(Edit, Files.HidesDeviceCode);
  Found.NeedsAllTokens |= Edit.EditsHeader;
  // A header's template may call another overload in place of an invalid one.
  Found.NeedsAllTokens |= llvm::any_of(Code.Declarations, [](const FunctionDecl *Function) {
    return Function->isInvalidDecl() && isMarkedDevice(*Function);
  });
  Found.AppliedFixIts = !Edit.Edits.empty();
  // An `assert` is given up only when no edit is left to try.
  Found.AssertFails = !Found.AppliedFixIts && llvm::any_of(Log.Errors, [&](const auto &Error) {
    return isInAssert(Error.Places.front(), Code.Context);
  });
  if (Found.AppliedFixIts)
    Files.edit(std::move(Edit.Edits));
  return Found;
}

} // namespace gpurace::frontend
