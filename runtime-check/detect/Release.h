// Order through fences and atomics: release and acquire, by scope.
#pragma once

#include "runtime-check/detect/Races.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/AtomicOrdering.h"

namespace gpurace::runtime {

void fence(Timeline &By, ir::Scope Reach, llvm::AtomicOrdering Order);

/// What the atomic writes to one cell pass on to those who read it.
class AtomicCell {
public:
  explicit AtomicCell(Agent Self) : Self(Self) {}

  /// Gives a write that is about to happen its place among those of the cell.
  void number(Access &Next) const {
    Next.Cell = Next.Writes ? Self : 0;
    Next.Turn = Turns + 1;
  }

  /// `Looks` is false where the kernel drops the value, and so cannot tell what it came after.
  void read(Timeline &By, const Grid &Threads, ir::Scope Reach, llvm::AtomicOrdering Order,
            bool Looks);
  /// A read-modify-write continues the cell's release sequence. Another thread's store ends it.
  void write(Timeline &By, const Grid &Threads, ir::Scope Reach, llvm::AtomicOrdering Order,
             bool Updates);
  /// Passes `View::Executed` from writers to readers that use the value, even if both are relaxed.
  void relay(Timeline &By, bool Looks, bool Writes) {
    if (Looks)
      By.Sees.Executed.join(Executed);
    if (Writes)
      Executed.join(By.Sees.Executed);
  }
  /// A plain store ends every release.
  void overwrite() { Released.clear(); }

private:
  Agent Self, LastWriter = 0;
  uint32_t Turns = 0;
  Clock Executed;
  /// By level of scope, and the number of the block or cluster that may acquire it.
  llvm::SmallDenseMap<std::pair<unsigned, unsigned>, Clock> Released;
};

} // namespace gpurace::runtime
