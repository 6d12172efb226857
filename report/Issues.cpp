#include "report/Issues.h"

#include "ir/Explanations.h"
#include "report/Causes.h"
#include "report/NextSteps.h"
#include "report/Wording.h"

#include "llvm/ADT/STLExtras.h"

#include <set>

namespace gpurace::report {

static std::string adviceOn(const ir::Condition &Needed) {
  if (!Needed.Statement.empty())
    return "if all callers meet this condition, add to the kernel: " + Needed.Statement;
  const llvm::StringRef Text = Needed.Text;
  if (Text.ends_with(ir::explanation::DifferentBuffers))
    return "the host code may link these pointers in a way that is not followed";
  return Text.contains(ir::explanation::FromData)
             ? "if that always holds, assert its range before this line"
             : "if all callers meet this condition, assert it before the launch";
}

static Issue issueOf(const Finding &F, const Kernel &K) {
  Issue Made{.Rule = ir::name(F.Kind),
             .IsError = F.Level == ir::Severity::Error,
             .Where = F.where(0),
             .Headline = headline(F, K),
             .Detail = siteText(F, 0) + "; ",
             .In = &K,
             .Found = &F,
             .Suppression = F.Suppression,
             .InBaseline = F.InBaseline};
  for (unsigned Site = 1; Site < F.Sites.size(); ++Site) {
    Made.Related.push_back({F.where(Site), siteText(F, Site)});
    Made.Detail += siteText(F, Site) + "; ";
  }
  Made.Detail += witnessText(F);
  if (std::string Step = nextStep(F, K); !Step.empty())
    Made.Related.push_back({Made.Where, std::move(Step)});
  for (const ir::Site &Site : F.Sites)
    for (const ir::Note &Call : callNotes(Site.Frames))
      if (!llvm::is_contained(Made.Related, Call))
        Made.Related.push_back(Call);
  for (const ir::Note &Note : F.Notes)
    Made.Related.push_back({Note.Where.Line ? Note.Where : Made.Where, Note.Message});
  if (!K.LaunchSite.empty())
    Made.Related.push_back(launchNote(K));
  return Made;
}

static Issue issueOf(const CauseGroup &Group) {
  Issue Made = issueOf(Group.first(), *Group.Members.front().In);
  if (Group.Members.size() > 1)
    Made.Related.push_back({Made.Where, causeText(Group)});
  llvm::append_range(Made.Related, otherPlaces(Group));
  Made.Repairs = repairsOf(Group);
  for (const FindingGroup &Each : Group.Members)
    llvm::append_range(Made.Lines, Each.Shown->lines());
  return Made;
}

std::vector<Issue> listIssues(const Report &Run) {
  std::vector<Issue> Issues;
  for (const CauseGroup &Group : groupByCause(Run))
    Issues.push_back(issueOf(Group));
  llvm::append_range(Issues, listCaveats(Run));
  return Issues;
}

std::vector<Issue> listCaveats(const Report &Run) {
  std::vector<Issue> Issues;
  std::set<std::tuple<ir::Note, bool, bool>> Seen;
  for (const Kernel *K : judgedKernels(Run)) {
    auto Add = [&](const ir::Note &Key, Issue Made) {
      if (!Seen.insert({Key, K->InBaseline, K->Suppression.has_value()}).second)
        return;
      Made.Where = Made.Where.Line ? Made.Where : K->Where;
      Made.In = K;
      Made.Suppression = K->Suppression;
      Made.InBaseline = K->InBaseline;
      Issues.push_back(std::move(Made));
    };
    for (const ir::Condition &Needed : K->Conditions)
      Add({K->Where, Needed.Text}, {.Rule = ir::name(ir::Verdict::Conditional),
                                    .Where = Needed.Where,
                                    .Headline = "kernel " + kernelText(*K) + " " + Needed.Claim,
                                    .Detail = adviceOn(Needed),
                                    .Needed = &Needed});
    const char *Undecided =
        K->Outcome == ir::Verdict::Defect ? " was not checked in full: " : " is undecided: ";
    for (const ir::Note &Obstacle : K->Obstacles)
      Add(Obstacle, {.Rule = ir::name(ir::Verdict::Unknown),
                     .Where = Obstacle.Where,
                     .Headline = "kernel " + kernelText(*K) + Undecided + Obstacle.Message,
                     .Detail = nextStep(Obstacle, *K)});
  }
  return Issues;
}

} // namespace gpurace::report
