// For each load, the last point at which what it reads may have changed for its thread.
//
// Two threads that load one cell after the same anchor get the same value, or else one of them
// races with the store in between. That race is found without this reasoning, since the first race
// of an execution comes after loads that all obeyed it.
#pragma once

#include "llvm/ADT/DenseMap.h"

#include <map>

namespace llvm {
class BasicBlock;
class Instruction;
class LoadInst;
class Value;
} // namespace llvm

namespace gpurace::frontend {

class Flow;

struct Anchor {
  /// An instruction, or the block at which paths with different anchors join.
  const llvm::Value *At = nullptr;
  /// The threads that have seen the same stores there.
  enum class Group { Block, Warp, Thread } Agree = Group::Block;

  const llvm::BasicBlock *block() const;
  bool operator==(const Anchor &) const = default;
};

class Anchors {
public:
  /// With `Aliased`, the launch has pointers that overlap.
  Anchors(const Flow &Control, bool Aliased);

  Anchor of(const llvm::LoadInst &Load);

private:
  const void *classOf(const llvm::Value *Pointer) const;
  bool isShared(const void *Class) const;
  Anchor after(const llvm::Instruction &I, Anchor Before, const void *Class) const;
  void solve(const void *Class);

  const Flow &Control;
  bool Aliased;
  bool HasOrdering = false, Crossed = false;
  /// The memory that each writing instruction may change. Null is any.
  llvm::DenseMap<const llvm::Instruction *, const void *> Written;
  llvm::DenseMap<const llvm::LoadInst *, const void *> Read;
  llvm::DenseMap<const llvm::LoadInst *, Anchor> Found;
};

/// Whether the instruction is a barrier for at least a whole block.
bool syncsBlock(const llvm::Instruction &I);

} // namespace gpurace::frontend
