#include "project/baseline/KernelTriage.h"

#include "project/baseline/Fingerprints.h"

using namespace llvm;

namespace gpurace {

KernelTriage::KernelTriage(const CheckOptions &Options) : Known(Options.Known) {
  for (const auto &[Path, Contents] : Options.Compile.Overlay)
    Text.set(realPath(Path), Contents);
}

void KernelTriage::select(const frontend::KernelInfo &Kernel, function_ref<std::string()> Code) {
  AcceptsAll = Known.AcceptsAll;
  AcceptsDivergence = false;
  ByIdentity.clear();
  Version1Lines.clear();
  LiveComments.clear();
  for (const ir::Location &Where : Kernel.LiveComments)
    LiveComments.push_back(resolved(Where));
  std::set<std::string> CutShort;
  for (const BaselineEntry &Entry : Known.Entries) {
    if (Entry.Kernel != (Entry.IsVersion1 ? baseName(Kernel.Name) : Kernel.Name))
      continue;
    if (Entry.IsVersion1) {
      AcceptsAll |= Entry.Kind == ir::name(ir::Verdict::Unknown);
      AcceptsDivergence |= Entry.Kind == ir::name(ir::FindingKind::BarrierDivergence);
      Version1Lines.insert(Entry.Lines);
    } else if (Entry.Code.empty()) {
      ByIdentity.emplace(identityOf(Entry), &Entry);
    } else {
      CutShort.insert(Entry.Code);
    }
  }
  // For an unchanged `unknown` kernel, search as `--write-baseline` did, so as to find the same.
  AcceptsAll |= !CutShort.empty() && CutShort.contains(Code());
}

ir::Location KernelTriage::resolved(ir::Location Where) {
  Where.File = Resolved(Where.File);
  return Where;
}

unsigned KernelTriage::statementAt(const ir::Location &Where) {
  return Statements.indexAt(resolved(Where));
}

bool KernelTriage::accepts(const ir::Finding &Found) {
  if (AcceptsAll || (AcceptsDivergence && Found.Kind == ir::FindingKind::BarrierDivergence))
    return true;
  ir::Finding F = Found;
  for (ir::Site &Each : F.Sites)
    for (ir::Frame &Frame : Each.Frames)
      Frame.Where = resolved(Frame.Where);
  if (Comments.reasonFor(F, LiveComments))
    return true;
  if (ByIdentity.empty() && Version1Lines.empty())
    return false;
  BaselineEntry Now = entryFor(F, Text, Statements);
  return Version1Lines.contains(Now.Lines) ||
         any_of(make_range(ByIdentity.equal_range(identityOf(Now))),
                [&](const auto &Recorded) { return covers(*Recorded.second, Now); });
}

} // namespace gpurace
