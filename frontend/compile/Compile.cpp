#include "frontend/compile/Compile.h"

#include "frontend/compile/Emit.h"
#include "frontend/compile/HeaderCache.h"
#include "frontend/compile/Toolchain.h"

#include "clang/Basic/Version.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Serialization/ASTWriter.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Module.h"

using namespace clang;
using Level = gpurace::ir::Diagnostic::Level;

namespace gpurace::frontend {
namespace {

class DiagnosticLog : public DiagnosticConsumer {
public:
  explicit DiagnosticLog(std::vector<ir::Diagnostic> &Out) : Out(Out) {}
  void HandleDiagnostic(DiagnosticsEngine::Level Weight, const Diagnostic &Info) override {
    DiagnosticConsumer::HandleDiagnostic(Weight, Info);
    SmallString<128> Message;
    Info.FormatDiagnostic(Message);
    Out.push_back({Weight == DiagnosticsEngine::Note ? Level::Note : Level::Error,
                   Info.hasSourceManager() ? locationOf(Info.getSourceManager(), Info.getLocation())
                                           : ir::Location{},
                   Message.str().str()});
  }

private:
  std::vector<ir::Diagnostic> &Out;
};

class PrecompileAction : public ASTFrontendAction {
public:
  std::shared_ptr<PCHBuffer> Image = std::make_shared<PCHBuffer>();
  std::vector<std::string> Inputs;

private:
  TranslationUnitKind getTranslationUnitKind() override { return TU_Prefix; }
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    Compiler.getLangOpts().CompilingPCH = true;
    return std::make_unique<PCHGenerator>(Compiler.getPreprocessor(), Compiler.getModuleCache(), "",
                                          "", Image, Compiler.getCodeGenOpts(),
                                          ArrayRef<std::shared_ptr<ModuleFileExtension>>());
  }
  void EndSourceFileAction() override {
    SourceManager &Sources = getCompilerInstance().getSourceManager();
    for (const auto &File : llvm::make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
      Inputs.push_back(File.first.getName().str());
  }
};

class CompileAction : public ASTFrontendAction {
public:
  explicit CompileAction(CompiledFile &Result) : Result(Result) {}

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    return std::make_unique<Emitter>(Compiler);
  }
  void ExecuteAction() override {
    ASTFrontendAction::ExecuteAction();
    CompilerInstance &Compiler = getCompilerInstance();
    SourceManager &Sources = Compiler.getSourceManager();
    for (unsigned I = 0; I < Sources.local_sloc_entry_size(); ++I) {
      const SrcMgr::SLocEntry &Entry = Sources.getLocalSLocEntry(I);
      if (Entry.isFile() && !SrcMgr::isSystem(Entry.getFile().getFileCharacteristic()) &&
          Entry.getFile().getContentCache().OrigEntry &&
          !is_contained(Result.Dependencies, Entry.getFile().getName()))
        Result.Dependencies.push_back(Entry.getFile().getName().str());
    }
    if (Compiler.getDiagnostics().hasErrorOccurred())
      return;
    ASTContext &Context = Compiler.getASTContext();
    UserCode Code(Context, llvm::to_vector(Context.getTranslationUnitDecl()->noload_decls()));
    for (const FunctionDecl *Kernel : Code.Kernels) {
      KernelInfo Info = describeKernel(*Kernel);
      if (Kernel->isUsed() && Info.Name.find("__gpurace") == std::string::npos) {
        ir::Launch Launch = Info.Declared;
        for (ir::LaunchSize *Size : {&Launch.Block, &Launch.Grid}) {
          Size->Origin = ir::SizeOrigin::HostCode;
          for (ir::Term &Axis : Size->Axes)
            Axis = std::make_shared<ir::TermNode>(ir::TermNode{.Op = ir::TermNode::Kind::Opaque,
                                                               .Name = "the launch's size",
                                                               .Min = 1,
                                                               .Max = INT32_MAX,
                                                               .Where = Info.Where});
        }
        Info.Launches.push_back(Launch);
      }
      Result.Kernels.push_back(Info);
    }
    Result.Uninstantiated = uninstantiatedKernels(Code);
    static_cast<Emitter &>(Compiler.getASTConsumer()).emit(Code, Result);
  }

