// What the text of the user's code shows before any of it is followed: who mentions whom.
#pragma once

#include "frontend/clang/UserCode.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace clang {
class Stmt;
class TemplateArgument;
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
  /// A constructor, destructor or operator of a class that a library's template was given.
  bool mayBeCalledByLibrary(const clang::FunctionDecl &Function) const;
  /// Those that a kernel, or a function that it calls, names.
  llvm::ArrayRef<const clang::VarDecl *> deviceVariablesOf(const clang::FunctionDecl &Kernel) const;
  bool isWritten(const clang::VarDecl &Global) const;

  /// For each function, and each global variable's initialiser.
  llvm::MapVector<const clang::Decl *, Mentions> Bodies;

private:
  using Decls = llvm::DenseSet<const clang::Decl *>;
  void lend(llvm::ArrayRef<clang::TemplateArgument> Arguments, Decls &Classes);

  Decls Launchers, Writers, Used, Called, Written;
  /// The classes that a library's templates were given, and those that it may build from any
  /// arguments.
  Decls Lent, Built;
  mutable std::map<const clang::Decl *, std::vector<const clang::VarDecl *>> DeviceVariables;
};

} // namespace gpurace::frontend::launch
