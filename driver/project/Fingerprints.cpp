#include "driver/project/Fingerprints.h"

#include "driver/Files.h"
#include "frontend/tokens/Tokens.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace gpurace::driver {

/// Spacing is made anew from the tokens, so that a formatter changes nothing.
static std::string codeOn(StringRef Line) {
  std::string Text = report::printable(Line), Code;
  StringRef Previous = "(";
  for (const frontend::TextToken &Token : frontend::codeTokens(Text)) {
    if (!is_contained({"(", "[", ".", "->", "::"}, Previous) &&
        !is_contained({"(", "[", ".", "->", "::", ")", "]", ",", ";"}, Token.Text))
      Code += ' ';
    Code += Previous = Token.Text;
  }
  return Code;
}

std::vector<std::string> findingText(const report::Finding &F, report::Sources &Text) {
  std::vector<std::string> Lines = {codeOn(Text.line(F.where(0))), codeOn(Text.line(F.where(1)))};
  sort(Lines);
  return Lines;
}

void addFingerprints(report::Report &Run, report::Sources &Text) {
  std::vector<report::Finding *> All;
  // Findings that read the same are told apart by their order in the source.
  std::map<std::string, std::set<std::array<ir::Location, 2>>> Places;
  for (report::File &Input : Run.Files)
    for (report::Kernel &K : Input.Kernels)
      for (report::Finding &F : K.Findings) {
        F.Fingerprint = hashText(
            join_items('\n', ir::name(F.Kind), K.baseName(), join(findingText(F, Text), "\n")));
        Places[F.Fingerprint].insert(F.lines());
        All.push_back(&F);
      }
  for (report::Finding *F : All) {
    const auto &Alike = Places[F->Fingerprint];
    F->Fingerprint += ":" + utostr(std::distance(Alike.begin(), Alike.find(F->lines())) + 1);
  }
}

} // namespace gpurace::driver
