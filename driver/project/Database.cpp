#include "driver/project/Database.h"

#include "driver/Files.h"

#include "clang/Tooling/JSONCompilationDatabase.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpurace::driver {
namespace {

constexpr StringRef DatabaseName = "compile_commands.json";

enum class Meaning { Pass, Arch, Standard, Language, OptionsFile, HostFlags, Skip };

/// A flag whose value follows it, directly, after `=` or as the next word.
struct CompilerFlag {
  StringRef Spelling;
  Meaning Means;
  /// gpurace's own flag, for `Pass`.
  StringRef Becomes = "";
};

// A spelling stands before any that it starts with.
constexpr CompilerFlag CompilerFlags[] = {
    {"--include-path", Meaning::Pass, "-I"},
    {"--system-include", Meaning::Pass, "-isystem"},
    {"--pre-include", Meaning::Pass, "-include"},
    {"--define-macro", Meaning::Pass, "-D"},
    {"--undefine-macro", Meaning::Pass, "-U"},
    {"--cuda-path", Meaning::Pass, "--cuda-path"},
    {"-isystem", Meaning::Pass, "-isystem"},
    {"-idirafter", Meaning::Pass, "-isystem"},
    {"-iquote", Meaning::Pass, "-I"},
    {"-include-pch", Meaning::Skip},
    {"-include", Meaning::Pass, "-include"},
    {"-I", Meaning::Pass, "-I"},
    {"-D", Meaning::Pass, "-D"},
    {"-U", Meaning::Pass, "-U"},
    {"-arch", Meaning::Arch},
    {"--gpu-architecture", Meaning::Arch},
    {"-gencode", Meaning::Arch},
    {"--generate-code", Meaning::Arch},
    {"--cuda-gpu-arch", Meaning::Arch},
    {"--offload-arch", Meaning::Arch},
    {"-std", Meaning::Standard},
    {"--std", Meaning::Standard},
    {"--options-file", Meaning::OptionsFile},
    {"-optf", Meaning::OptionsFile},
    {"@", Meaning::OptionsFile},
    {"-Xcompiler", Meaning::HostFlags},
    {"--compiler-options", Meaning::HostFlags},
    {"-Xptxas", Meaning::Skip},
    {"-Xlinker", Meaning::Skip},
    {"-Xnvlink", Meaning::Skip},
    {"-Xcudafe", Meaning::Skip},
    {"-Xfatbin", Meaning::Skip},
    {"-x", Meaning::Language},
    {"--x", Meaning::Language},
};

constexpr StringRef RelocatableFlags[] = {"-dc",
                                          "--device-c",
                                          "-rdc",
                                          "-rdc=true",
                                          "--relocatable-device-code",
                                          "--relocatable-device-code=true",
                                          "-fgpu-rdc"};

class Translator {
public:
  explicit Translator(const clang::tooling::CompileCommand &Command)
      : Command(Command), IsCuda(StringRef(Command.Filename).ends_with(".cu")) {}

  /// Nothing for a command that compiles no CUDA.
  std::optional<BuildCommand> translate(const std::string &Database) {
    // A launcher such as ccache may stand before the compiler.
    for (const std::string &Word : ArrayRef(Command.CommandLine).take_front(2))
      if (sys::path::filename(Word) == "nvcc") {
        IsNvcc = true;
        useToolkitOf(Word);
      }
    read(Command.CommandLine, 0);
    if (!IsCuda)
      return std::nullopt;
    if (!Arch.empty())
      Words.push_back("--arch=sm_" + Arch);
    std::string Source = absolutePath(Command.Filename, Command.Directory);
    return BuildCommand{Source,
                        realPath(Source),
                        {FlagList::Source::Settings, Words, Command.Directory, {Database}},
                        Unreadable,
                        IsRelocatable};
  }

private:
  void useToolkitOf(StringRef Nvcc) {
    std::string Program = realPath(Nvcc, Command.Directory);
    std::string Root = sys::path::parent_path(sys::path::parent_path(Program)).str();
    if (Nvcc.contains('/') && isFile(Root + "/include/cuda_runtime.h"))
      Words.push_back("--cuda-path=" + Root);
  }

