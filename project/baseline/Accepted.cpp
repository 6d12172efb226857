#include "project/baseline/Accepted.h"

#include "project/baseline/Suppressions.h"
#include "project/plan/Database.h"
#include "project/plan/PlacedError.h"
#include "project/plan/SettingsFile.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpurace {

/// Leaves out the kernels of other source files, so that a change to their entries does not cost
/// this input its cached result.
static bool mayMeet(const Input &In, const BaselineEntry &Entry, report::Sources &Text) {
  if (is_contained(Entry.ReplacedIn, In.RealPath))
    return false;
  if (is_contained(Entry.FoundIn, In.RealPath) || !kernelLanguageOf(Entry.File))
    return true;
  const StringRef Source = Text.text(In.RealPath);
  return Source.contains(unqualifiedName(Entry.Kernel)) ||
         Source.contains(sys::path::extension(Entry.File).str() + '"');
}

static CheckedInput checked(const Input &In, report::File &Result) {
  CheckedInput Checked{In.RealPath, &Result, checksEverything(In) && !Result.Unfinished,
                       /*Confirms=*/true};
  for (const Job &Work : In.Jobs) {
    Checked.Confirms &= Work.Check.Confirm != ir::Confirmation::No;
    if (Work.Check.Architectures.empty())
      Checked.OnlyArchitecture = Work.Check.Compile.Arch;
    append_range(Checked.Architectures, Work.Check.Architectures);
    append_range(Checked.Requested, Work.Check.Compile.Instantiate);
    for (const KernelRule &Rule : Work.Rules)
      append_range(Checked.Requested, Rule.Check.Compile.Instantiate);
  }
  return Checked;
}

Expected<AcceptedFindings> AcceptedFindings::load(MutableArrayRef<Input> Inputs,
                                                  const Options &Asked, report::Sources &Text) {
  AcceptedFindings All;
  // A damaged file is never replaced.
  if (uint64_t Size = 0; isFile(Asked.WriteBaseline) && !isStream(Asked.WriteBaseline) &&
                         !sys::fs::file_size(Asked.WriteBaseline, Size) && Size != 0)
    if (Error Failed = loadBaseline(Asked.WriteBaseline).moveInto(All.Replaced))
      return Failed;
  if (!Asked.Baseline.empty())
    if (Error Failed =
            loadBaseline(Asked.Baseline).moveInto(All.Baselines[realPath(Asked.Baseline)]))
      return Failed;

  for (Input &In : Inputs) {
    KnownFindings Known{.AcceptsAll = !Asked.WriteBaseline.empty()};
    if (!In.Baseline.empty()) {
      auto [Entries, IsNew] = All.Baselines.try_emplace(In.Baseline);
      if (IsNew)
        if (Error Failed = loadBaseline(displayPath(In.Baseline)).moveInto(Entries->second))
          return make_error<PlacedError>(ir::Location{SettingsFile::find(In.RealPath).value_or("")},
                                         toString(std::move(Failed)));
      copy_if(Entries->second, std::back_inserter(Known.Entries),
              [&](const BaselineEntry &Entry) { return mayMeet(In, Entry, Text); });
    }
    for (Job &Work : In.Jobs)
      for (CheckOptions *Check : Work.options())
        Check->Known = Known;
  }
  return All;
}

void AcceptedFindings::mark(ArrayRef<Input> Inputs, report::Report &Run,
                            report::Sources &Text) const {
  Silencer(Text).silence(Run);
  Run.Baseline.clear();
  for (const auto &[Path, Entries] : Baselines) {
    std::vector<CheckedInput> Covered;
    for (auto [In, Result] : zip_equal(Inputs, Run.Files))
      if (In.Baseline == Path)
        Covered.push_back(checked(In, Result));
    append_range(Run.Baseline, applyBaseline(Entries, Covered, Text));
  }
  // Its kernel may have moved to a file that the run did not reach.
  for (report::OldFinding &Old : Run.Baseline)
    if (!Run.StoppedBy.empty() && Old.Now == report::OldFinding::Fate::Fixed)
      Old.Now = report::OldFinding::Fate::Undecided;
}

void AcceptedFindings::keepSurelyNew(const Input &In, report::Report &Part,
                                     report::Sources &Text) const {
  Silencer(Text).silence(Part);
  const auto Entries = Baselines.find(In.Baseline);
  if (Entries != Baselines.end())
    erase_if(Part.Files.front().Kernels, [&](const report::Kernel &K) {
      return any_of(Entries->second, [&](const BaselineEntry &Entry) {
        return baseName(Entry.Kernel) == K.baseName();
      });
    });
}

Expected<size_t> AcceptedFindings::record(ArrayRef<Input> Inputs, const Options &Asked,
                                          report::Report &Run, report::Sources &Text) const {
  std::vector<CheckedInput> All;
  for (auto [In, Result] : zip_equal(Inputs, Run.Files))
    // Another target may compile the same file with other flags.
    All.emplace_back(checked(In, Result)).IsWhole &= Asked.Target.empty();
  bool IsProject = Asked.Inputs.empty() && Asked.ChangedSince.empty();
  Baseline New = updatedBaseline(Replaced, All, IsProject, Text);
  if (Error Failed = saveBaseline(Asked.WriteBaseline, New))
    return Failed;
  applyBaseline(New, All, Text);
  return New.size();
}

} // namespace gpurace
