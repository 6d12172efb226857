#include "frontend/clang/host/HostProgram.h"

#include "frontend/clang/SourceFiles.h"
#include "frontend/clang/Toolchain.h"
#include "frontend/clang/host/DeviceText.h"
#include "frontend/clang/tokens/Tokens.h"
#include "ir/SerialiseLaunch.h"
#include "support/Budgets.h"
#include "support/Files.h"
#include "support/Hash.h"
#include "support/Workers.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

std::string pathOf(const CompileOptions &Options) {
  return realPath(resolvePath(Options, Options.File));
}

/// The names that stand before parameters and a body.
StringSet<> definedIn(ArrayRef<TextToken> Tokens) {
  StringSet<> Found;
  SmallVector<StringRef> Open, Heads;
  for (const auto [Before, Next] : zip(Tokens, drop_begin(Tokens, !Tokens.empty()))) {
    if (Next.Text == "(")
      Open.push_back(Before.Text);
    else if (Next.Text == ")" && !Open.empty())
      Heads.push_back(Open.pop_back_val());
    if (Next.Text == "{")
      Found.insert_range(Heads);
    if (is_contained({";", "{", "}"}, Next.Text))
      Heads.clear();
  }
  return Found;
}

bool isSelfContained(const CompiledHost &Own) {
  return Own.Symbols.Launchers.empty() && Own.Symbols.Undefined.empty();
}

void restoreLines(host::ProgramLaunches &Read, const CompileOptions &Options) {
  SourceFiles Sources(Options, {});
  std::map<std::string, RemovedLines> ByFile;
  auto Restore = [&](ir::Location &Where, bool InLibrary = false) {
    if (!Where.File.starts_with(host::ShortenedFile))
      return;
    Where.File.erase(0, 1);
    const auto [Entry, IsNew] = ByFile.try_emplace(Where.File);
    if (std::string Text; IsNew && !InLibrary)
      Entry->second = removeDeviceCode(Text = Sources.writtenText(Where.File));
    Where.Line = Entry->second.restore(Where.Line);
  };
  for (host::KernelLaunches &Kernel : Read.Kernels)
    for (ir::Launch &Launch : Kernel.Launches) {
      for (ir::Frame &Each : Launch.Site)
        Restore(Each.Where, Each.InLibrary);
      for (ir::Alias &Link : Launch.Aliases)
        for_each(Link.Made, Restore);
      for (ir::BufferState &Each : Launch.Buffers)
        Restore(Each.Made);
    }
  for_each(Read.Unresolved, Restore);
}

HostProgram *projectOf(const CompileOptions &Options) {
  HostProgram *Project = Options.Siblings ? Options.Siblings->Host.get() : nullptr;
  return Project && Project->contains(Options) ? Project : nullptr;
}

/// Fills in the launches of the kernels that `Own` has a stub for.
HostView viewOf(const CompileOptions &Options, const CompiledHost &Own) {
  HostView View{.File = pathOf(Options), .Dependencies = Own.Dependencies};
  HostProgram *Project = projectOf(Options);
  HostProgram::Group *Linked =
      Own.Unit && Project && !isSelfContained(Own) ? &Project->groupOf(Options, Own) : nullptr;
  if (Linked && !Linked->Launches)
    Linked->Launches = launchesIn(Linked->Units, Linked->How, Options);
  View.Launches = Linked     ? *Linked->Launches
                  : Own.Unit ? launchesIn(&Own, {}, Options)
                             : std::nullopt;
  if (!View.Launches) {
    View.Diagnostics.push_back(
        {ir::Diagnostic::Level::Warning,
         {Options.File},
         "its host code could not be read, so its kernels are checked for every launch" +
             (Own.Problem.empty() ? "" : ": " + Own.Problem)});
    return View;
  }
  View.Idle = Own.Symbols.OtherKernels;
  for (const host::KernelLaunches &Each : View.Launches->Kernels)
    if (!Each.Launches.empty())
      View.Idle.erase(Each.Mangled);
  erase_if(View.Launches->Kernels, [&](const host::KernelLaunches &Each) {
    return (!Each.File.empty() && Each.File != View.File) ||
           !Own.Symbols.Kernels.contains(Each.Mangled);
  });
  restoreLines(*View.Launches, Options);
  if (Linked) {
    View.Diagnostics = Linked->Diagnostics;
    View.Digest =
        hashText(packed(std::pair(*View.Launches, std::pair(View.Idle, View.Diagnostics))));
    for (const CompiledHost *Each : Linked->Units)
      append_range(View.Dependencies, Each->Dependencies);
  }
  return View;
}

} // namespace

