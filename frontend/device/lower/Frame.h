// Where the lowering stands: in which kernel, and in which iteration of which loops.
#pragma once

#include "frontend/device/lower/Lower.h"
#include "frontend/device/lower/Uses.h"
#include "frontend/device/vocabulary/Vocabulary.h"

namespace gpurace::frontend {

/// What stays the same in every pass over a kernel.
struct KernelInfo {
  ir::Context &C;
  const llvm::Function &Source;
  const vocabulary::Sites &Ids;
  const ir::Launch &Launch;
  const LowerOptions &Options;
  const ir::Target &Machine = Options.Rules.Machine;
  const Flow Control{Source};
  const Uses Roles{Source, Control, Ids};
};

/// An arbitrary iteration of a loop, or by default the kernel's body. A loop is lowered in several
/// frames, so each part keeps what it learns by frame.
struct Frame {
  enum class Kind {
    Iteration,
    /// The header's phis are placeholders, which shows how one iteration changes them.
    Probe,
    /// The counter runs on through all iterations of the parent. See Resumed.h.
    Cumulative,
  };
  const llvm::Loop *Source = nullptr;
  const Frame *Parent = nullptr;
  ir::Expr Counter;
  Kind Is = Kind::Iteration;
  /// It, or a frame around it, is of another kind than `Iteration`. No step comes from it.
  bool Auxiliary = false;
  /// The frame with an unbounded counter in which the bound of this one's was found, or null.
  const Frame *Draft = nullptr;

  /// A frame for a loop directly inside this one, with a new counter from 0 to `Most`.
  Frame enter(const KernelInfo &Info, const llvm::Loop &Inner, ir::Int Most,
              Kind As = Kind::Iteration) const;
  /// The innermost frame, from this one outwards, that holds the block.
  const Frame &around(const llvm::BasicBlock *Block) const;
};

/// For each instruction that a thread may run, its step and its frame.
using StepIndex = llvm::DenseMap<const llvm::Instruction *, std::pair<ir::Step, const Frame *>>;

/// The bound of a counter that has none. No thread lives to count further.
constexpr ir::Int AnyIterations = ir::power2(64);

} // namespace gpurace::frontend
