// The control flow of a kernel as a tree of regions, each of which is a graph without cycles: the
// body of a loop, or the kernel's, with every loop inside it as one node.
#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

#include <map>

namespace gpurace::frontend {

struct Edge {
  const llvm::BasicBlock *From, *To;
};

struct Region {
  struct Node {
    /// For an inner loop, its header.
    const llvm::BasicBlock *Block = nullptr;
    const llvm::Loop *Inner = nullptr;
    llvm::SmallVector<Edge, 2> Entries;
    unsigned Dominator = 0;
    /// Every thread that reaches the dominator gets here too.
    bool PostDominates = false;
  };
  /// In topological order, so the header is node 0.
  std::vector<Node> Nodes;
  llvm::SmallVector<Edge, 2> Exits;
};

class Flow {
public:
  /// Throws `ir::LimitReached` on a loop with two entries, or a nest that is too deep.
  explicit Flow(const llvm::Function &Kernel);

  const llvm::Loop *loopOf(const llvm::BasicBlock *Block) const { return Loops.getLoopFor(Block); }
  /// Null is the kernel's own body.
  const Region &region(const llvm::Loop *Of) const { return Regions.at(Of); }
  /// The node of that region which is, or holds, the block.
  unsigned nodeOf(const llvm::Loop *Of, const llvm::BasicBlock *Block) const;
  /// False for a block that cannot be reached, or that does nothing but lead to a trap.
  bool isLive(const llvm::BasicBlock *Block) const { return Live.contains(Block); }
  bool alwaysTraps() const { return AlwaysTraps; }
  /// The live blocks, in reverse post-order.
  llvm::ArrayRef<const llvm::BasicBlock *> order() const { return Order; }

private:
  void findLiveBlocks(const llvm::Function &Kernel);
  void connect(const llvm::Loop *Of, Region &Body);

  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  std::vector<const llvm::BasicBlock *> Order;
  llvm::DenseSet<const llvm::BasicBlock *> Live;
  std::map<const llvm::Loop *, Region> Regions;
  llvm::DenseMap<const void *, unsigned> Places;
  bool AlwaysTraps = false;
};

} // namespace gpurace::frontend
