// Something that no caller means to break, and that a proof needs.
#pragma once

#include "ir/Kernel.h"

namespace gpurace::analysis {

/// It is one of a formula, a fact on an array, a layout, two buffers that are apart, or the size
/// of a tensor map's box.
struct Precondition {
  /// On the inputs, and on elements that a thread loads outside any loop.
  ir::Expr Holds;
  /// For a multiple or a power of two: the size, and what it is a multiple of, or 0.
  ir::Expr Round;
  ir::Int Unit = 0;
  std::optional<ir::ContentsFact> Contents;
  std::optional<ir::LayoutFact> Layout;
  const ir::PossibleOverlap *Apart = nullptr;
  const ir::GuessedBox *Box = nullptr;
  /// An access that races, or has a fault of another kind, without it.
  ir::SiteId Site = 0;
  ir::FindingKind Averts = ir::FindingKind::ReadWriteRace;
  /// With none of the above, it is only that the index of this step stays in range.
  const ir::Access *Unnamed = nullptr;
};

using PreconditionSet = llvm::SmallVector<Precondition, 4>;

/// Whether a statement at the top of the kernel can name a loaded value, as it can
/// `length[blockIdx.x]`.
bool isNameable(const ir::Kernel &K, ir::Expr Element);

} // namespace gpurace::analysis