HostView hostViewOf(const CompileOptions &Options, bool MayLaunch, bool HasKernels,
                    FileStates &Inputs) {
  const bool HasCallers = projectOf(Options) && HasKernels;
  if (!MayLaunch && !HasCallers)
    return {};
  const CompiledHost Own = std::move(compileHostCode(&Options, 1).front());
  Inputs.insert(Own.Inputs.begin(), Own.Inputs.end());
  return viewOf(Options, Own);
}

HostProgram::HostProgram(const Program &Of, unsigned Jobs, bool OnlyCached)
    : Files(Of.Files), Jobs(processCount(Jobs)), OnlyCached(OnlyCached) {
  append_range(Files, Of.HostFiles);
  Units.resize(Files.size());
  Texts.resize(Files.size());
  for (const CompileOptions &Each : Of.Files)
    Paths.insert(pathOf(Each));
}

bool HostProgram::contains(const CompileOptions &File) const {
  return Paths.contains(pathOf(File));
}

void HostProgram::compile(ArrayRef<size_t> Wanted) {
  for (const size_t I : Wanted)
    if (Files[I].Written == Language::Foreign)
      Units[I].emplace();
  const auto New = filter_to_vector(Wanted, [&](size_t I) { return !Units[I]; });
  std::vector<CompiledHost> Made = compileHostCode(
      map_to_vector(New, [&](size_t I) -> const CompileOptions * { return &Files[I]; }), Jobs,
      OnlyCached);
  for (const auto [I, Unit] : zip_equal(New, Made))
    Units[I] = std::move(Unit);
}

void HostProgram::scan() {
  if (std::exchange(IsScanned, true))
    return;
  Scanner Scan;
  runInWorkers(
      Files.size(), {.Jobs = Jobs, .Reuse = true, .CpuSeconds = budget::CompileSeconds},
      [&](size_t I) {
        const std::optional<Reach> Read = Files[I].Written == Language::Foreign
                                              ? Reach()
                                              : Scan.reach(Files[I], Files[I].ArchList);
        return packed(Read ? std::optional(Read->Files) : std::nullopt);
      },
      [&](size_t I, Expected<std::string> Bytes) {
        const std::optional<std::string> Sent = expectedToOptional(std::move(Bytes));
        auto Paths = Sent ? unpacked<std::optional<std::set<std::string>>>(*Sent) : std::nullopt;
        Texts[I].IsUnknown = !Paths;
        SourceFiles Sources(Files[I], {});
        for (const std::string &Path : Paths.value_or(std::set<std::string>())) {
          const auto [Entry, IsNew] = WordsByPath.try_emplace(Path);
          if (const std::string Text = IsNew ? Sources.writtenText(Path) : ""; IsNew)
            for (const TextToken &Next : tokenise(Text))
              if (Next.Is == TextToken::Kind::Word)
                Entry->second.insert(Next.Text);
          Texts[I].Read.push_back(&Entry->second);
        }
        const std::string Own = Sources.writtenText(Files[I].File);
        if (Files[I].Written == Language::Foreign)
          Texts[I].Foreign = StringRef(Own).lower();
        else
          Texts[I].Defined = definedIn(codeTokens(Own));
      });
}

