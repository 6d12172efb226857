#include "driver/project/Baseline.h"

#include "driver/Files.h"
#include "driver/project/Fingerprints.h"
#include "report/JsonText.h"

#include "llvm/Support/Path.h"

#include <filesystem>
#include <set>

using namespace llvm;

namespace gpurace::driver {

static bool fromJSON(const json::Value &Value, BaselineEntry &Entry, json::Path At) {
  json::ObjectMapper Fields(Value, At);
  return Fields && Fields.map("kind", Entry.Kind) && Fields.map("kernel", Entry.Kernel) &&
         Fields.map("lines", Entry.Lines) && Fields.map("file", Entry.File) &&
         Fields.mapOptional("assumed", Entry.Assumed);
}

namespace {

using Fate = report::OldFinding::Fate;

constexpr int64_t BaselineVersion = 1;

std::vector<std::string> addedAssumptions(const report::Kernel &K) {
  std::vector<std::string> Names;
  if (is_contained(K.Assumptions, ir::Assumption::StatedFacts))
    Names.emplace_back("stated-facts");
  if (is_contained(K.Assumptions, ir::Assumption::LockStepWarps))
    Names.emplace_back("lock-step-warps");
  return Names;
}

/// What this run would record, each with the marks to set when the baseline holds it. Every
/// instantiation and launch of a kernel shares one entry for a pair of lines.
struct Current {
  BaselineEntry Entry;
  std::vector<bool *> Marks;
  bool Suppressed = true;
};

std::vector<Current> currentEntries(report::Report &Run, report::Sources &Text) {
  using Place = std::array<ir::Location, 2>;
  std::map<std::tuple<Place, std::string, std::string, std::vector<std::string>>, Current> Found;
  for (report::File &Input : Run.Files)
    for (report::Kernel &K : Input.Kernels) {
      auto Add = [&](auto &Item, const Place &At, StringRef Kind, std::vector<std::string> Lines) {
        Current &Known = Found[{At, Kind.str(), K.baseName().str(), Lines}];
        Known.Entry = {Kind.str(), K.baseName().str(), std::move(Lines), K.Where.File,
                       addedAssumptions(K)};
        Known.Marks.push_back(&Item.InBaseline);
        Known.Suppressed &= Item.Suppression.has_value();
      };
      for (report::Finding &F : K.Findings)
        Add(F, F.lines(), ir::name(F.Kind), findingText(F, Text));
      std::vector<std::string> Conditions;
      append_range(Conditions, map_range(K.Conditions, [](const auto &C) { return C.Text; }));
      if (!K.Obstacles.empty())
        Add(K, {K.Where}, ir::name(ir::Verdict::Unknown), {});
      else if (!Conditions.empty())
        Add(K, {K.Where}, ir::name(ir::Verdict::Conditional), Conditions);
    }
  std::vector<Current> Entries;
  append_range(Entries, make_second_range(Found));
  return Entries;
}

/// What a run says of an entry that matches none of its findings.
class Judge {
public:
  Judge(const report::Report &Run, bool IsWhole) : IsWhole(IsWhole) {
    for (const report::File &Input : Run.Files) {
      if (Input.Failed)
        Failed.insert(realPath(Input.Path));
      else
        Checked.insert(realPath(Input.Path));
      for (const report::Kernel &K : Input.Kernels)
        Kernels[{K.baseName().str(), K.Where.File}].push_back(&K);
    }
  }

  /// Nothing when the run did not look for it.
  std::optional<Fate> fate(const BaselineEntry &Entry) const {
    if (Failed.contains(Entry.File))
      return Fate::Undecided;
    if (!IsWhole)
      return std::nullopt;
    auto Found = Kernels.find({Entry.Kernel, Entry.File});
    if (Found == Kernels.end())
      return Checked.contains(Entry.File) || !isFile(Entry.File) ? std::optional(Fate::Fixed)
                                                                 : std::nullopt;
    if (any_of(Found->second, [](const report::Kernel *K) { return !K->Obstacles.empty(); }))
      return Fate::Undecided;
    for (const report::Kernel *K : Found->second)
      if (!K->Conditions.empty() || any_of(addedAssumptions(*K), [&](const std::string &Name) {
            return !is_contained(Entry.Assumed, Name);
          }))
        return Fate::AssumedAway;
    return Fate::Fixed;
  }

