#include "driver/CheckFile.h"

#include "driver/CheckModule.h"
#include "driver/Files.h"
#include "driver/Workers.h"

#include "llvm/Support/BuryPointer.h"

#include <set>

using namespace llvm;

namespace gpurace::driver {
namespace {

class FileChecker {
public:
  FileChecker(const Job &Work, unsigned Jobs) : Work(Work), Jobs(Jobs) {}

  report::File run() {
    pass(nullptr);
    // A rule's flags can change how the file compiles, so each rule has a compile of its own.
    for (const KernelRule *Rule : std::exchange(RulesMet, {}))
      pass(Rule);
    for (report::Kernel &K : Result.Kernels)
      K.Variant = Work.Variant;
    if (Result.Failed && !Work.Variant.empty())
      Result.Diagnostics.push_back({ir::Diagnostic::Level::Note,
                                    {Work.Check.Compile.File},
                                    "it does not compile with " + Work.Variant});
    forEachLocation(Result, [&](ir::Location &Where) { Where.File = resolved(Where.File); });
    for (std::string &Dependency : Result.Dependencies)
      Dependency = resolved(Dependency);
    return std::move(Result);
  }

  /// No error touched a kernel.
  bool compiledCleanly() const { return Clean; }

private:
  void pass(const KernelRule *Rule) {
    const CheckOptions &Options = Rule ? Rule->Check : Work.Check;
    double Start = cpuSeconds();
    auto Compiled = std::make_unique<frontend::CompiledFile>(frontend::compile(Options.Compile));
    report::File Part{.Failed = !Compiled->Module,
                      .Diagnostics = std::move(Compiled->Diagnostics),
                      .Dependencies = std::move(Compiled->Dependencies),
                      .Spent = {{{"compiling", cpuSeconds() - Start}}}};
    copy_if(
        Compiled->Uninstantiated, std::back_inserter(Part.Uninstantiated),
        [&](const ir::Note &Template) { return wanted(Template.Message, Template.Where, Rule); });
    Result.append(std::move(Part));

    std::vector<const frontend::KernelInfo *> Kernels;
    for (const frontend::KernelInfo &Info : Compiled->Kernels)
      if (wanted(Info.Name, Info.Where, Rule)) {
        Kernels.push_back(&Info);
        Clean &= Info.Obstacles.empty();
      }
    if (Compiled->Module)
      Result.append(checkModule(*Compiled->Module, Kernels, Options, Jobs));
    BuryPointer(std::move(Compiled));
  }

  /// Whether the pass for `Rule` checks this kernel.
  bool wanted(StringRef Name, const ir::Location &Where, const KernelRule *Rule) {
    auto Matches = [&](StringRef Glob) { return nameMatches(Glob, Name); };
    if ((!Work.OnlyFile.empty() && resolved(Where.File) != Work.OnlyFile) ||
        (!Work.OnlyKernels.empty() && none_of(Work.OnlyKernels, Matches)) ||
        (!Work.Check.KernelGlobs.empty() && none_of(Work.Check.KernelGlobs, Matches)))
      return false;
    auto First = find_if(Work.Rules, [&](const KernelRule &R) { return Matches(R.Glob); });
    if (First == Work.Rules.end())
      return !Rule;
    RulesMet.insert(&*First);
    return Rule == &*First;
  }

  std::string resolved(const std::string &File) {
    auto [Entry, IsNew] = RealPaths.try_emplace(File);
    if (IsNew && !File.empty())
      Entry->second = realPath(File);
    return Entry->second;
  }

  const Job &Work;
  unsigned Jobs;
  report::File Result;
  bool Clean = true;
  std::set<const KernelRule *> RulesMet;
  std::map<std::string, std::string> RealPaths;
};

} // namespace

report::File checkFile(const Job &Work, unsigned Jobs) {
  FileChecker Checker(Work, Jobs);
  report::File Alone = Checker.run();
  if (Alone.hasVerdict() && Checker.compiledCleanly())
    return Alone;
  for (const Job &Includer : Work.Fallbacks)
    if (report::File Through = checkFile(Includer, Jobs); Through.hasVerdict())
      return Through;
  return Alone;
}

} // namespace gpurace::driver
