#include "tools/gpurace/Selection.h"

#include "project/plan/Changes.h"
#include "project/run/Definers.h"
#include "support/Files.h"
#include "support/Stop.h"

using namespace llvm;

namespace gpurace {

Error Selection::list(FlagList CommandLine) {
  std::vector<std::string> Paths = Asked.Inputs;
  std::map<std::string, std::string> Piped;
  if (auto Dash = find(Paths, "-"); Dash != Paths.end()) {
    *Dash = StandardInputName;
    if (Error Failed = readFile("-").moveInto(Piped[absolutePath(*Dash)]))
      return Failed;
    Text.set(realPath(*Dash), Piped.begin()->second);
  }
  Plans.emplace(std::move(CommandLine), std::move(Piped));
  if (!Asked.Database.empty())
    if (Error Failed = Plans->useDatabase(Asked.Database))
      return Failed;
  if (Paths.empty() && Asked.ExplainBarrier)
    Paths = {Asked.ExplainBarrier->File};
  if (Paths.empty() && Asked.Database.empty())
    return failure("no file to check; see 'gpurace --help'");
  if (Paths.empty())
    Paths = Plans->projectFiles();
  if (Paths.empty())
    return failure("the database in '{0}' compiles no CUDA, HIP or OpenCL file", Asked.Database);

  std::set<std::string> Seen;
  for (const std::string &Path : Paths)
    if (Seen.insert(realPath(Path)).second && !(isProject() && Plans->isExcluded(Path)))
      Inputs.push_back({Path, realPath(Path)});
  Named = Inputs.size();
  return Error::success();
}

Error Selection::plan() {
  for (Input &In : Inputs) {
    checkpoint();
    In = Plans->plan(In.Path);
  }
  if (mayAddFiles())
    addIncluders();
  if (Error Failed = AcceptedFindings::load(Inputs, Asked, Text).moveInto(Accepted))
    return Failed;
  return Asked.ChangedSince.empty() ? Error::success()
                                    : keepChanged(Inputs, Asked.ChangedSince, Asked.Jobs);
}

void Selection::addIncluders() {
  std::set<std::string> Seen;
  std::vector<std::string> Includers;
  for (const Input &In : Inputs) {
    Seen.insert(In.RealPath);
    append_range(Includers, In.Includers);
  }
  if (Includers.empty())
    return;
  for (const std::string &Path : Includers)
    if (Seen.insert(realPath(Path)).second && !Plans->isExcluded(Path))
      Inputs.push_back(Plans->plan(Path));
  // Drop a header whose jobs only repeat those of its includers. One with flags of its own stays.
  auto KeyOf = [](Job Work) {
    Work.OnlyFile.clear();
    for (CheckOptions *Check : Work.options())
      Check->Compile.File = realPath(Check->Compile.File);
    return keyOf(std::move(Work));
  };
  std::set<std::string> Whole;
  for (const Input &In : Inputs)
    for (const Job &Work : In.Jobs)
      if (Work.OnlyFile.empty())
        Whole.insert(KeyOf(Work));
  Named -= std::erase_if(Inputs, [&](const Input &In) {
    return !In.Includers.empty() && !In.Jobs.empty() &&
           all_of(In.Jobs, [&](const Job &Work) { return Whole.contains(KeyOf(Work)); });
  });
}

Error Selection::check(const ScheduleOptions &Schedule, std::vector<report::File> &Results) {
  checkInputs(Inputs, Schedule, Results);
  // Outside a project, a file with no kernel fails the run. An includer that was added must not.
  bool Prunes = !isProject() && any_of(Results, std::mem_fn(&report::File::hasVerdict));
  for (size_t I = Inputs.size(); Prunes && I-- > Named;)
    if (!Results[I].Failed && !Results[I].hasVerdict()) {
      Inputs.erase(Inputs.begin() + I);
      Results.erase(Results.begin() + I);
    }
  size_t Planned = Inputs.size();
  if (mayAddFiles())
    if (Error Failed = addDefiners(*Plans, Asked, Schedule, Text, Inputs, Results))
      return Failed;
  return Inputs.size() == Planned ? Error::success()
                                  : AcceptedFindings::load(Inputs, Asked, Text).moveInto(Accepted);
}

} // namespace gpurace
