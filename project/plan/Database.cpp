#include "project/plan/Database.h"

#include "support/Budgets.h"
#include "support/Files.h"

#include "clang/Tooling/JSONCompilationDatabase.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;

namespace gpurace {
namespace {

using frontend::Language;

constexpr StringRef DatabaseName = "compile_commands.json";

enum class Meaning {
  Pass,
  Arch,
  Standard,
  Written,
  OptionsFile,
  /// Words for the host's compiler, or for a part of Clang.
  Forward,
  /// The same, with commas between them.
  ForwardList,
  HostCompiler,
  Relocatable,
  DefaultStream,
  Precompiled,
  Output,
  Skip
};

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
    {"--include-directory-after", Meaning::Pass, "-idirafter"},
    {"--include-directory", Meaning::Pass, "-I"},
    {"--include", Meaning::Pass, "-include"},
    {"--imacros", Meaning::Pass, "-imacros"},
    {"-imacros", Meaning::Pass, "-imacros"},
    {"--system-include", Meaning::Pass, "-isystem"},
    {"--pre-include", Meaning::Pass, "-include"},
    {"--define-macro", Meaning::Pass, "-D"},
    {"--undefine-macro", Meaning::Pass, "-U"},
    {"--cuda-path", Meaning::Pass, "--cuda-path"},
    {"-isystem", Meaning::Pass, "-isystem"},
    {"-idirafter", Meaning::Pass, "-idirafter"},
    {"-iquote", Meaning::Pass, "-iquote"},
    {"-include-pch", Meaning::Precompiled},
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
    {"--amdgpu-target", Meaning::Arch},
    {"-cl-std", Meaning::Pass, "-cl-std"},
    {"-std", Meaning::Standard},
    {"--std", Meaning::Standard},
    {"--options-file", Meaning::OptionsFile},
    {"-optf", Meaning::OptionsFile},
    {"@", Meaning::OptionsFile},
    {"-Xcompiler", Meaning::Forward},
    {"--compiler-options", Meaning::Forward},
    {"-Xclang", Meaning::Forward},
    {"-Xpreprocessor", Meaning::Forward},
    {"-Wp,", Meaning::ForwardList},
    {"-ccbin", Meaning::HostCompiler},
    {"--compiler-bindir", Meaning::HostCompiler},
    {"-rdc", Meaning::Relocatable},
    {"--relocatable-device-code", Meaning::Relocatable},
    {"-default-stream", Meaning::DefaultStream},
    {"--default-stream", Meaning::DefaultStream},
    {"--output-file", Meaning::Output},
    {"-Xarch_host", Meaning::Skip},
    {"-Xptxas", Meaning::Skip},
    {"-Xlinker", Meaning::Skip},
    {"-Xnvlink", Meaning::Skip},
    {"-Xcudafe", Meaning::Skip},
    {"-Xfatbin", Meaning::Skip},
    {"-x", Meaning::Written},
    {"--x", Meaning::Written},
    {"--language", Meaning::Written},
    {"-o", Meaning::Output},
};

constexpr StringRef RelocatableFlags[] = {"-dc", "--device-c", "-fgpu-rdc", "-fcuda-rdc"};
constexpr StringRef WholeProgramFlags[] = {"-dw", "--device-w", "-fno-gpu-rdc"};

/// The flags with no value that define a macro, in nvcc or in the host's compiler.
constexpr std::pair<StringRef, StringRef> MacroFlags[] = {
    {"--extended-lambda", "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"-extended-lambda", "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"--expt-extended-lambda", "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"-expt-extended-lambda", "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"--expt-relaxed-constexpr", "-D__CUDACC_RELAXED_CONSTEXPR__"},
    {"-expt-relaxed-constexpr", "-D__CUDACC_RELAXED_CONSTEXPR__"},
    {"--device-debug", "-D__CUDACC_DEBUG__"},
    {"-G", "-D__CUDACC_DEBUG__"},
    {"--extensible-whole-program", "-D__CUDACC_EWP__"},
    {"-ewp", "-D__CUDACC_EWP__"},
    {"-fopenmp", "-D_OPENMP=201511"},
    {"-pthread", "-D_REENTRANT"},
    {"-ffast-math", "-D__FAST_MATH__"},
    {"-Ofast", "-D__FAST_MATH__"},
};

/// The macros that the host's compiler defines for the vector instructions which it may use.
class VectorMacros {
public:
  void read(StringRef Word) {
    if (Word.consume_front("-march=")) {
      Cpu = Word == "native" ? sys::getHostCPUName() : Word;
    } else if (Word.consume_front("-m")) {
      bool IsOn = !Word.consume_front("no-");
      if (is_contained(make_first_range(Macros), Word))
        Switches.emplace_back(Word, IsOn);
    }
  }

