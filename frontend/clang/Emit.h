// Turns a parsed file into a module. Clang would do that while it parses, and give up at the first
// error; waiting for the whole tree lets us edit it first, and leave out what is broken.
#pragma once

#include "frontend/clang/Parse.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "llvm/ADT/StringMap.h"

namespace clang {
class CompilerInstance;
class DiagnosticConsumer;
} // namespace clang

namespace llvm {
class Function;
class User;
} // namespace llvm

namespace gpurace::frontend {

struct ErrorRecovery;

/// Whether a function's body can be left unparsed.
bool isNotNeeded(const clang::Decl &Function, Purpose For);

class Emitter : public clang::ASTConsumer {
public:
  Emitter(clang::CompilerInstance &Compiler, Purpose For) : Compiler(Compiler), For(For) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef Group) override;
  void HandleInlineFunctionDefinition(clang::FunctionDecl *Function) override;
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl *Variable) override;
  void HandleVTable(clang::CXXRecordDecl *Record) override;
  bool shouldSkipFunctionBody(clang::Decl *D) override { return isNotNeeded(*D, For); }

  /// Generates code for what the parser has handed over, and for what `Add` asks for. `Finish` gets
  /// the module, unless there is none, while the generator still knows its declarations.
  std::unique_ptr<llvm::Module>
  generate(clang::ASTContext &Tree, llvm::LLVMContext &Context, clang::DiagnosticConsumer &Log,
           llvm::function_ref<bool(const clang::Decl &)> IsSound,
           llvm::function_ref<void(clang::CodeGenerator &)> Add,
           llvm::function_ref<void(clang::CodeGenerator &, llvm::Module &)> Finish);
  void offer(clang::Decl *D);

  /// Sets the module, and the symbol of each kernel. `Result.Kernels` is in the order of `Code`.
  void emit(const UserCode &Code, const ErrorRecovery &Errors, clang::DiagnosticConsumer &Log,
            CompiledFile &Result);

  /// The symbols of the device's variables, by their qualified names.
  llvm::StringMap<std::string> Symbols;

  /// What the parser has handed over, with the instantiations that it has made. A copy, since
  /// looking at a declaration may read more from a precompiled header.
  std::vector<clang::Decl *> offered() const { return Waiting; }

private:
  void describeGlobals(llvm::Module &Module, CompiledFile &Result);

  clang::CompilerInstance &Compiler;
  Purpose For;
  const ErrorRecovery *Recovery = nullptr;
  llvm::function_ref<bool(const clang::Decl &)> IsSound;
  llvm::ArrayRef<clang::FunctionDecl *> Kernels;
  std::vector<clang::Decl *> Waiting;
  std::vector<clang::CXXRecordDecl *> VTables;
  std::unique_ptr<clang::CodeGenerator> Generator;
};

/// `marker(&s, offset, size)` returns `&s`. The offset and size are those of the adjacent
/// bit-fields around the one that is accessed, which C++ counts as one memory location.
constexpr llvm::StringLiteral BitFieldMarker = "__gpurace_bit_field";

/// The object of headers/fix-its.cuh, which stands for another only in a constant expression.
constexpr llvm::StringLiteral UnknownObject = "__gpurace_any";

/// Before code is generated: marks what only the syntax tree knows, such as the `return` statements
/// of a kernel and the extent of adjacent bit-fields.
void editTree(const UserCode &Code, const ErrorRecovery &Recovery);

/// Afterwards: replaces the markers that `editTree` and the embedded headers left in the module.
void finishModule(llvm::Module &Module, const std::vector<KernelInfo> &Kernels);

/// Gives the functions of headers/primitives.h the symbols by which the normaliser knows them.
void namePrimitives(llvm::Module &Module);

/// Turns each use of `threadIdx` and its kin into reads of the registers.
void readBuiltinVariables(llvm::Module &Module);

/// Such as `llvm.used`. It only keeps what it lists from being dropped.
bool isCompilersTable(const llvm::User *Table);

/// Makes each kernel that runs `Function` undecided. A declaration gets a body for that.
void markUnsupported(llvm::Function &Function, llvm::StringRef Reason);

/// Gives a kernel for which no code is generated a body that no check can pass.
void addStub(llvm::Module &Module, const KernelInfo &Kernel);

} // namespace gpurace::frontend