  CompiledFile &Result;
};

class Compilation {
public:
  Compilation(const CompileOptions &Options, CompilerFlags Flags, CompiledFile &Result)
      : Options(Options), Flags(std::move(Flags)), Result(Result) {
    Files->pushOverlay(Memory);
    for (const EmbeddedHeader &Header : embeddedHeaders())
      addFile(BuiltInFolder + Header.Name, Header.Text);
    for (const auto &[Path, Text] : Options.Overlay)
      addFile(resolvePath(Options, Path), Text);
  }

  void run() {
    std::string Path = resolvePath(Options, Options.File);
    auto Source = Files->getBufferForFile(Path);
    if (!Source) {
      Result.Diagnostics.push_back(
          {.Message = "cannot read '" + Path + "': " + Source.getError().message()});
      return;
    }
    std::optional<PrecompiledHeader> Prelude = prelude();
    if (!Prelude)
      return;
    std::string PreludePath = (BuiltInFolder + "prelude.pch").str();
    addFile(PreludePath, Prelude->image());
    std::vector<std::string> Arguments = Flags.Prelude;
    llvm::append_range(Arguments, Flags.User);
    llvm::append_values(Arguments, "-include-pch", PreludePath);
    std::string Text = (*Source)->getBuffer().str();
    for (auto [Index, Name] : llvm::enumerate(Options.Instantiate))
      Text += "\n#line 1 \"--instantiate\"\nauto *__gpurace_instance" + std::to_string(Index) +
              " = &" + Name + ";\n";
    CompileAction Action(Result);
    execute(Action, Arguments, Path, Text);
  }

private:
  void addFile(const Twine &Path, StringRef Text) {
    Memory->addFileNoOwn(Path, 0, llvm::MemoryBufferRef(Text, ""));
  }

  bool execute(FrontendAction &Action, ArrayRef<std::string> Arguments, const std::string &Path,
               StringRef Text) {
    DiagnosticLog Log(Result.Diagnostics);
    CompilerInstance Compiler;
    Compiler.setVirtualFileSystem(Files);
    Compiler.createDiagnostics(&Log, /*ShouldOwnClient=*/false);
    auto Argv = llvm::map_to_vector(Arguments, [](const std::string &A) { return A.c_str(); });
    Argv.append({"-x", "cuda"});
    if (!CompilerInvocation::CreateFromArgs(Compiler.getInvocation(), Argv,
                                            Compiler.getDiagnostics()))
      return false;
    Compiler.createDiagnostics(&Log, /*ShouldOwnClient=*/false);
    Compiler.getFrontendOpts().Inputs = {FrontendInputFile(Path, Language::CUDA)};
    Compiler.getPreprocessorOpts().addRemappedFile(
        Path, llvm::MemoryBuffer::getMemBufferCopy(Text, Path).release());
    return Compiler.ExecuteAction(Action);
  }

  std::optional<PrecompiledHeader> prelude() {
    std::vector<std::string> Key = Flags.Prelude;
    Key.push_back(getClangFullVersion());
    for (const EmbeddedHeader &Header : embeddedHeaders())
      Key.push_back(Header.Text.str());
    HeaderCache Cache(Options.CacheDir);
    if (std::optional<PrecompiledHeader> Found = Cache.find(Key, *Files))
      return Found;
    PrecompileAction Action;
    if (!execute(Action, Flags.Prelude, (BuiltInFolder + "prelude.cu").str(),
                 "#include <prelude.cuh>\n"))
      return std::nullopt;
    PrecompiledHeader Built(StringRef(Action.Image->Data.data(), Action.Image->Data.size()),
                            Action.Inputs, *Files);
    Cache.store(Key, Built);
    return Built;
  }

  const CompileOptions &Options;
  CompilerFlags Flags;
  CompiledFile &Result;
  IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem> Memory = new llvm::vfs::InMemoryFileSystem;
  IntrusiveRefCntPtr<llvm::vfs::OverlayFileSystem> Files =
      new llvm::vfs::OverlayFileSystem(llvm::vfs::getRealFileSystem());
};

} // namespace

CompiledFile::CompiledFile() = default;
CompiledFile::CompiledFile(CompiledFile &&) noexcept = default;
CompiledFile::~CompiledFile() = default;

CompiledFile compile(const CompileOptions &Options) {
  CompiledFile Result;
  if (Expected<CompilerFlags> Flags = compilerFlags(Options))
    Compilation(Options, std::move(*Flags), Result).run();
  else
    Result.Diagnostics.push_back({.Message = toString(Flags.takeError())});
  return Result;
}

} // namespace gpurace::frontend
