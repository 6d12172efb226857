#include "project/plan/Architectures.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace {
namespace {

/// What `-arch=all` stands for, from one release of the toolkit up to another.
struct Supported {
  unsigned Number, Since = 0, Until = UINT_MAX;
};
constexpr Supported AllArchitectures[] = {{35, 0, 12000},
                                          {37, 0, 12000},
                                          {50, 0, 13000},
                                          {52, 0, 13000},
                                          {53, 0, 13000},
                                          {60, 0, 13000},
                                          {61, 0, 13000},
                                          {62, 0, 13000},
                                          {70, 0, 13000},
                                          {72, 0, 13000},
                                          {75},
                                          {80},
                                          {86},
                                          {87},
                                          {88, 13000},
                                          {89, 11080},
                                          {90, 11080},
                                          {100, 12080},
                                          {101, 12080, 13000},
                                          {103, 12090},
                                          {110, 13000},
                                          {120, 12080},
                                          {121, 12090}};

unsigned versionFor(const BuildCommand &Build, const frontend::CompileOptions &Compile) {
  if (!Build.Toolkit.empty())
    if (unsigned Own = frontend::toolkitVersion({.CudaPath = Build.Toolkit}))
      return Own;
  return frontend::toolkitVersion(Compile);
}

/// Adds what `all`, `all-major` or `native` stands for. The card of `native` may be any.
void expand(StringRef Name, unsigned Version, std::vector<std::string> &Into) {
  bool IsOldest = true;
  for (const Supported &Row : AllArchitectures)
    if (Row.Since <= Version && Version < Row.Until &&
        (std::exchange(IsOldest, false) || Name != "all-major" || Row.Number % 10 == 0))
      Into.push_back("sm_" + utostr(Row.Number));
}

void chooseForAmd(const BuildCommand &Build, CheckOptions &Check) {
  copy_if(Build.Architectures, std::back_inserter(Check.Architectures),
          [](StringRef Name) { return Name.starts_with("gfx"); });
  // The build is then for the card that it finds, which may have either size of wavefront.
  Check.GuessesArchitectures = Check.Architectures.empty();
  if (Check.GuessesArchitectures || is_contained(Build.Architectures, "native"))
    append_values(Check.Architectures, "gfx90a", "gfx1100");
  sort(Check.Architectures, isOlder);
  Check.Architectures.erase(unique(Check.Architectures), Check.Architectures.end());
  Check.Compile.Arch = Check.Architectures.front();
}

} // namespace

bool isOlder(StringRef A, StringRef B) {
  auto Rank = [](StringRef Name) {
    return std::pair(Name.drop_until(isDigit).take_while(isDigit).size(), Name);
  };
  return Rank(A) < Rank(B);
}

void chooseArchitectures(const BuildCommand &Build, CheckOptions &Check) {
  frontend::CompileOptions &Compile = Check.Compile;
  if (Compile.Written == frontend::Language::Hip)
    return chooseForAmd(Build, Check);
  if (Compile.Written == frontend::Language::OpenCl)
    return;
  std::vector<std::string> Chosen;
  bool NamesAll = false;
  for (const std::string &Name : Build.Architectures)
    if (Name.starts_with("sm_")) {
      Chosen.push_back(Name);
    } else if (!Name.starts_with("gfx")) {
      NamesAll = true;
      expand(Name, versionFor(Build, Compile), Chosen);
    }
  Check.GuessesArchitectures = Chosen.empty() || is_contained(Build.Architectures, "native");
  if (Chosen.empty())
    Chosen = {!Build.IsClang && versionFor(Build, Compile) >= 13000 ? "sm_75" : "sm_52"};
  sort(Chosen, [](StringRef A, StringRef B) { return isOlder(B, A); });
  Chosen.erase(unique(Chosen), Chosen.end());
  // Of those that compile to the same code only the first is checked, so the default, which is
  // modelled best, goes first.
  if (NamesAll)
    std::ranges::stable_partition(Chosen, [&](StringRef Arch) { return Arch == Compile.Arch; });
  Compile.Arch = Chosen.front();
  if (!Check.GuessesArchitectures && Chosen.size() > 1)
    Compile.ArchList = Chosen;
  Check.Architectures = std::move(Chosen);
}

} // namespace gpurace
