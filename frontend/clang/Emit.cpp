#include "frontend/clang/Emit.h"

#include "frontend/clang/BrokenCode.h"
#include "frontend/clang/ErrorRecovery.h"
#include "frontend/clang/host/HostEmit.h"
#include "frontend/clang/opencl/Kernels.h"
#include "frontend/device/vocabulary/Names.h"
#include "frontend/device/vocabulary/Sites.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTDiagnostic.h"
#include "clang/AST/Attr.h"
#include "clang/AST/GlobalDecl.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

using namespace clang;

namespace gpurace::frontend {

bool isNotNeeded(const Decl &Function, Purpose For) {
  return For == Purpose::HostCode ? isIrrelevantToLaunches(Function)
                                  : For == Purpose::Kernels && isLibraryHostCode(Function);
}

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
  if (isa<NamespaceDecl, LinkageSpecDecl>(D)) {
    for (Decl *Member : cast<DeclContext>(D)->noload_decls())
      offer(Member);
    return;
  }
  if (D->isInvalidDecl() || !IsSound(*D))
    return;
  // A library's kernel is checked only where the user's code names it.
  if (For != Purpose::HostCode && D->hasAttr<CUDAGlobalAttr>() && !llvm::is_contained(Kernels, D) &&
      isInLibrary(*D))
    return;
  if (isa<FunctionDecl, VarDecl, CXXRecordDecl>(D))
    Generator->HandleTopLevelDecl(DeclGroupRef(D));
}

/// Records what the module does not say: which files are a library's, and which variables the
/// host can set.
void Emitter::describeGlobals(llvm::Module &Module, CompiledFile &Result) {
  llvm::SetVector<StringRef> LibraryFiles;
  for (const llvm::Function &Function : Module) {
    const Decl *D = Generator->GetDeclForMangledName(Function.getName());
    if (!D)
      continue;
    bool InLibrary = Compiler.getSourceManager().isInSystemHeader(D->getEndLoc());
    if (InLibrary && Function.getSubprogram())
      LibraryFiles.insert(Function.getSubprogram()->getFilename());
    if (!InLibrary && Function.isDeclaration() && !isKernel(D) && !Recovery->causeOf(*D))
      Result.Undefined[Function.getName().str()] = cast<NamedDecl>(D)->getNameAsString();
  }
  llvm::LLVMContext &Context = Module.getContext();
  llvm::NamedMDNode *List = Module.getOrInsertNamedMetadata(vocabulary::LibraryFilesMetadata);
  for (StringRef File : LibraryFiles)
    List->addOperand(llvm::MDNode::get(Context, llvm::MDString::get(Context, File)));

  for (llvm::GlobalVariable &Global : Module.globals()) {
    const auto *D = dyn_cast_or_null<VarDecl>(Generator->GetDeclForMangledName(Global.getName()));
    if (D && !D->isStaticLocal())
      Symbols[sourceName(*D)] = Global.getName();
    if (!D || !Global.hasInitializer() || Global.getAddressSpace() == ir::Nvptx.Spaces.Shared)
      continue;
    bool Fixed = D->getType().getAddressSpace() == LangAS::opencl_constant ||
                 D->getType().isConstantStorage(D->getASTContext(), /*ExcludeCtor=*/true,
                                                /*ExcludeDtor=*/true);
    Global.setConstant(Fixed);
    Global.setExternallyInitialized(!Fixed);
  }
}

std::unique_ptr<llvm::Module>
Emitter::generate(ASTContext &Tree, llvm::LLVMContext &Context, DiagnosticConsumer &Log,
                  llvm::function_ref<bool(const Decl &)> Sound,
                  llvm::function_ref<void(CodeGenerator &)> Add,
                  llvm::function_ref<void(CodeGenerator &, llvm::Module &)> Finish) {
  IsSound = Sound;
  // The parser's engine has seen errors, after which the generator would do nothing.
  DiagnosticsEngine Diagnostics(DiagnosticIDs::create(), Compiler.getDiagnosticOpts(), &Log,
                                /*ShouldOwnClient=*/false);
  Diagnostics.setSourceManager(&Compiler.getSourceManager());
  Diagnostics.SetArgToStringFn(&FormatASTNodeDiagnosticArgument, &Tree);
  Generator = CreateLLVMCodeGen(Diagnostics, "unit", Compiler.getVirtualFileSystemPtr(),
                                Compiler.getHeaderSearchOpts(), Compiler.getPreprocessorOpts(),
                                Compiler.getCodeGenOpts(), Context);
  Generator->Initialize(Tree);
  for (Decl *D : Waiting)
    offer(D);
  for (CXXRecordDecl *Record : VTables)
    if (!Record->isInvalidDecl() && IsSound(*Record))
      Generator->HandleVTable(Record);
  Add(*Generator);
  Generator->HandleTranslationUnit(Tree);
  if (llvm::Module *Module = Generator->GetModule())
    Finish(*Generator, *Module);
  return std::exchange(Generator, nullptr)->ReleaseModule();
}

void Emitter::emit(const UserCode &Code, const ErrorRecovery &Errors, DiagnosticConsumer &Log,
                   CompiledFile &Result) {
  Recovery = &Errors;
  Kernels = Code.Kernels;
  editTree(Code, Errors);
  auto AddKernels = [&](CodeGenerator &) {
    for (auto [Kernel, Info] : llvm::zip_equal(Code.Kernels, Result.Kernels)) {
      if (!Info.Obstacles.empty()) {
        Info.Symbol = "damaged" + std::to_string(&Info - Result.Kernels.data());
        continue;
      }
      GlobalDecl Global(Kernel, KernelReferenceKind::Kernel);
      offer(Kernel);
      Generator->GetAddrOfGlobal(Global, /*isForDefinition=*/false);
      Info.Symbol = Generator->GetMangledName(Global);
    }
  };
  Result.Context = std::make_unique<llvm::LLVMContext>();
  BrokenCode Broken(Code, Errors, Log);
  Result.Module = generate(
      Code.Context, *Result.Context, Broken, [&](const Decl &D) { return !Errors.causeOf(D); },
      AddKernels,
      [&](CodeGenerator &, llvm::Module &Module) {
        describeGlobals(Module, Result);
        Broken.markIn(Module, *Generator);
        for (const EnumDecl *Each : Code.FlagEnums)
          Module.getOrInsertNamedMetadata(vocabulary::FlagEnumsMetadata)
              ->addOperand(llvm::MDNode::get(
                  Module.getContext(), llvm::MDString::get(Module.getContext(), Each->getName())));
        if (Code.Context.getLangOpts().OpenCL)
          opencl::unwrapKernels(Module);
        if (Code.Context.getLangOpts().OpenCL ||
            Compiler.getPreprocessor().isMacroDefined("__GPURACE_HIP__"))
          namePrimitives(Module);
        finishModule(Module, Result.Kernels);
      });
}

} // namespace gpurace::frontend