/// Adds the files that call the group's launchers or define its callees. True if there are any.
bool HostProgram::grow(Group &Found, std::set<size_t> &Tried, const std::string &OwnFile,
                       bool WithCallees) {
  const host::Linkage &Needs = Found.Symbols;
  auto Mentions = [&](size_t I, const std::string &Word) {
    // Fortran ignores case, and adds an underscore.
    if (Files[I].Written == Language::Foreign)
      return !Word.empty() &&
             StringRef(Texts[I].Foreign).contains(StringRef(Word).rtrim('_').lower());
    return Word.empty() || Texts[I].IsUnknown ||
           any_of(Texts[I].Read, [&](const StringSet<> *Words) { return Words->contains(Word); });
  };
  auto MayCall = [&](size_t I) {
    return any_of(Needs.Launchers, [&](const auto &Each) { return Mentions(I, Each.second); });
  };
  auto MayDefine = [&](size_t I) {
    return (WithCallees || hasTwoSides(Files[I].Written)) &&
           any_of(Needs.Undefined,
                  [&](const auto &Each) { return Texts[I].Defined.contains(Each.second); });
  };
  const auto Candidates = filter_to_vector(seq(Files.size()), [&](size_t I) {
    return !Tried.contains(I) && (MayCall(I) || MayDefine(I)) && pathOf(Files[I]) != OwnFile;
  });
  compile(Candidates);
  Found.Consulted.insert(Candidates.begin(), Candidates.end());
  const size_t Before = Found.Units.size();
  for (const size_t I : Candidates) {
    const CompiledHost &Other = *Units[I];
    bool IsLinked = false;
    for (const auto &[Symbol, Word] : Needs.Launchers) {
      if (Other.Unit ? is_contained(Other.Unit->HiddenNames, Word) : Mentions(I, Word))
        Found.How.Open.insert(Symbol);
      // One that defines the symbol too is another program.
      IsLinked |= Other.Unit &&
                  (Needs.Virtual.contains(Symbol) ? Mentions(I, Word)
                                                  : Other.Symbols.Used.contains(Symbol)) &&
                  !Other.Symbols.Strong.contains(Symbol);
    }
    IsLinked |= Other.Unit && MayDefine(I) && any_of(Needs.Undefined, [&](const auto &Each) {
                  return Other.Symbols.Defined.contains(Each.first);
                });
    if (!Other.Unit && !Other.Problem.empty() && Tried.insert(I).second)
      Found.Diagnostics.push_back(
          {ir::Diagnostic::Level::Warning,
           {Files[I].File},
           "it could not be read, so it may call any function that it names: " + Other.Problem});
    if (IsLinked && none_of(Found.Units, [&](const CompiledHost *Each) {
          return Each->Checksum == Other.Checksum;
        })) {
      Tried.insert(I);
      Found.Units.push_back(&Other);
    }
  }
  if (Found.Units.size() == Before)
    return false;
  sort(Found.Units, [](const CompiledHost *A, const CompiledHost *B) {
    return std::tie(A->Unit->File, A->Checksum) < std::tie(B->Unit->File, B->Checksum);
  });
  Found.Symbols = linkageIn(Found.Units, Files.front());
  return true;
}

HostProgram::Group &HostProgram::groupOf(const CompileOptions &Of, const CompiledHost &Own) {
  // A repair, or an edit that is not saved, may change a header that other files read.
  if (Of.Overlay != Files.front().Overlay) {
    Program Edited;
    for (CompileOptions &Each : Files) {
      Each.Overlay = Of.Overlay;
      (hasTwoSides(Each.Written) ? Edited.Files : Edited.HostFiles).push_back(std::move(Each));
    }
    *this = HostProgram(Edited, Jobs, OnlyCached);
  }
  if (Group *Found = Known[Own.Checksum])
    return *Found;
  scan();
  Group &Found = Groups.emplace_back(Group{{&Others.emplace_back(Own)}, Own.Symbols});
  std::set<size_t> Tried;
  for (unsigned Round = 0; grow(Found, Tried, Own.Unit->File, Round < budget::CalleeFileRounds);)
    ++Round;
  // A name that a macro has pasted together cannot be looked for.
  for (const auto &[Symbol, Word] : Found.Symbols.Launchers)
    if (none_of(WordsByPath,
                [&](const auto &Each) { return Word.empty() || Each.second.contains(Word); }))
      Found.How.Open.insert(Symbol);
  Found.How.IsProject = true;
  for (const CompiledHost *Each : Found.Units)
    if (!Each->Symbols.Launchers.empty() || Each->Checksum == Own.Checksum)
      if (Group *&Entry = Known[Each->Checksum]; !Entry)
        Entry = &Found;
  return Found;
}

void HostProgram::prepare(ArrayRef<const CompileOptions *> Wanted) {
  const std::vector<CompiledHost> Own = compileHostCode(Wanted, Jobs);
  for (const auto [Options, Unit] : zip_equal(Wanted, Own))
    if (Unit.Unit && !isSelfContained(Unit) && contains(*Options))
      if (Group &Linked = groupOf(*Options, Unit); Linked.Units.size() > 1 && !Linked.Launches)
        Linked.Launches = launchesIn(Linked.Units, Linked.How, *Options);
}

std::string HostProgram::digest(const CompileOptions &Of) {
  return viewOf(Of, compileHostCode(&Of, 1).front()).Digest;
}

std::pair<std::set<std::string>, std::set<std::string>>
HostProgram::linksOf(const CompileOptions &Of) {
  const CompiledHost Own = std::move(compileHostCode(&Of, 1).front());
  if (!Own.Unit || isSelfContained(Own) || !contains(Of))
    return {};
  const Group &Linked = groupOf(Of, Own);
  std::set<std::string> Read, Names;
  for (const size_t I : Linked.Consulted) {
    Read.insert(pathOf(Files[I]));
    for (const std::string &Path : Units[I]->Dependencies)
      Read.insert(realPath(Path));
  }
  for (const std::string &Word :
       make_second_range(concat<const std::pair<const std::string, std::string>>(
           Linked.Symbols.Launchers, Linked.Symbols.Undefined)))
    Names.insert(Word);
  return {Read, Names};
}

} // namespace gpurace::frontend
