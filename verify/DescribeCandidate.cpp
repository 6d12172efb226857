#include "verify/DescribeCandidate.h"

#include "frontend/device/vocabulary/Names.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "ir/Terms.h"
#include "support/Budgets.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/Support/FormatVariadic.h"

namespace gpurace {
using namespace ir;
using analysis::Candidate;

static Note sizeNote(const llvm::Function &Kernel, const Candidate &Found, const Room &Given) {
  const int64_t Bytes = Given.End - Given.Begin;
  std::string Text =
      llvm::formatv("'{0}' has {1} bytes", vocabulary::nameObject(Kernel, Given.Object), Bytes);
  if (const Expr Size = Found.Events[0].as<Access>().Size;
      Size.isConst() && Size.value() > 1 && Bytes % Size.value() == 0)
    Text +=
        llvm::formatv(", or {0} of {1} bytes each", toString(Bytes / Size.value()), toString(Size));
  return {Found.Leaves->Where, Text + (Found.Leaves->Where.Line ? ", as set here" : "")};
}

Finding describeCandidate(const llvm::Function &Kernel, const vocabulary::Sites &Ids,
                          const Candidate &Found, const analysis::Example *Given) {
  Finding Made{.Kind = Found.Kind,
               .Level = isError(Found.Kind) ? Severity::Possible : Severity::Warning};
  if (!Found.Explanation.empty())
    Made.Notes.push_back({{}, Found.Explanation});
  for (const auto [At, Does] : llvm::zip(Found.Events, Found.Does))
    Made.Sites.push_back({At.step().Site, Ids.stack(At.step().Site), Does});
  if (Found.Launch && !Found.Launch->Site.empty())
    Made.Sites[0].Frames = Found.Launch->Site;
  if (isAccess(Found.Does[0])) {
    const Access &First = Found.Events[0].as<Access>();
    if (First.At.In->Untraced)
      Made.Cell = "memory behind a pointer that could not be traced";
    else if (Given && First.Size.isConst())
      Made.Cell = vocabulary::nameCell(Kernel, Given->Object, Given->Offset,
                                       static_cast<unsigned>(First.Size.value()))
                      .Name;
    else
      Made.Cell = vocabulary::nameObject(Kernel, First.At.In->Root);
  }
  if (!Given)
    return Made;
  if (Found.Leaves)
    Made.Notes.push_back(sizeNote(Kernel, Found, Given->Launch.Rooms.front()));
  Made.Replay = Given->Launch;
  Made.Replay.Arguments.resize(Kernel.arg_size());
  for (const auto [Each, By] : llvm::zip(Made.Sites, Given->Launch.Threads))
    Each.By = By;
  for (const auto &[Of, Value] : Given->Inputs)
    Made.Inputs.push_back(Of->IsPointer ? Input{toString(Of->Value), "nullptr"}
                                        : Input{Of->Name, toString(Value)});
  for (const Seed &Cell : llvm::ArrayRef(Given->Launch.Seeds).take_back(Given->Loaded)) {
    const vocabulary::Named Called =
        vocabulary::nameCell(Kernel, Cell.Object, Cell.Offset, Cell.Size);
    const int64_t Signed = llvm::SignExtend64(Cell.Value, 8 * Cell.Size);
    if (Made.Inputs.size() < budget::InputsShown)
      Made.Inputs.push_back(
          {Called.Name, Called.Holds == vocabulary::Named::Type::Signed
                            ? std::to_string(Signed)
                            : std::to_string(Cell.Value & llvm::maxUIntN(8 * Cell.Size))});
  }
  return Made;
}

void addLinkNotes(const llvm::Function &Kernel, const vocabulary::Sites &Ids,
                  const ir::Kernel &Lowered, const Candidate &Found, Finding &Made) {
  if (!isRace(Found.Kind) || Lowered.SharedBuffers.empty())
    return;
  // Two accesses through one pointer collide whatever it is linked to.
  llvm::SmallVector<const llvm::Value *, 4> Bases;
  for (const Site &Each : Made.Sites) {
    const llvm::Instruction &Step = Ids.instruction(Each.Id);
    for (const llvm::Value *Operand : Step.operand_values())
      if (Operand->getType()->isPointerTy() && !llvm::isa<llvm::Function>(Operand))
        llvm::getUnderlyingObjects(Operand, Bases, nullptr, 0);
  }
  if (llvm::all_equal(Bases) &&
      llvm::all_of(Bases, llvm::IsaPred<llvm::Argument, llvm::GlobalVariable>))
    return;
  std::set<Location> Shown;
  for (const SharedBuffer &Link : Lowered.SharedBuffers) {
    const bool IsUsed = !Link.Pointer.Path.empty() ||
                        llvm::is_contained(Bases, Kernel.getArg(Link.Pointer.Parameter)) ||
                        !llvm::all_of(Bases, llvm::IsaPred<llvm::Argument>);
    if (!IsUsed || !Found.Events[0].as<Access>().At.mayBeIn(Link.Target))
      continue;
    for (const Location &Where : Link.Made)
      if (Shown.insert(Where).second)
        Made.Notes.push_back({Where, llvm::formatv("'{0}' and '{1}' are one buffer here",
                                                   vocabulary::nameObject(Kernel, Link.Target),
                                                   vocabulary::nameObject(Kernel, Link.Pointer))});
  }
}

void addWarpNote(const vocabulary::Sites &Ids, const Settings &Rules, const Candidate &Found,
                 Finding &Made) {
  const auto RankOf = [&](const Site &Each) {
    const Dim3 &Size = Made.Replay.BlockDim, &Index = Each.By.Thread;
    return Index[0] + Size[0] * (Index[1] + Size[1] * Index[2]);
  };
  const Terms &Words = termsOf(Rules.Machine.Speaks);
  if (!isRace(Found.Kind) || Rules.WarpSync != 0 || !Found.Explanation.empty())
    return;
  const bool Volatile = Found.Events[0].as<Access>().Volatile;
  const bool OneWarp = Made.Sites[0].By.Block == Made.Sites[1].By.Block &&
                       Made.Sites[0].By != Made.Sites[1].By &&
                       RankOf(Made.Sites[0]) / Rules.Machine.WarpSize ==
                           RankOf(Made.Sites[1]) / Rules.Machine.WarpSize;
  if (!OneWarp || (!Found.WithinWarp && !Volatile)) {
    if (Volatile)
      Made.Notes.push_back(
          {{}, llvm::formatv("'volatile' orders nothing between {0}s", Words.Thread)});
    return;
  }
  // No sync fits between two lanes that make one store at once.
  if (Made.Sites[0].Id == Made.Sites[1].Id)
    return;
  const auto [First, Last] = std::minmax(Made.Sites[0].Id, Made.Sites[1].Id);
  for (SiteId Id = First; Id < Last; ++Id)
    if (const auto Operation = vocabulary::opOf(Ids.instruction(Id));
        Operation >= vocabulary::Op::Shuffle && Operation <= vocabulary::Op::WarpReduce) {
      Made.Notes.push_back(
          {userLocation(Ids.stack(Id)),
           llvm::formatv("a shuffle or a vote orders no memory; '{0}' does", Words.WarpSync)});
      return;
    }
  // Most OpenCL kernels know nothing of sub-groups.
  if (Volatile || Rules.Machine.Speaks != Dialect::OpenCl)
    Made.Notes.push_back(
        {{},
         llvm::formatv("the lanes of a {0} do not run in lock-step{1}; '{2}' orders them",
                       Words.Warp, Volatile ? ", and 'volatile' orders nothing" : "",
                       Words.WarpSync)});
}

} // namespace gpurace
