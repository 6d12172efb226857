#include "frontend/clang/Preprocess.h"

#include "frontend/clang/Amd.h"
#include "frontend/clang/Macros.h"
#include "frontend/clang/SourceFiles.h"
#include "frontend/clang/Toolchain.h"
#include "support/Hash.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/DependencyDirectivesScanner.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace clang;
namespace scan = dependency_directives_scan;

namespace gpurace::frontend {

class Scanner::Directives {
public:
  /// Nothing for a text that Clang's quick scan gives up on, which is then lexed in full.
  std::optional<ArrayRef<scan::Directive>> of(StringRef Text) {
    auto [Entry, IsNew] = ByHash.try_emplace(hashText(Text));
    Scanned &File = Entry->second;
    if (IsNew)
      File.Failed = scanSourceForDependencyDirectives(Text, File.Tokens, File.List);
    return File.Failed ? std::nullopt : std::optional(ArrayRef(File.List));
  }

private:
  struct Scanned {
    SmallVector<scan::Token, 0> Tokens;
    SmallVector<scan::Directive, 0> List;
    bool Failed = false;
  };
  std::map<std::string, Scanned> ByHash;
};

namespace {

/// Skips a header that is not found, as a compile does, and notes which files are a library's.
class Watcher : public PPCallbacks {
public:
  Watcher(const SourceManager &Sources, std::set<std::string> &Libraries, std::string &Tokens)
      : Sources(Sources), Libraries(Libraries), Tokens(Tokens) {}

