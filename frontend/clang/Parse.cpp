#include "frontend/clang/Parse.h"

#include "frontend/clang/Annotations.h"
#include "frontend/clang/DeviceLaunches.h"
#include "frontend/clang/Emit.h"
#include "frontend/clang/ErrorRecovery.h"
#include "frontend/clang/HipVectors.h"
#include "frontend/clang/LambdaSides.h"
#include "frontend/clang/LateOperators.h"
#include "frontend/clang/ParseLog.h"
#include "frontend/clang/Toolchain.h"
#include "frontend/clang/host/HostEmit.h"

#include "clang/AST/ASTContext.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Sema/Sema.h"
#include "clang/Serialization/ASTWriter.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

/// Loading every declaration of a precompiled header is slow, so only those in the user's files are
/// loaded. To find those files, the header has a variable of this name at the start of each.
DeclarationName fileMarker(ASTContext &Context, size_t Index) {
  return &Context.Idents.get("__gpurace_file" + std::to_string(Index));
}

std::vector<FileID> parsedUserFiles(const SourceManager &Sources) {
  std::vector<FileID> Files;
  for (unsigned I = 0; I < Sources.local_sloc_entry_size(); ++I) {
    const SrcMgr::SLocEntry &Entry = Sources.getLocalSLocEntry(I);
    if (Entry.isFile() && !SrcMgr::isSystem(Entry.getFile().getFileCharacteristic()) &&
        Entry.getFile().getContentCache().OrigEntry &&
        !Entry.getFile().getName().contains(MadeUpName) &&
        !Entry.getFile().getName().starts_with(BuiltInFolder))
      Files.push_back(Sources.getFileID(SourceLocation::getFromRawEncoding(Entry.getOffset())));
  }
  return Files;
}

std::vector<FileID> precompiledUserFiles(ASTContext &Context) {
  std::vector<FileID> Files;
  while (const auto *Marker = Context.getTranslationUnitDecl()
                                  ->lookup(fileMarker(Context, Files.size()))
                                  .find_first<VarDecl>())
    Files.push_back(Context.getSourceManager().getFileID(Marker->getLocation()));
  return Files;
}

SmallVector<Decl *> parsedDeclarations(const ASTContext &Context) {
  return llvm::filter_to_vector(Context.getTranslationUnitDecl()->noload_decls(),
                                [](const Decl *D) { return !D->isFromASTFile(); });
}

class ParseAction : public ASTFrontendAction {
public:
  explicit ParseAction(const ParseJob &Job) : Job(Job) {}

protected:
  void execute(const std::string &Text) {
    CompilerInstance Compiler;
    Compiler.setVirtualFileSystem(Job.Files);
    Compiler.createDiagnostics(&Log, /*ShouldOwnClient=*/false);
    auto Arguments = llvm::map_to_vector(Job.Arguments, std::mem_fn(&std::string::c_str));
    if (!CompilerInvocation::CreateFromArgs(Compiler.getInvocation(), Arguments,
                                            Compiler.getDiagnostics()))
      return;
    // Once more, now with the options for warnings.
    Compiler.createDiagnostics(&Log, /*ShouldOwnClient=*/false);
    auto &Inputs = Compiler.getFrontendOpts().Inputs;
    Inputs = {FrontendInputFile(Job.Path, Inputs.front().getKind())};
    Compiler.getFrontendOpts().SkipFunctionBodies = true;
    Compiler.getPreprocessorOpts().addRemappedFile(
        Job.Path, llvm::MemoryBuffer::getMemBufferCopy(Text, Job.Path).release());
    // Clang would hold a header on the disk to the size that it had in the precompiled header.
    for (const auto &[Path, Header] : Job.Headers)
      Compiler.getPreprocessorOpts().addRemappedFile(
          Path, llvm::MemoryBuffer::getMemBufferCopy(Header, Path).release());
    Compiler.ExecuteAction(*this);
  }

