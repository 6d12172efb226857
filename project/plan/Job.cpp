#include "project/plan/Job.h"

#include "support/Files.h"
#include "support/Serialise.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/GlobPattern.h"

using namespace llvm;

namespace cereal {

/// The siblings are among a cache entry's inputs if its compile looked at them, and not in its key.
template <typename Archive>
static void serialize(Archive &, std::shared_ptr<const gpurace::frontend::Program> &) {}

} // namespace cereal

namespace gpurace {

std::vector<CheckOptions *> Job::options() {
  std::vector<CheckOptions *> All = {&Check};
  for (KernelRule &Rule : Rules)
    All.push_back(&Rule.Check);
  return All;
}

StringRef unqualifiedName(StringRef Kernel) {
  return baseName(Kernel).substr(baseName(Kernel).rfind(':') + 1);
}

bool nameMatches(StringRef Glob, StringRef Name) {
  std::optional<GlobPattern> Pattern = expectedToOptional(GlobPattern::create(Glob));
  StringRef Base = baseName(Name);
  if (Glob == Base || (Pattern && (Pattern->match(Name) || Pattern->match(Base) ||
                                   Pattern->match(unqualifiedName(Name)))))
    return true;
  // An instantiation may also leave out default arguments, spaces and the suffixes of numbers.
  auto Squeezed = [](StringRef Text) {
    std::string Kept;
    for (char C : Text.rtrim("> "))
      if (C != ' ' && !(StringRef("uUlL").contains(C) && !Kept.empty() && isDigit(Kept.back())))
        Kept += C;
    return "::" + Kept + ",";
  };
  return Glob.contains('<') && StringRef(Squeezed(Name)).contains(Squeezed(Glob));
}

void replaceText(frontend::CompileOptions &Compile, const std::string &RealPath,
                 const std::string &Text) {
  std::erase_if(Compile.Overlay, [&](const auto &Old) { return realPath(Old.first) == RealPath; });
  Compile.Overlay[RealPath] = Text;
}

std::string keyOf(Job Work) {
  // What cannot change a result is cleared, so that a change to it does not empty the cache.
  for (KernelRule &Rule : Work.Rules)
    Rule.Where = {};
  for (CheckOptions *Check : Work.options()) {
    Check->Compile.CacheDir = Check->Sweep = Check->Where = "";
    for (BaselineEntry &Entry : Check->Known.Entries)
      Entry.FoundIn = Entry.AbsentIn = {};
  }
  return packed(Work);
}

} // namespace gpurace