  void addTo(std::vector<std::string> &Flags) const {
    SmallVector<StringRef> OfCpu;
    if (X86::parseArchX86(Cpu) != X86::CK_None)
      X86::getFeaturesForCPU(Cpu, OfCpu);
    StringMap<bool> Features;
    for (StringRef Name : OfCpu)
      Features[Name] = true;
    for (const auto &[Name, IsOn] : Switches) {
      Features[Name] = IsOn;
      X86::updateImpliedFeatures(Name, IsOn, Features);
    }
    for (auto [Name, Macro] : Macros)
      if (Features.lookup(Name))
        Flags.push_back(("-D" + Macro).str());
  }

private:
  static constexpr std::pair<StringRef, StringRef> Macros[] = {
      {"sse3", "__SSE3__"},       {"ssse3", "__SSSE3__"}, {"sse4.1", "__SSE4_1__"},
      {"sse4.2", "__SSE4_2__"},   {"avx", "__AVX__"},     {"avx2", "__AVX2__"},
      {"avx512f", "__AVX512F__"}, {"fma", "__FMA__"},     {"f16c", "__F16C__"},
  };
  std::string Cpu;
  std::vector<std::pair<std::string, bool>> Switches;
};

/// No compiler for the host alone takes these.
bool isNvccFlag(StringRef Word) {
  return Word.starts_with("-arch=sm_") || Word.starts_with("-gencode") ||
         (Word.starts_with("-") && Word.ends_with("-extended-lambda"));
}

Language languageOf(StringRef File, bool IsCxxDriver) {
  const StringRef Extension = sys::path::extension(File);
  if (Extension == ".c")
    return IsCxxDriver ? Language::Cxx : Language::C;
  return is_contained({".cpp", ".cxx", ".cc", ".cp", ".C", ".c++", ".CPP"}, Extension)
             ? Language::Cxx
             : Language::Foreign;
}

class Translator {
public:
  explicit Translator(const clang::tooling::CompileCommand &Command)
      : Command(Command), Kernels(kernelLanguageOf(Command.Filename)) {}

  BuildCommand translate(const std::string &Database) {
    // A launcher such as ccache may stand before the compiler.
    for (const std::string &Word : Command.CommandLine) {
      if (Word.starts_with('-'))
        break;
      if (StringRef Name = sys::path::filename(Word); Name == "nvcc_wrapper")
        useWrapper();
      else if (Name.starts_with("nvcc"))
        useNvcc(Word);
      else if (Name.starts_with("hipcc"))
        useHipcc();
      else if (Name.contains("clang") && !Word.ends_with(sys::path::filename(Command.Filename)))
        Build.IsClang = true;
    }
    // Kokkos starts its wrapper through a launcher, which CMake leaves out of the database.
    if (!IsNvcc && !Build.IsClang && any_of(Command.CommandLine, isNvccFlag))
      useWrapper();
    Build.IsClang &= !IsNvcc;
    const bool IsCxxDriver =
        any_of(ArrayRef(Command.CommandLine).take_front(2),
               [](StringRef Word) { return sys::path::filename(Word).contains("++"); });
    read(Command.CommandLine, 0);
    // nvcc puts the host compiler's flags before its own, and Clang puts forwarded ones last.
    std::vector<std::string> Own = std::exchange(Words, {});
    for (unsigned Depth = 1; !Forwarded.empty() && Depth < budget::OptionFileDepth; ++Depth)
      read(std::exchange(Forwarded, {}), Depth);
    Words.insert(IsNvcc ? Words.end() : Words.begin(), Own.begin(), Own.end());
    // A `.cu` file is HIP to a compiler for AMD's cards.
    if (Kernels == Language::Cuda && !IsNvcc &&
        any_of(Build.Architectures, [](StringRef Name) { return Name.starts_with("gfx"); }))
      Kernels = Language::Hip;
    Build.Written = Kernels.value_or(languageOf(Command.Filename, IsCxxDriver));
    Build.IsRelocatable &= hasTwoSides(Build.Written);
    if (Build.IsRelocatable)
      Implied.emplace_back(Build.IsClang ? "-D__CLANG_RDC__" : "-D__CUDACC_RDC__");
    if (Optimises)
      Implied.emplace_back("-D__OPTIMIZE__");
    Vectors.addTo(Implied);
    append_range(Implied, Words);
    Build.File = absolutePath(Command.Filename, Command.Directory);
    Build.RealPath = realPath(Build.File);
    Build.Flags = {FlagList::Source::Settings, std::move(Implied), Command.Directory, {Database}};
    return std::move(Build);
  }

private:
  void useNvcc(StringRef Nvcc) {
    IsNvcc = true;
    ErrorOr<std::string> Program = sys::findProgramByName(Nvcc);
    if (!Program)
      return;
    std::string Real = realPath(*Program, Command.Directory);
    Build.Toolkit = sys::path::parent_path(sys::path::parent_path(Real));
    if (Nvcc.contains('/') && isFile(Build.Toolkit + "/include/cuda_runtime.h"))
      Implied.push_back("--cuda-path=" + Build.Toolkit);
  }

