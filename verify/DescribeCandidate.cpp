#include "verify/DescribeCandidate.h"

#include "frontend/device/vocabulary/Names.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "support/Budgets.h"

#include "llvm/IR/Function.h"

namespace gpurace {
using namespace ir;
using analysis::Candidate;

Finding describeCandidate(const llvm::Function &Kernel, const vocabulary::Sites &Ids,
                          const Candidate &Found, const analysis::Example *Given) {
  Finding Made{.Kind = Found.Kind,
               .Level = isError(Found.Kind) ? Severity::Possible : Severity::Warning};
  if (!Found.Explanation.empty())
    Made.Notes.push_back({{}, Found.Explanation});
  for (const auto [At, Does] : llvm::zip(Found.Events, Found.Does))
    Made.Sites.push_back({At.step().Site, Ids.stack(At.step().Site), Does});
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

void addWarpNote(const vocabulary::Sites &Ids, const Settings &Rules, const Candidate &Found,
                 Finding &Made) {
  const auto RankOf = [&](const Site &Each) {
    const Dim3 &Size = Made.Replay.BlockDim, &Index = Each.By.Thread;
    return Index[0] + Size[0] * (Index[1] + Size[1] * Index[2]);
  };
  if (!isRace(Found.Kind) || Rules.WarpSync != 0 || !Found.Explanation.empty())
    return;
  const bool Volatile = Found.Events[0].as<Access>().Volatile;
  const bool OneWarp = Made.Sites[0].By.Block == Made.Sites[1].By.Block &&
                       Made.Sites[0].By != Made.Sites[1].By &&
                       RankOf(Made.Sites[0]) / Rules.Machine.WarpSize ==
                           RankOf(Made.Sites[1]) / Rules.Machine.WarpSize;
  if (!OneWarp || (!Found.WithinWarp && !Volatile)) {
    if (Volatile)
      Made.Notes.push_back({{}, "'volatile' orders nothing between threads"});
    return;
  }
  // No sync fits between two lanes that make one store at once.
  if (Made.Sites[0].Id == Made.Sites[1].Id)
    return;
  const auto [First, Last] = std::minmax(Made.Sites[0].Id, Made.Sites[1].Id);
  for (SiteId Id = First; Id < Last; ++Id)
    if (const auto Operation = vocabulary::opOf(Ids.instruction(Id));
        Operation >= vocabulary::Op::Shuffle && Operation <= vocabulary::Op::WarpReduce) {
      Made.Notes.push_back({userLocation(Ids.stack(Id)),
                            "a shuffle or a vote orders no memory; '__syncwarp()' does"});
      return;
    }
  Made.Notes.push_back({{},
                        std::string("the lanes of a warp do not run in lock-step") +
                            (Volatile ? ", and 'volatile' orders nothing" : "") +
                            "; '__syncwarp()' orders them"});
}

} // namespace gpurace