  /// Takes each token that the parser gets.
  virtual void watch(const Token &Next) {
    Log.watch(Next);
    Comments->watch(Next);
  }

  std::unique_ptr<ASTConsumer> withLambdaSides(std::unique_ptr<ASTConsumer> Main) {
    std::vector<std::unique_ptr<ASTConsumer>> Both;
    Both.push_back(std::make_unique<LambdaSides>());
    Both.push_back(std::move(Main));
    return std::make_unique<MultiplexConsumer>(std::move(Both));
  }

  /// The errors from the `First` on, as they were reported.
  void appendErrors(std::vector<ir::Diagnostic> &Out, size_t First) const {
    for (const ParseLog::Error &Error : llvm::drop_begin(Log.Errors, First))
      llvm::append_range(Out, Error.Messages);
  }

  void ExecuteAction() override {
    CompilerInstance &Compiler = getCompilerInstance();
    resume(Compiler.getPreprocessor(), Job.Cuts);
    Log.follow(Compiler);
    Comments.emplace(Compiler.getPreprocessor(), Compiler.getASTContext(), Job.Options);
    Compiler.getPreprocessor().setTokenWatcher([this](const Token &Next) { watch(Next); });
    // The preprocessor would delete a handler that is left with it.
    Compiler.getPreprocessor().AddPragmaHandler(&*Comments);
    ASTFrontendAction::ExecuteAction();
    Compiler.getPreprocessor().RemovePragmaHandler(&*Comments);
  }

  const ParseJob &Job;
  ParseLog Log;
  std::optional<Annotations> Comments;
};

class PreprocessAction : public ParseAction {
public:
  PreprocessAction(const ParseJob &Job, llvm::function_ref<void(Preprocessor &)> Use)
      : ParseAction(Job), Use(Use) {}

  void run() { execute(Job.Text); }

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &, StringRef) override {
    return std::make_unique<ASTConsumer>();
  }
  void ExecuteAction() override {
    resume(getCompilerInstance().getPreprocessor(), Job.Cuts);
    Use(getCompilerInstance().getPreprocessor());
  }

  llvm::function_ref<void(Preprocessor &)> Use;
};

class HeaderWriter : public PCHGenerator {
public:
  /// With timestamps, a header that is saved again unchanged would lose its `#pragma once`.
  HeaderWriter(CompilerInstance &Compiler, std::shared_ptr<PCHBuffer> Image, Purpose For)
      : PCHGenerator(Compiler.getPreprocessor(), Compiler.getModuleCache(), "", "",
                     std::move(Image), Compiler.getCodeGenOpts(), {},
                     /*AllowASTWithErrors=*/false, /*IncludeTimestamps=*/false),
        Compiler(Compiler), For(For) {}

  bool shouldSkipFunctionBody(Decl *D) override { return isNotNeeded(*D, For); }

  /// A template of the user's may call an overload that is declared after the cut, so it is
  /// instantiated at the end of the whole file. So is a library's, on a class of the user's.
  void postponeUserInstances() {
    auto &Pending = Compiler.getSema().PendingInstantiations;
    const auto Users = std::stable_partition(Pending.begin(), Pending.end(), [](const auto &Each) {
      return isInLibrary(*Each.first) && !namesUserCode(*Each.first);
    });
    Postponed.insert(Postponed.end(), Users, Pending.end());
    Pending.erase(Users, Pending.end());
  }