  bool FileNotFound(StringRef) override { return true; }
  void PragmaDirective(SourceLocation Where, PragmaIntroducerKind) override {
    if (!Sources.isInSystemHeader(Where))
      Tokens += "#" + std::to_string(Sources.getExpansionLineNumber(Where));
  }
  void LexedFileChanged(FileID File, LexedFileChangeReason Reason, SrcMgr::CharacteristicKind Kind,
                        FileID, SourceLocation) override {
    if (OptionalFileEntryRef Entry = Sources.getFileEntryRefForID(File);
        Entry && Reason == LexedFileChangeReason::EnterFile && SrcMgr::isSystem(Kind))
      Libraries.insert(Entry->getName().str());
  }

private:
  const SourceManager &Sources;
  std::set<std::string> &Libraries;
  std::string &Tokens;
};

class ScanAction : public PreprocessorFrontendAction,
                   public DependencyDirectivesGetter,
                   public CommentHandler {
public:
  ScanAction(Scanner::Directives &Known, bool WantsTokens)
      : Known(Known), WantsTokens(WantsTokens) {}

  bool run(const CompileOptions &Options, Side For = Side::Device) {
    std::optional<CompilerFlags> Flags = llvm::expectedToOptional(compilerFlags(Options, For));
    if (!Flags)
      return false;
    Files = llvm::makeIntrusiveRefCnt<SourceFiles>(Options, Flags->SystemFolders);
    std::vector<std::string> Words = Flags->Prelude;
    llvm::append_values(Words, "-include", BuiltInFolder.str() + "prelude.cuh");
    llvm::append_range(Words, Flags->User);
    Words.push_back(resolvePath(Options, Options.File));

    IgnoringDiagConsumer Ignore;
    CompilerInstance Compiler;
    Compiler.setVirtualFileSystem(Files);
    Compiler.createDiagnostics(&Ignore, /*ShouldOwnClient=*/false);
    if (!CompilerInvocation::CreateFromArgs(
            Compiler.getInvocation(), llvm::map_to_vector(Words, std::mem_fn(&std::string::c_str)),
            Compiler.getDiagnostics()))
      return false;
    Finished = false;
    Compiler.ExecuteAction(*this);
    Inputs.merge(Files->takeInputs());
    return Finished;
  }

  IntrusiveRefCntPtr<SourceFiles> Files;
  FileStates Inputs;
  std::set<std::string> Libraries;
  /// The tokens of the user's files, the lines of their pragmas, and the comments that speak to
  /// gpurace.
  std::string Tokens;

private:
  void ExecuteAction() override {
    Preprocessor &Lexer = getCompilerInstance().getPreprocessor();
    Lexer.setDependencyDirectivesGetter(*this);
    Lexer.addPPCallbacks(std::make_unique<Watcher>(Lexer.getSourceManager(), Libraries, Tokens));
    Lexer.addCommentHandler(this);
    Lexer.IgnorePragmas();
    Lexer.EnterMainSourceFile();
    Token Next;
    for (Lexer.Lex(Next); Next.isNot(tok::eof); Lexer.Lex(Next))
      if (WantsTokens && !Next.isAnnotation())
        Tokens.append(Lexer.getSpelling(Next)) += ' ';
    // An `#error` leaves no token.
    Tokens += std::to_string(Lexer.getDiagnostics().getNumErrors());
    Finished = true;
  }

  bool HandleComment(Preprocessor &Lexer, SourceRange Comment) override {
    const SourceManager &Sources = Lexer.getSourceManager();
    const char *Start = Sources.getCharacterData(Comment.getBegin());
    if (StringRef Text(Start, Sources.getCharacterData(Comment.getEnd()) - Start);
        Text.contains("gpurace"))
      Tokens += Text;
    return false;
  }

  std::optional<ArrayRef<scan::Directive>> operator()(FileEntryRef File) override {
    if (WantsTokens && !Files->isSystem(File.getName()))
      return std::nullopt;
    auto Text = getCompilerInstance().getSourceManager().getMemoryBufferForFileOrNone(File);
    return Text ? Known.of(Text->getBuffer()) : std::nullopt;
  }
  /// Only a build of modules asks for this.
  std::unique_ptr<DependencyDirectivesGetter> cloneFor(FileManager &) override { return nullptr; }

  Scanner::Directives &Known;
  bool WantsTokens, Finished = false;
};

/// The entry's inputs are the user's files, and its contents list the system headers among them.
std::optional<CacheEntry> scanAllSides(Scanner::Directives &Known, const CompileOptions &Options,
                                       ArrayRef<std::string> Architectures) {
  ScanAction Scan(Known, /*WantsTokens=*/false);
  const bool IsCuda = hasTwoSides(Options.Written);
  if (!Scan.run(Options, hasKernels(Options.Written) ? Side::Device : Side::Host))
    return std::nullopt;
  CompileOptions Other = Options;
  if (IsCuda && Scan.Files->anyUserFile(Scan.Inputs, asksForArchitecture))
    Scan.run(Options, Side::Host);
  if (Architectures.size() > 1 && mayTestArchitecture(Options, Scan.Inputs))
    for (const std::string &Arch : Architectures)
      if (Other.Arch = Arch; Arch != Options.Arch)
        Scan.run(Other);
  if (IsCuda && Options.Poses == Compiler::Nvcc &&
      Scan.Files->anyUserFile(Scan.Inputs, asksForCompiler)) {
    Other.Arch = Options.Arch;
    Other.Poses = Compiler::NvccOrClang;
    Scan.run(Other);
  }
  std::erase_if(Scan.Inputs, [](const auto &Input) {
    return Input.second != AbsentState && !isUserFile(Input.second);
  });
  std::erase_if(Scan.Libraries,
                [&](const std::string &Path) { return !Scan.Inputs.contains(Path); });
  return CacheEntry(llvm::join(Scan.Libraries, StringRef("\0", 1)), Scan.Inputs);
}

} // namespace

Scanner::Scanner() : Known(std::make_unique<Directives>()) {}
Scanner::~Scanner() = default;

std::optional<Reach> Scanner::reach(const CompileOptions &Options,
                                    ArrayRef<std::string> Architectures) {
  std::optional<CompilerFlags> Flags = llvm::expectedToOptional(compilerFlags(Options));
  if (!Flags)
    return std::nullopt;
  SourceFiles Files(Options, Flags->SystemFolders);
  llvm::ErrorOr<std::string> Working = Files.getCurrentWorkingDirectory();
  std::vector<std::string> Key = {"reach", frontendVersion().str(), Working ? *Working : "",
                                  Options.File};
  llvm::append_range(Key,
                     llvm::concat<const std::string>(Flags->Prelude, Flags->User, Architectures));
  Cache Headers = headerCache(Options);
  std::optional<CacheEntry> Entry = Files.findIn(Headers, Key);
  if (!Entry) {
    Entry = scanAllSides(*Known, Options, Architectures);
    if (!Entry)
      return std::nullopt;
    Headers.store(Key, *Entry);
  }

  Reach Found;
  for (const auto &[Path, State] : Entry->inputs())
    (State == AbsentState ? Found.Absent : Found.Files).insert(Path);
  for (StringRef Path : llvm::split(Entry->contents(), '\0'))
    Found.Libraries.insert(Path.str());
  return Found;
}

std::string Scanner::digest(const CompileOptions &Options, FileStates &Inputs) {
  ScanAction Scan(*Known, /*WantsTokens=*/true);
  bool Finished = Scan.run(Options);
  Inputs.merge(Scan.Inputs);
  // The size of a wavefront changes a kernel without changing its tokens.
  if (Options.Written == frontend::Language::Hip)
    Scan.Tokens += std::to_string(amdTarget(Options).WarpSize);
  return Finished ? hashText(Scan.Tokens) : Options.Arch;
}

bool mayTestArchitecture(const CompileOptions &Options, const FileStates &Inputs) {
  auto FlagsAsk = [](const CompileOptions &Compile) {
    return llvm::any_of(Compile.PreprocessorFlags, asksForArchitecture);
  };
  return Options.Written == frontend::Language::Hip || FlagsAsk(Options) ||
         (Options.IsRelocatable && llvm::any_of(Options.Siblings->Files, FlagsAsk)) ||
         SourceFiles(Options, {}).anyUserFile(Inputs, asksForArchitecture);
}

} // namespace gpurace::frontend
