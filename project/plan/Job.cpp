#include "project/plan/Job.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/GlobPattern.h"

using namespace llvm;

namespace gpurace {

bool nameMatches(StringRef Glob, StringRef Name) {
  std::optional<GlobPattern> Pattern = expectedToOptional(GlobPattern::create(Glob));
  StringRef Base = Name.split('<').first;
  if (Glob == Base || (Pattern && (Pattern->match(Name) || Pattern->match(Base) ||
                                   Pattern->match(Base.substr(Base.rfind(':') + 1)))))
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

void forEachCompile(Job &Work, function_ref<void(frontend::CompileOptions &)> Visit) {
  Visit(Work.Check.Compile);
  for (KernelRule &Rule : Work.Rules)
    Visit(Rule.Check.Compile);
}

void replaceText(frontend::CompileOptions &Compile, const std::string &RealPath,
                 const std::string &Text) {
  std::erase_if(Compile.Overlay, [&](const auto &Old) { return realPath(Old.first) == RealPath; });
  Compile.Overlay[RealPath] = Text;
}

} // namespace gpurace