  /// Kokkos's script hands C++ sources to nvcc as CUDA.
  void useWrapper() {
    useNvcc("nvcc");
    if (is_contained({".cpp", ".cxx", ".cc", ".C", ".c++"},
                     sys::path::extension(Command.Filename)) &&
        !is_contained(Command.CommandLine, "--host-only"))
      Kernels = Language::Cuda;
  }

  /// It compiles every C++ source as HIP.
  void useHipcc() {
    Build.IsClang = true;
    if (Kernels == Language::Cuda || languageOf(Command.Filename, false) == Language::Cxx)
      Kernels = Language::Hip;
  }

  /// Reads a flag that takes no value, such as `-O2` or `-dc`. False for any other word.
  bool readSwitch(StringRef Word) {
    Vectors.read(Word);
    if (Word == "-mwavefrontsize64")
      Words.push_back(Word.str());
    else if (Word == "-mno-wavefrontsize64")
      erase(Words, "-mwavefrontsize64");
    else if (Word.starts_with("-Xarch_gfx"))
      Build.Problem =
          "'" + Word.str() + "' gives one target flags of its own, which is not supported";
    const auto *Macro = find_if(MacroFlags, [&](const auto &Row) { return Row.first == Word; });
    if (Macro != std::end(MacroFlags))
      Implied.push_back(Macro->second.str());
    if (StringRef Level = Word; (Level.consume_front("-O") || Level.consume_front("--optimize")) &&
                                !Level.starts_with("fc"))
      Optimises = Level.ltrim('=') != "0";
    else if (is_contained(RelocatableFlags, Word) || is_contained(WholeProgramFlags, Word))
      Build.IsRelocatable = is_contained(RelocatableFlags, Word);
    else
      return Macro != std::end(MacroFlags);
    return true;
  }

  void read(ArrayRef<std::string> Rest, unsigned Depth) {
    while (!Rest.empty() && Depth < budget::OptionFileDepth) {
      StringRef Value = Rest.consume_front();
      const auto *Flag =
          find_if(CompilerFlags, [&](const auto &Row) { return Value.starts_with(Row.Spelling); });
      if (readSwitch(Value) || Flag == std::end(CompilerFlags))
        continue;
      Value = Value.drop_front(Flag->Spelling.size());
      if (!Value.consume_front("=") && Value.empty() && !Rest.empty())
        Value = Rest.consume_front();
      if (Flag->Means == Meaning::Arch)
        addArchitectures(Flag->Spelling, Value);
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
    case Meaning::Written:
      Kernels = kernelLanguageOf(Value == "cuda" ? ".cu" : "." + Value.str());
      return;
    case Meaning::OptionsFile:
      if (Expected<std::string> Text = readFile(absolutePath(Value, Command.Directory)))
        return read(splitWords(*Text), Depth + 1);
      else
        Build.Problem = toString(Text.takeError()) + "; the build takes flags from it";
      return;
    case Meaning::Forward:
      return append_range(Forwarded,
                          IsNvcc ? splitWords(Value.trim('"')) : std::vector{Value.str()});
    case Meaning::ForwardList:
      for (StringRef Word : split(Value, ','))
        Forwarded.push_back(Word.str());
      return;
    case Meaning::HostCompiler:
      if (sys::path::filename(Value).contains("clang"))
        append_values(Implied, "-D__clang__", "-D__clang_major__=__clang_major__",
                      "-D__clang_minor__=__clang_minor__", "-D__GNUC__=__GNUC__");
      return;
    case Meaning::Relocatable:
      Build.IsRelocatable = Value != "false";
      return;
    case Meaning::DefaultStream:
      if (Value == "per-thread")
        Implied.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
      return;
    case Meaning::Precompiled:
      // `all.h.pch` is made from `all.h`, which CMake also names in an `-include`.
      if (std::string Header = absolutePath(Value.rsplit('.').first, Command.Directory);
          none_of(Command.CommandLine,
                  [&](StringRef Word) {
                    return sys::path::filename(Word) == sys::path::filename(Header);
                  }) &&
          isFile(Header))
        append_values(Words, "-include", Header);
      return;
    case Meaning::Output:
      if (auto [Before, Folder] = Value.split("CMakeFiles/"); Folder.contains(".dir/"))
        Build.Target = Folder.split(".dir/").first;
      return;
    case Meaning::Arch:
    case Meaning::Skip:
      return;
    }
  }