  /// A flag or a failed compile hid it, so a new baseline keeps it.
  bool isOutOfSight(const BaselineEntry &Entry) const {
    return Failed.contains(Entry.File) || !fate(Entry);
  }

private:
  bool IsWhole;
  std::set<std::string> Checked, Failed;
  std::map<std::pair<std::string, std::string>, std::vector<const report::Kernel *>> Kernels;
};

/// For each old entry, the current one that it stands for, or null. An entry stands for one only,
/// so a second race that reads like the first is new.
std::vector<Current *> match(const Baseline &Old, std::vector<Current> &Now, const Judge &Run) {
  using Key = std::tuple<std::string, std::string, std::vector<std::string>>;
  auto KeyOf = [](const BaselineEntry &E) { return Key{E.Kind, E.Kernel, E.Lines}; };
  std::map<Key, std::vector<Current *>> Free;
  for (Current &Entry : Now)
    Free[KeyOf(Entry.Entry)].push_back(&Entry);
  std::vector<Current *> Matches(Old.size());
  // A kernel has moved to another file only if it is seen to have left its own.
  for (bool MayHaveMoved : {false, true})
    for (auto [Entry, Match] : zip(Old, Matches)) {
      if (Match || (MayHaveMoved && Run.isOutOfSight(Entry)))
        continue;
      std::vector<Current *> &Alike = Free[KeyOf(Entry)];
      auto Found =
          find_if(Alike, [&](Current *C) { return MayHaveMoved || C->Entry.File == Entry.File; });
      if (Found != Alike.end()) {
        Match = *Found;
        Alike.erase(Found);
      }
    }
  return Matches;
}

} // namespace

Expected<Baseline> loadBaseline(const std::string &Path) {
  Expected<json::Value> Whole = readJson(Path);
  if (!Whole)
    return Whole.takeError();
  json::Path::Root At("baseline");
  json::ObjectMapper Fields(*Whole, At);
  int64_t Version = 0;
  bool HasVersion = Fields && Fields.map("version", Version);
  if (HasVersion && Version != BaselineVersion)
    return failure("the baseline '{0}' has version {1}, and this gpurace reads version {2}", Path,
                   Version, BaselineVersion);
  Baseline Entries;
  if (!HasVersion || !Fields.map("findings", Entries))
    return failure("the baseline '{0}' is damaged: {1}", Path, toString(At.getError()));
  for (BaselineEntry &Entry : Entries)
    Entry.File = realPath(Entry.File, sys::path::parent_path(realPath(Path)));
  return Entries;
}

Error saveBaseline(const std::string &Path, const Baseline &Entries) {
  using namespace report;
  std::filesystem::path Folder = std::filesystem::path(realPath(Path)).parent_path();
  auto Convert = [&](const BaselineEntry &Entry) {
    std::string File = std::filesystem::path(Entry.File).lexically_proximate(Folder);
    return json::Object{{"kind", Entry.Kind},
                        {"kernel", jsonText(Entry.Kernel)},
                        {"lines", jsonArray(Entry.Lines, jsonText)},
                        {"file", jsonText(File)},
                        {"assumed", Entry.Assumed}};
  };
  json::Value Whole =
      json::Object{{"version", BaselineVersion}, {"findings", jsonArray(Entries, Convert)}};
  return writeFile(Path, formatv("{0:2}\n", Whole).str());
}

Baseline updatedBaseline(const Baseline &Old, report::Report &Run, report::Sources &Text,
                         bool IsWhole) {
  std::vector<Current> Now = currentEntries(Run, Text);
  Judge Results(Run, IsWhole);
  Baseline New;
  for (auto [Entry, Match] : zip(Old, match(Old, Now, Results)))
    if (!Match && Results.isOutOfSight(Entry))
      New.push_back(Entry);
  for (const Current &Entry : Now)
    if (!Entry.Suppressed)
      New.push_back(Entry.Entry);
  sort(New, [](const auto &A, const auto &B) { return std::tie(A.File, A) < std::tie(B.File, B); });
  return New;
}

std::vector<report::OldFinding> applyBaseline(const Baseline &Old, report::Report &Run,
                                              report::Sources &Text, bool IsWhole) {
  std::vector<Current> Now = currentEntries(Run, Text);
  Judge Results(Run, IsWhole);
  std::vector<report::OldFinding> Fates;
  for (auto [Entry, Match] : zip(Old, match(Old, Now, Results))) {
    if (Match)
      for (bool *Mark : Match->Marks)
        *Mark = true;
    if (std::optional<Fate> Became = Match ? Fate::StillThere : Results.fate(Entry))
      Fates.push_back({*Became, Entry.Kind, Entry.Kernel, displayPath(Entry.File), Entry.Lines});
  }
  return Fates;
}

void noteAcceptedGaps(report::Report &Run) {
  for (report::File &Input : Run.Files) {
    std::set<ir::Location> Noted;
    for (const report::Kernel &K : Input.Kernels)
      if (K.InBaseline && !K.Obstacles.empty() && Noted.insert(K.Where).second)
        Input.Diagnostics.push_back(
            {ir::Diagnostic::Level::Note, K.Where,
             "'" + K.baseName().str() +
                 "' is not checked in full, so the baseline can hide a new defect in it"});
  }
}

} // namespace gpurace::driver
