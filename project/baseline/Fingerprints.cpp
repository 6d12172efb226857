#include "project/baseline/Fingerprints.h"

#include "support/Hash.h"
#include "verify/KernelCheck.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace gpurace {

std::vector<std::string> findingLines(const ir::Finding &F, report::Sources &Text) {
  std::vector<std::string> Lines;
  for (const ir::Site &Each : F.Sites) {
    std::string Line = report::printable(Text.line(ir::userLocation(Each.Frames)));
    Lines.push_back(spelling(frontend::codeTokens(Line)));
  }
  sort(Lines);
  return Lines;
}

ArrayRef<ir::Site> identifyingSites(const ir::Finding &F) {
  bool HasBystander = ir::hangs(F.Kind) ||
                      (ir::isAccess(F.Sites.front().Does) && !ir::isAccess(F.Sites.back().Does));
  return ArrayRef(F.Sites).take_front(HasBystander ? 1 : F.Sites.size());
}

BaselineEntry entryFor(const ir::Finding &F, report::Sources &Text, SourceStatements &Statements) {
  BaselineEntry Entry{.Kind = ir::name(F.Kind).str(),
                      .Object = F.Object,
                      .Lines = findingLines(F, Text),
                      .Level = F.Level,
                      .Barriers = F.Barriers};
  for (const ir::Site &Each : identifyingSites(F)) {
    std::vector<std::string> &Path = Entry.Sites.emplace_back();
    for (const ir::Location &Where : userPath(Each.Frames)) {
      Path.push_back(Statements.textAt(Where));
      // Every `__syncthreads();` reads the same, so the conditions around it tell which it is.
      if (ir::hangs(F.Kind))
        append_range(Path, Statements.conditionsAround(Where));
    }
  }
  if (ir::Action Last = F.Sites.back().Does;
      Last == ir::Action::StartsBlock || Last == ir::Action::LeavesBlock)
    Entry.Sites.push_back({ir::name(Last).str()});
  sort(Entry.Sites);
  return Entry;
}

std::string identityOf(const BaselineEntry &Entry) {
  std::vector<std::string> Parts;
  append_range(Parts, map_range(Entry.Sites, [](const auto &Path) { return join(Path, "\t"); }));
  if (Entry.Sites.empty())
    Parts = Entry.Lines;
  // A formatter also joins `> >`, and splits a string in two.
  for (std::string &Part : Parts)
    erase_if(Part, [](char C) { return C == ' ' || C == '"'; });
  sort(Parts);
  return join_items('\n', Entry.Kind, Entry.Object, join(Parts, "\n"));
}

bool covers(const BaselineEntry &Recorded, const BaselineEntry &Now) {
  return Recorded.Level <= Now.Level && Recorded.Barriers <= Now.Barriers &&
         Recorded.Code == Now.Code;
}

// Code scanning services keep their alerts by these, so a change here reopens every one.
void addFingerprints(report::Report &Run, report::Sources &Text) {
  SourceStatements Statements(Text);
  std::vector<std::pair<report::Finding *, std::string>> All;
  // Findings that read the same are told apart by their order in the source.
  std::map<std::string, std::set<std::array<ir::Location, 2>>> Places;
  for (report::File &Input : Run.Files)
    for (report::Kernel &K : Input.Kernels) {
      std::set<std::pair<std::string, std::array<ir::Location, 2>>> Taken;
      std::map<std::string, unsigned> Further;
      for (report::Finding &F : K.Findings) {
        F.Fingerprint = hashText(
            join_items('\n', ir::name(F.Kind), K.baseName(), join(findingLines(F, Text), "\n")));
        Places[F.Fingerprint].insert(F.lines());
        // A further finding between the same two lines is told apart by its calls and its object.
        std::string Suffix;
        if (!Taken.emplace(F.Fingerprint, F.lines()).second) {
          Suffix = ":" + hashText(identityOf(entryFor(F, Text, Statements))).substr(0, 8);
          Suffix += "." + utostr(++Further[Suffix]);
        }
        All.emplace_back(&F, Suffix);
      }
    }
  for (auto &[F, Suffix] : All) {
    const auto &Alike = Places[F->Fingerprint];
    F->Fingerprint +=
        ":" + utostr(std::distance(Alike.begin(), Alike.find(F->lines())) + 1) + Suffix;
  }
}

} // namespace gpurace
