#include "frontend/device/vocabulary/Returns.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace gpurace::vocabulary {

/// A `return` in a loop's body is an exit of that loop like any other, so only the source tells it
/// from one after the loop. In doubt it is inside, which makes a warning and not an error.
static bool isWrittenIn(const Instruction &I, const Loop &Around) {
  Loop::LocRange Range = Around.getLocRange();
  const DILocation *Start = Range.getStart(), *End = Range.getEnd(), *At = I.getDebugLoc();
  if (!Start || Start == End || !At)
    return true;
  while (At && At->getInlinedAt() != Start->getInlinedAt())
    At = At->getInlinedAt();
  auto Position = [](const DILocation *L) { return std::pair(L->getLine(), L->getColumn()); };
  return At && Position(Start) <= Position(At) && Position(At) <= Position(End);
}

const Loop *loopWrittenAround(const Instruction &Return, const Loop *From) {
  while (From && !isWrittenIn(Return, *From))
    From = From->getParentLoop();
  return From;
}

bool comesAfter(const Instruction &Return, const Instruction &Barrier, const Loop *Common) {
  const BasicBlock *From = Barrier.getParent();
  df_iterator_default_set<const BasicBlock *> Visited;
  for (; Common; Common = Common->getParentLoop())
    if (Common->getHeader() != From)
      Visited.insert(Common->getHeader());
  return is_contained(depth_first_ext(From, Visited), Return.getParent());
}

} // namespace gpurace::vocabulary
