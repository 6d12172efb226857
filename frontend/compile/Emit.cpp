#include "frontend/compile/Emit.h"

#include "frontend/compile/Finish.h"
#include "vocabulary/Sites.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/GlobalDecl.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

/// Calls a function of the prelude.
Expr *callMarker(ASTContext &Context, StringRef Name, ArrayRef<Expr *> Arguments,
                 SourceLocation Where) {
  auto *Marker = Context.getTranslationUnitDecl()
                     ->lookup(&Context.Idents.get(Name))
                     .find_first<FunctionDecl>();
  Expr *Callee =
      DeclRefExpr::Create(Context, {}, {}, Marker, false, Where, Marker->getType(), VK_LValue);
  Callee = ImplicitCastExpr::Create(Context, Context.getPointerType(Marker->getType()),
                                    CK_FunctionToPointerDecay, Callee, nullptr, VK_PRValue, {});
  return CallExpr::Create(Context, Callee, Arguments, Marker->getReturnType(), VK_PRValue, Where,
                          {});
}

/// Turns `return e;` into `{ e; marker(); return; }`. A `return` that ends the body is left alone:
/// it means no more than the closing brace.
void markReturns(ASTContext &Context, Stmt *Parent, const Stmt *Last) {
  for (Stmt *&Child : Parent->children()) {
    if (!Child || Child == Last || isa<LambdaExpr>(Child))
      continue;
    auto *Return = dyn_cast<ReturnStmt>(Child);
    if (!Return) {
      markReturns(Context, Child, Last);
      continue;
    }
    SourceLocation Where = Return->getReturnLoc();
    SmallVector<Stmt *> Steps;
    if (Return->getRetValue())
      Steps.push_back(Return->getRetValue());
    Steps.push_back(callMarker(Context, "__gpurace_return", {}, Where));
    Steps.push_back(ReturnStmt::Create(Context, Where, nullptr, nullptr));
    Child = CompoundStmt::Create(Context, Steps, {}, Where, Where);
  }
}

void markReturns(FunctionDecl &Kernel) {
  if (auto *Body = dyn_cast<CompoundStmt>(Kernel.getBody()))
    markReturns(Kernel.getASTContext(), Body, dyn_cast_or_null<ReturnStmt>(Body->body_back()));
}

} // namespace

Emitter::Emitter(CompilerInstance &Compiler) : Compiler(Compiler) {}
Emitter::~Emitter() = default;

bool Emitter::HandleTopLevelDecl(DeclGroupRef Group) {
  for (Decl *D : Group)
    offer(D);
  return true;
}

void Emitter::HandleInlineFunctionDefinition(FunctionDecl *Function) { offer(Function); }
void Emitter::HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) { offer(Variable); }
void Emitter::HandleVTable(CXXRecordDecl *Record) { VTables.push_back(Record); }

/// A precompiled header goes on offering declarations while code is generated, as they are read.
void Emitter::offer(Decl *D) {
  if (!Generator) {
    Waiting.push_back(D);
    return;
  }
  if (D->isInvalidDecl())
    return;
  if (isa<NamespaceDecl, LinkageSpecDecl>(D)) {
    for (Decl *Member : cast<DeclContext>(D)->noload_decls())
      offer(Member);
    return;
  }
  // A library's own kernels are not checked.
  if (D->hasAttr<CUDAGlobalAttr>() &&
      Compiler.getSourceManager().isInSystemHeader(D->getLocation()))
    return;
  if (isa<FunctionDecl, VarDecl, CXXRecordDecl>(D))
    Generator->HandleTopLevelDecl(DeclGroupRef(D));
}

/// Records what the module does not say: which files are a library's, and which variables the
/// host can set.
void Emitter::describeGlobals(llvm::Module &Module) {
  llvm::SetVector<StringRef> LibraryFiles;
  for (const llvm::Function &Function : Module) {
    const Decl *D = Generator->GetDeclForMangledName(Function.getName());
    if (D && Function.getSubprogram() &&
        Compiler.getSourceManager().isInSystemHeader(D->getEndLoc()))
      LibraryFiles.insert(Function.getSubprogram()->getFilename());
  }
  llvm::LLVMContext &Context = Module.getContext();
  llvm::NamedMDNode *List = Module.getOrInsertNamedMetadata(vocabulary::LibraryFilesMetadata);
  for (StringRef File : LibraryFiles)
    List->addOperand(llvm::MDNode::get(Context, llvm::MDString::get(Context, File)));

  for (llvm::GlobalVariable &Global : Module.globals()) {
    const auto *D = dyn_cast_or_null<VarDecl>(Generator->GetDeclForMangledName(Global.getName()));
    if (!D || !Global.hasInitializer() || D->hasAttr<CUDASharedAttr>())
      continue;
    bool Fixed = D->getType().isConstantStorage(D->getASTContext(), /*ExcludeCtor=*/true,
                                                /*ExcludeDtor=*/true);
    Global.setConstant(Fixed);
    Global.setExternallyInitialized(!Fixed);
  }
}

void Emitter::emit(const UserCode &Code, CompiledFile &Result) {
  for (FunctionDecl *Kernel : Code.Kernels)
    markReturns(*Kernel);

  Result.Context = std::make_unique<llvm::LLVMContext>();
  Generator = CreateLLVMCodeGen(Compiler, "device", *Result.Context);
  Generator->Initialize(Code.Context);
  for (Decl *D : Waiting)
    offer(D);
  for (CXXRecordDecl *Record : VTables)
    Generator->HandleVTable(Record);
  for (auto [Kernel, Info] : llvm::zip_equal(Code.Kernels, Result.Kernels)) {
    GlobalDecl Global(Kernel, KernelReferenceKind::Kernel);
    offer(Kernel);
    Generator->GetAddrOfGlobal(Global, /*isForDefinition=*/false);
    Info.Symbol = Generator->GetMangledName(Global);
  }
  Generator->HandleTranslationUnit(Code.Context);
  if (llvm::Module *Module = Generator->GetModule()) {
    describeGlobals(*Module);
    finishModule(*Module);
    Result.Module = Generator->ReleaseModule();
  }
  Generator.reset();
}

} // namespace gpurace::frontend