  void addArchitectures(StringRef Flag, StringRef Value) {
    // The source is compiled for the `arch` of a `-gencode`. Its `code` is made from that PTX.
    bool IsGencode = Flag.contains("gen");
    if (IsGencode)
      Value = Value.split("arch=").second.split(',').first;
    for (StringRef Name : split(Value, ',')) {
      Name = Name.trim('"');
      // SPIR-V is compiled again for the card that runs it.
      if (Name == "amdgcnspirv")
        Name = "native";
      if (is_contained({"all", "all-major", "native"}, Name))
        Build.Architectures.push_back(Name.str());
      if (Name.starts_with("gfx"))
        Build.Architectures.push_back(Name.split(':').first.str());
      SmallVector<StringRef> Groups;
      if (!Regex("^(sm|compute|lto)_([0-9]{2,3})([af]?)$").match(Name, &Groups))
        continue;
      Build.Architectures.push_back(("sm_" + Groups[2] + Groups[3]).str());
      // nvcc's `-arch=sm_90a` also embeds PTX for plain `compute_90`.
      if (IsNvcc && !IsGencode && Groups[1] == "sm" && !Groups[3].empty())
        Build.Architectures.push_back(("sm_" + Groups[2]).str());
    }
  }

  const clang::tooling::CompileCommand &Command;
  BuildCommand Build;
  VectorMacros Vectors;
  /// Missing for a file that is compiled for the host alone.
  std::optional<Language> Kernels;
  bool IsNvcc = false, Optimises = false;
  /// What the compiler defines by itself, and what the command spells out.
  std::vector<std::string> Implied = {"-U__CUDACC_EXTENDED_LAMBDA__"}, Words;
  std::vector<std::string> Forwarded;
};

} // namespace

std::optional<Language> kernelLanguageOf(StringRef File) {
  constexpr std::pair<StringRef, Language> Extensions[] = {
      {".cu", Language::Cuda}, {".hip", Language::Hip}, {".cl", Language::OpenCl}};
  for (const auto &[Extension, Written] : Extensions)
    if (File.ends_with(Extension))
      return Written;
  return std::nullopt;
}

Expected<std::vector<BuildCommand>> loadDatabase(const std::string &Path) {
  std::string File = sys::fs::is_directory(Path) ? Path + "/" + DatabaseName.str() : Path;
  if (!isFile(File))
    return failure("there is no '{0}'; CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, "
                   "and 'bear -- make' for other builds",
                   File);
  // Clang's reader takes JSON for YAML: it prints errors in those terms, and does not join the two
  // halves of an escaped character. So it gets the text as LLVM writes it, with no such escapes.
  Expected<json::Value> Parsed = readJson(File);
  if (!Parsed)
    return Parsed.takeError();
  std::string Problem;
  auto Database = clang::tooling::JSONCompilationDatabase::loadFromBuffer(
      formatv("{0}", *Parsed).str(), Problem, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (!Database)
    return failure("'{0}' is not a compilation database: {1}", File, Problem);

  std::vector<BuildCommand> Commands;
  for (clang::tooling::CompileCommand &Command : Database->getAllCompileCommands()) {
    Command.Directory = absolutePath(Command.Directory, sys::path::parent_path(File));
    Commands.push_back(Translator(Command).translate(File));
  }
  stable_sort(Commands, [](const auto &A, const auto &B) { return A.key() < B.key(); });
  return Commands;
}

std::optional<std::string> findDatabase(StringRef File) {
  return findAbove(File, {DatabaseName, "build/" + DatabaseName.str()});
}

} // namespace gpurace
