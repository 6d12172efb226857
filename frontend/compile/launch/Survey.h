// What the text of the user's code shows before any of it is followed: who mentions whom.
#pragma once

#include "frontend/compile/UserCode.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace clang {
class Stmt;
} // namespace clang

namespace gpurace::frontend::launch {

/// What a piece of code mentions. Declarations are the canonical ones.
struct Mentions {
  /// Functions, and variables that outlive a call.
  llvm::SmallSetVector<const clang::Decl *, 8> Used;
  /// Those that a call names.
  llvm::SmallSetVector<const clang::Decl *, 8> Called;
  /// Variables, local too, that are used other than to be read.
  llvm::SmallSetVector<const clang::VarDecl *, 8> Written;
  /// Variables that an assignment or a step names.
  llvm::SmallSetVector<const clang::VarDecl *, 8> Assigned;
  bool CallsIndirectly = false, HasLoop = false;
};
Mentions mentionsOf(llvm::ArrayRef<const clang::Stmt *> Code);

class Survey {
public:
  explicit Survey(const UserCode &Code);

  bool mayLaunch(const clang::Decl &D) const;
  bool mayLaunch(const Mentions &Code) const;
  bool mayWriteGlobals(const clang::Decl &D) const;
  bool isUsed(const clang::Decl &D) const;
  bool isCalled(const clang::Decl &D) const;
  bool isWritten(const clang::VarDecl &Global) const;

  /// For each function, and each global variable's initialiser.
  llvm::MapVector<const clang::Decl *, Mentions> Bodies;

private:
  using Decls = llvm::DenseSet<const clang::Decl *>;
  Decls Launchers, Writers, Used, Called, Written;
};

} // namespace gpurace::frontend::launch
