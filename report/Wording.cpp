#include "report/Wording.h"

#include "ir/Explanations.h"
#include "ir/Terms.h"
#include "report/ShortNames.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;

namespace gpurace::report {

std::string counted(size_t Count, StringRef Noun) {
  return formatv("{0} {1}{2}", Count, Noun, Count == 1 ? "" : "s");
}

/// The axes of `Value` that `Size` uses, in brackets when there are several.
static std::string axesText(const ir::Dim3 &Value, const ir::Dim3 &Size, StringRef Brackets) {
  unsigned Used = Size[2] > 1 ? 3 : Size[1] > 1 ? 2 : 1;
  std::string Axes = formatv("{0:$[,]}", make_range(Value.begin(), Value.begin() + Used));
  return Used == 1 ? Axes : Brackets[0] + Axes + Brackets[1];
}

static std::string sizeText(const ir::Dim3 &Size) { return axesText(Size, Size, "[]"); }

std::string threadText(const Finding &F, unsigned Site) {
  const ir::ThreadId &By = F.Sites[Site].By;
  const ir::Terms &Words = ir::termsOf(F.Speaks);
  return formatv("{0} {1} of {2} {3}", Words.Thread, axesText(By.Thread, F.Replay.BlockDim, "()"),
                 Words.Block, axesText(By.Block, F.Replay.GridDim, "()"));
}

std::string headline(const Finding &F, const Kernel &K) {
  return formatv("{0}{1}{2} in kernel {3}", F.Level == ir::Severity::Possible ? "possible " : "",
                 ir::info(F.Kind).Title, F.Cell.empty() ? "" : " on '" + F.Cell + "'",
                 kernelText(K));
}

bool racesWithCopy(const Finding &F) {
  auto IsCopy = [](const ir::Site &S) {
    return any_of(S.Frames, [](const ir::Frame &In) {
      return In.InLibrary && StringRef(In.Function).contains("memcpy_async");
    });
  };
  return F.Sites.front().By.Block == F.Sites.back().By.Block && any_of(F.Sites, IsCopy);
}

std::string siteText(const Finding &F, unsigned Site) {
  static constexpr const char *Texts[] = {
      "read by {0}",
      "written by {0}",
      "accessed atomically by {0}",
      "reached by {0}",
      "skipped by {0}",
      "{0} returns here",
      "computed by {0}",
      "this launch fails",
      "the block of {0} owns that memory, and no sync shows that it has started",
      "the block of {0} owns that memory, and may have exited"};
  ir::Action Does = F.Sites[Site].Does;
  const char *Pattern = Texts[static_cast<unsigned>(Does)];
  if (Site == 1 && F.isDivergence() && Does != ir::Action::Returns && F.where(0) != F.where(1))
    Pattern = "{0} comes here instead";
  if (Site == 1 && Does == ir::Action::SkipsBarrier && F.Sites[0].By == F.Sites[1].By &&
      F.Confirmed != ir::Confirmation::No)
    Pattern = "{0} cannot take part in it";
  if (F.Kind == ir::FindingKind::Deadlock)
    Pattern = Site == 0                        ? "{0} cannot get past this"
              : F.Sites[0].Id == F.Sites[1].Id ? "no thread completes the phase for {0}"
                                               : "while {0} is held up here";
  if (Does == ir::Action::Launches)
    return Pattern;
  std::string Text = formatv(Pattern, threadText(F, Site));
  if (Site == 0 || !F.isRace() || Does > ir::Action::Atomic)
    return Text;
  // No barrier or wait would help these.
  if (any_of(F.Notes, [](const ir::Note &Each) {
        return Each.Message == ir::explanation::NonCoherent ||
               Each.Message == ir::explanation::RowsCollide ||
               Each.Message == ir::explanation::ProxyFence;
      }))
    return Text;
  const ir::ThreadId &A = F.Sites[0].By, &B = F.Sites[1].By;
  if (any_of(F.Notes, [](const ir::Note &Each) {
        using namespace ir::explanation;
        return is_contained<StringRef>(
            {PendingTransfer, PendingStore, PendingMatrix, PendingGroupCopy}, Each.Message);
      }))
    return Text + ", with no wait in between";
  if (racesWithCopy(F))
    return Text + ", while the copy may be under way";
  if (A.Block != B.Block)
    return formatv("{0}, with nothing that orders the two {1}s", Text, ir::termsOf(F.Speaks).Block);
  if (A == B || F.Speaks != ir::Dialect::OpenCl)
    return Text + (A == B ? ", with no wait in between" : ", with no barrier in between");
  return formatv("{0}, with no barrier for {1} in between", Text,
                 F.Replay.Judged == ir::Images ? "images"
                 : F.InSharedMemory            ? "local memory"
                                               : "global memory");
}

std::string witnessText(const Finding &F) {
  std::string Text = "with ";
  for (const ir::Input &Value : F.Inputs)
    Text += Value.Name + " = " + Value.Value + ", ";
  const ir::Terms &Words = ir::termsOf(F.Speaks);
  Text += formatv("{0} = {1}, {2} = {3}", Words.BlockSize, sizeText(F.Replay.BlockDim),
                  Words.GridSize, sizeText(F.Replay.GridDim));
  switch (F.Confirmed) {
  case ir::Confirmation::Gpu:
    return Text + "; confirmed on " + F.Device;
  case ir::Confirmation::Cpu:
    return Text + (F.Kind == ir::FindingKind::InvalidLaunch ? "; the host code computes these sizes"
                                                            : "; confirmed by a run on the CPU");
  case ir::Confirmation::No:
    break;
  }
  return F.Level == ir::Severity::Warning ? Text : Text + "; not confirmed by a run";
}

std::string kernelText(const Kernel &K, bool InFull) {
  return "'" + (InFull ? K.Name : shortName(K.Name)) + "'" +
         (K.Variant.empty() ? "" : " with " + K.Variant);
}

std::string launchText(const Kernel &K) {
  auto Describe = [](StringRef Name, const Size &Set) -> std::string {
    static constexpr StringRef Origins[] = {"a flag", "the header", "an attribute", "host code"};
    // A `dim3` that the host code only passes on may have no name of its own.
    if (Set.Origin == ir::SizeOrigin::Open || Set.Text == Name || Set.Text == "*")
      return "any " + Name.str();
    return formatv("{0} = {1} (from {2})", Name, Set.Text,
                   Origins[static_cast<unsigned>(Set.Origin)]);
  };
  const bool Narrowed = K.Grid.Origin == ir::SizeOrigin::Open &&
                        is_contained(K.Assumptions, ir::Assumption::UnreadAxes);
  const ir::Terms &Words = ir::termsOf(K.Machine.Speaks);
  return Describe(Words.BlockSize, K.Block) + " and " + Describe(Words.GridSize, K.Grid) +
         (Narrowed ? " (size 1 on axes that the kernel does not read)" : "");
}

std::vector<StringRef> checksOf(const Kernel &K) {
  std::vector<StringRef> Names;
  for (const ir::KindInfo &Each : ir::FindingKinds)
    if ((K.Sought & ir::setOf(Each.Kind)) != 0 && !is_contained(Names, StringRef(Each.Check)))
      Names.emplace_back(Each.Check);
  return Names;
}

static std::string checksFlag(const Kernel &K) {
  return "--checks=" + (K.Sought == ir::kindsOf("all") ? "all" : join(checksOf(K), ","));
}

std::string checksText(const Kernel &K) {
  return K.Sought == ir::kindsOf("default") ? "" : ", with " + checksFlag(K);
}

ir::Note launchNote(const Kernel &K) {
  return {ir::userLocation(K.LaunchSite), "launched here, with " + launchText(K)};
}

std::vector<ir::Note> callNotes(const ir::Stack &Frames) {
  std::vector<ir::Note> Notes;
  const ir::Frame *Callee = nullptr;
  for (const ir::Frame &Frame : Frames) {
    if (Frame.InLibrary || Frame.Where.Line == 0)
      continue;
    if (Callee)
      Notes.push_back({Frame.Where, "in '" + shortName(Callee->Function) + "', called here"});
    Callee = &Frame;
  }
  return Notes;
}

std::string stopText(StringRef Cause) { return "the run was stopped by " + Cause.str(); }

std::string unfinishedText(const File &Input) {
  SetVector<std::string, std::vector<std::string>, std::set<std::string>> Names;
  for (const Kernel &K : Input.Kernels)
    if (K.IsPending)
      Names.insert(kernelText(K));
  return !Names.empty()       ? "not checked: " + join(Names, ", ")
         : Input.hasVerdict() ? "not checked in full"
                              : "not checked";
}

std::string summaryText(const Report &Run) {
  std::vector<std::string> Parts;
  auto Add = [&](size_t Count, StringRef What) {
    if (Count != 0)
      Parts.push_back(formatv("{0} {1}", Count, What));
  };
  auto Flush = [&](const std::string &Total) {
    std::string Text = Parts.empty() ? Total : Total + ": " + join(Parts, ", ");
    Parts.clear();
    return Text;
  };

  std::string Files;
  if (Run.IsProject || Run.Files.size() > 1) {
    Add(count_if(Run.Files, [](const File &F) { return F.Failed; }), "failed");
    Add(count_if(Run.Files, [](const File &F) { return F.Unfinished; }), "unfinished");
    Add(count_if(Run.Files,
                 [](const File &F) { return !F.Failed && !F.Unfinished && !F.hasVerdict(); }),
        "with no kernel");
    Add(count_if(Run.Files, [](const File &F) { return F.FromCache; }), "from the cache");
    Files = Flush(counted(Run.Files.size(), "file")) + "; ";
  }

  std::vector<const Kernel *> Judged = judgedKernels(Run);
  static constexpr std::pair<ir::Verdict, StringRef> Verdicts[] = {
      {ir::Verdict::Verified, "verified"},
      {ir::Verdict::Conditional, "conditional"},
      {ir::Verdict::Defect, "with defects"},
      {ir::Verdict::Possible, "with possible defects"},
      {ir::Verdict::Unknown, "unknown"}};
  for (const auto &[Verdict, What] : Verdicts)
    Add(count_if(Judged, [&](const Kernel *K) { return K->Outcome == Verdict; }), What);
  std::string Text = Files + Flush(counted(Judged.size(), "kernel"));

  size_t All = 0, Trusted = 0;
  for (const File &F : Run.Files) {
    All += F.Kernels.size();
    // A library's launch that runs none of the user's code has no symbol.
    Trusted += count_if(F.Kernels, [](const Kernel &K) { return K.Skipped && K.Symbol.empty(); });
  }
  Add(count_if(Judged, [](const Kernel *K) { return K->isSuppressed(); }), "suppressed");
  Add(All - Judged.size() - Trusted, "skipped");
  Add(Trusted, "trusted in libraries");
  std::map<std::string, size_t> ByChecks;
  for (const Kernel *K : Judged)
    if (K->Sought != ir::kindsOf("default"))
      ++ByChecks["with " + checksFlag(*K)];
  for (const auto &[Checks, Count] : ByChecks)
    Add(Count, Checks);
  if (!Run.StoppedBy.empty())
    Parts.push_back("stopped by " + Run.StoppedBy);
  return Parts.empty() ? Text : Text + "; " + join(Parts, ", ");
}

StringRef name(ir::SizeOrigin Origin) {
  static constexpr StringRef Names[] = {"flag", "header", "attribute", "host-code", "open"};
  return Names[static_cast<unsigned>(Origin)];
}

StringRef name(ir::Diagnostic::Level Weight) {
  static constexpr StringRef Names[] = {"error", "warning", "note"};
  return Names[static_cast<unsigned>(Weight)];
}

StringRef name(OldFinding::Fate Now) {
  static constexpr StringRef Names[] = {"still there", "fixed", "now undecided", "assumed away"};
  return Names[static_cast<unsigned>(Now)];
}

} // namespace gpurace::report