  void HandleTranslationUnit(ASTContext &Context) override {
    const SourceManager &Sources = Context.getSourceManager();
    TranslationUnitDecl *Unit = Context.getTranslationUnitDecl();
    size_t Index = precompiledUserFiles(Context).size();
    for (const FileID File : parsedUserFiles(Sources)) {
      const SourceLocation Start = Sources.getLocForStartOfFile(File);
      Unit->addDecl(VarDecl::Create(Context, Unit, Start, Start,
                                    fileMarker(Context, Index++).getAsIdentifierInfo(),
                                    Context.IntTy, nullptr, SC_Extern));
    }
    // Every compile would read all that is on these lists, only to look for diagnostics. A
    // library's function is still looked at when the user's code calls it.
    Sema &Analysis = Compiler.getSema();
    Analysis.DeclsToCheckForDeferredDiags.remove_if([](const Decl *D) { return isInLibrary(*D); });
    auto &Unused = Analysis.UnusedFileScopedDecls;
    Unused.erase(Unused.begin(nullptr, /*LocalOnly=*/true), Unused.end());
    llvm::append_range(Analysis.PendingInstantiations, Postponed);
    PCHGenerator::HandleTranslationUnit(Context);
  }

private:
  CompilerInstance &Compiler;
  Purpose For;
  std::vector<Sema::PendingImplicitInstantiation> Postponed;
};

class PrecompileAction : public ParseAction {
public:
  using ParseAction::ParseAction;

  PrecompileResult run() {
    // With these, the last declaration is complete by the time that the parser sees the end.
    execute(Job.Text + ";;\n");
    appendErrors(Result.Diagnostics, 0);
    for (const ir::Note &Header : Log.MissingHeaders)
      Result.Diagnostics.push_back(
          {.Where = Header.Where, .Message = "'" + Header.Message + "' was not found"});
    if (Image->IsComplete && Result.Diagnostics.empty() && !Result.AppliedFixIts &&
        Comments->leftOnlyCode())
      Result.Image.assign(Image->Data.begin(), Image->Data.end());
    return std::move(Result);
  }

private:
  TranslationUnitKind getTranslationUnitKind() override { return TU_Prefix; }
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    Compiler.getLangOpts().CompilingPCH = true;
    auto Made = std::make_unique<HeaderWriter>(Compiler, Image, Job.For);
    Writer = Made.get();
    return withLambdaSides(std::move(Made));
  }

  void watch(const Token &Next) override {
    if (Comments->leftOnlyCode())
      Result.CleanTokens = Log.Words.size();
    ParseAction::watch(Next);
    if (Next.is(tok::eof))
      Writer->postponeUserInstances();
  }

  void ExecuteAction() override {
    ParseAction::ExecuteAction();
    ASTContext &Context = getCompilerInstance().getASTContext();
    Result.AppliedFixIts =
        applyFixIts(Log, UserCode(Context, parsedDeclarations(Context)), *Job.Files).AppliedFixIts;
    if (Log.Errors.empty())
      return;
    // An error in a template arises only where that is instantiated.
    const ArrayRef<SourceLocation> Places = Log.Errors.front().Places;
    const auto Latest = llvm::find_if(llvm::reverse(Log.Words), [&](const ParseLog::Word &Each) {
      return llvm::is_contained(Places, Each.Where);
    });
    const size_t UpToIt = Log.Words.rend() - Latest;
    Result.CleanTokens = std::min(Result.CleanTokens, UpToIt == 0 ? 0 : UpToIt - 1);
  }

  std::shared_ptr<PCHBuffer> Image = std::make_shared<PCHBuffer>();
  HeaderWriter *Writer = nullptr;
  PrecompileResult Result;
};

class CompileAction : public ParseAction {
public:
  using ParseAction::ParseAction;