  void read(ArrayRef<std::string> Rest, unsigned Depth) {
    constexpr unsigned MaxDepth = 8;
    while (!Rest.empty() && Depth < MaxDepth) {
      StringRef Value = Rest.consume_front();
      IsRelocatable |= is_contained(RelocatableFlags, Value);
      const auto *Flag =
          find_if(CompilerFlags, [&](const auto &Row) { return Value.starts_with(Row.Spelling); });
      if (Flag == std::end(CompilerFlags))
        continue;
      Value = Value.drop_front(Flag->Spelling.size());
      if (!Value.consume_front("=") && Value.empty() && !Rest.empty())
        Value = Rest.consume_front();
      if (Flag->Means == Meaning::Arch)
        arch(Value);
      else
        for (const std::string &Item : items(Value))
          apply(*Flag, Item, Depth);
    }
  }

  /// To nvcc a value is a list, whose commas a backslash or double quotes protect.
  std::vector<std::string> items(StringRef Value) const {
    if (!IsNvcc)
      return {Value.str()};
    std::vector<std::string> Items(1);
    bool Quoted = false;
    while (!Value.empty())
      if (Value.consume_front("\\,")) {
        Items.back() += ',';
      } else if (!Quoted && Value.consume_front(",")) {
        Items.emplace_back();
      } else {
        Quoted ^= Value.front() == '"';
        Items.back() += Value.front();
        Value = Value.drop_front();
      }
    return Items;
  }

  void apply(const CompilerFlag &Flag, StringRef Value, unsigned Depth) {
    if (Value.empty())
      return;
    switch (Flag.Means) {
    case Meaning::Pass:
      return append_values(Words, Flag.Becomes.str(), Value.str());
    case Meaning::Standard:
      if (isStandard(Value))
        Words.push_back("-std=" + Value.str());
      return;
    case Meaning::Language:
      IsCuda = Value == "cu" || Value == "cuda";
      return;
    case Meaning::OptionsFile:
      if (Expected<std::string> Text = readFile(absolutePath(Value, Command.Directory)))
        return read(splitWords(*Text), Depth + 1);
      else
        Unreadable = toString(Text.takeError()) + "; the build takes flags from it";
      return;
    case Meaning::HostFlags:
      return read(splitWords(Value.trim('"')), Depth + 1);
    case Meaning::Arch:
    case Meaning::Skip:
      return;
    }
  }

  /// Keeps the newest. The first in a `-gencode` is the one that the source is compiled for.
  void arch(StringRef Value) {
    SmallVector<StringRef> Groups;
    if (!Regex("(sm|compute|lto)_([0-9]{2,3}[af]?)").match(Value, &Groups))
      return;
    auto Rank = [](StringRef Name) { return std::pair(Name.take_while(isDigit).size(), Name); };
    if (Rank(Groups[2]) > Rank(Arch))
      Arch = Groups[2];
  }

  const clang::tooling::CompileCommand &Command;
  bool IsCuda;
  bool IsNvcc = false, IsRelocatable = false;
  std::vector<std::string> Words;
  std::string Arch, Unreadable;
};

} // namespace

Expected<std::vector<BuildCommand>> loadDatabase(const std::string &Path) {
  std::string File = sys::fs::is_directory(Path) ? Path + "/" + DatabaseName.str() : Path;
  if (!isFile(File))
    return failure("there is no '{0}'; CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, "
                   "and 'bear -- make' for other builds",
                   File);
  // Clang's reader would print its own errors, in terms of YAML.
  if (Error Failed = readJson(File).takeError())
    return Failed;
  std::string Problem;
  auto Database = clang::tooling::JSONCompilationDatabase::loadFromFile(
      File, Problem, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (!Database)
    return failure("'{0}' is no compilation database: {1}", File, Problem);

  std::vector<BuildCommand> Commands;
  for (clang::tooling::CompileCommand &Command : Database->getAllCompileCommands()) {
    Command.Directory = absolutePath(Command.Directory, sys::path::parent_path(File));
    if (std::optional<BuildCommand> Build = Translator(Command).translate(File))
      Commands.push_back(std::move(*Build));
  }
  auto Key = [](const BuildCommand &C) {
    return std::tie(C.RealPath, C.Flags.Words, C.Flags.Directory);
  };
  sort(Commands, [&](const auto &A, const auto &B) { return Key(A) < Key(B); });
  Commands.erase(unique(Commands, [&](const auto &A, const auto &B) { return Key(A) == Key(B); }),
                 Commands.end());
  return Commands;
}

std::optional<std::string> findDatabase(StringRef File) {
  return findAbove(File, {DatabaseName, "build/" + DatabaseName.str()});
}

} // namespace gpurace::driver