  ParseResult run() {
    execute(Job.Text + Epilogue.str());
    appendErrors(Result.File.Diagnostics, Judged);
    Result.Errors = Log.Errors.size();
    return std::move(Result);
  }

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    auto Made = std::make_unique<Emitter>(Compiler, Job.For);
    Generator = Made.get();
    return withLambdaSides(std::move(Made));
  }

  void ExecuteAction() override {
    ParseAction::ExecuteAction();
    CompilerInstance &Compiler = getCompilerInstance();
    ASTContext &Context = Compiler.getASTContext();
    const SourceManager &Sources = Compiler.getSourceManager();
    CompiledFile &File = Result.File;

    std::vector<FileID> Files = precompiledUserFiles(Context);
    SmallVector<Decl *> TopLevel;
    for (FileID Header : Files)
      Context.getExternalSource()->FindFileRegionDecls(Header, 0, Sources.getFileIDSize(Header),
                                                       TopLevel);
    llvm::append_range(TopLevel, parsedDeclarations(Context));
    // An explicit instantiation of a library's kernel is no declaration of the user's file.
    llvm::copy_if(Generator->offered(), std::back_inserter(TopLevel), [](const Decl *D) {
      const auto *Function = dyn_cast<FunctionDecl>(D);
      return Function &&
             Function->getTemplateSpecializationKind() == TSK_ExplicitInstantiationDefinition &&
             isInLibrary(*D);
    });
    llvm::append_range(Files, parsedUserFiles(Sources));
    for (FileID Read : Files)
      File.Dependencies.push_back(Sources.getFileEntryRefForID(Read)->getName().str());

    UserCode Code(Context, TopLevel);
    refuseLateOperators(Code);
    Result.Retry = applyFixIts(Log, Code, *Job.Files);
    if (Job.Options.Written == Language::Hip)
      broadcastScalars(Code);
    ErrorRecovery Recovery(Log, Code);
    Judged = Log.Errors.size();
    File.Diagnostics = Recovery.Diagnostics;

    if (Job.For == Purpose::HostCode) {
      Result.Host = emitHostCode(*Generator, Code, Recovery, Log);
      return;
    }
    if (!Recovery.DeviceCodeCompiles)
      return;
    llvm::append_range(File.Diagnostics, Comments->unused());
    File.Uninstantiated = uninstantiatedKernels(Code);
    Result.Unseen = missingKernels(Code, Log, Recovery);
    llvm::append_range(Result.Unseen, libraryKernels(Code));
    Result.HostMayLaunch = !Log.Errors.empty() || hostMayLaunch(Code, Files);
    const size_t Named = Code.Kernels.size();
    if (Job.For == Purpose::LibraryKernels)
      llvm::append_range(Code.Kernels, kernelsWithFunctors(Code, Generator->offered()));
    for (auto [Kernel, FromDevice] :
         llvm::zip_equal(Code.Kernels, deviceLaunches(Code, Recovery))) {
      KernelInfo &Info = File.Kernels.emplace_back(describeKernel(*Kernel));
      // In OpenCL, a kernel that names another just calls it.
      if (Job.Options.Written != Language::OpenCl)
        Info.Launches = std::move(FromDevice);
      Result.LostLaunches.push_back(lostLaunch(*Kernel));
      Info.LiveComments = Comments->liveComments();
      Info.IsLibrary = File.Kernels.size() > Named;
      if (const ir::Note *Cause = Recovery.causeOf(*Kernel))
        Info.Obstacles.push_back(*Cause);
      else if (Kernel->isInvalidDecl())
        Info.Obstacles.push_back({Info.Where, "an error in a declaration that it uses"});
      Result.MangledNames.push_back(Info.Obstacles.empty() ? mangledName(*Kernel) : "");
    }
    Generator->emit(Code, Recovery, Log, File);
    Result.Symbols = std::move(Generator->Symbols);
  }

  Emitter *Generator = nullptr;
  ParseResult Result;
  /// How many errors the recovery has seen. Any others came before parsing, or from generating
  /// code.
  size_t Judged = 0;
};

} // namespace

void preprocess(const ParseJob &Job, llvm::function_ref<void(Preprocessor &)> Use) {
  PreprocessAction(Job, Use).run();
}

PrecompileResult precompile(const ParseJob &Job) { return PrecompileAction(Job).run(); }

ParseResult parse(const ParseJob &Job) { return CompileAction(Job).run(); }

} // namespace gpurace::frontend
