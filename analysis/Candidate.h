// What the prover could not rule out.
#pragma once

#include "analysis/Event.h"
#include "ir/Witness.h"

namespace gpurace::analysis {

struct Candidate {
  ir::FindingKind Kind = ir::FindingKind::ReadWriteRace;
  /// One or two, ordered as the sites of `ir::Finding`.
  llvm::SmallVector<Event, 2> Events;
  /// What the thread of each event does there.
  std::array<ir::Action, 2> Does{};
  /// The formula for the fault alone, and with the facts that bear on it.
  ir::Expr Collision, Complete;
  /// The solver gave up, so there may be no such collision even in the model.
  bool Undecided = false;
  /// What a sensible caller keeps to, such as `ld >= n`. A collision that breaks it is no defect.
  llvm::SmallVector<ir::Expr, 4> Ordinary;
  /// What a witness keeps to where it can.
  llvm::SmallVector<ir::Expr, 2> Preferred;
  /// `Ordinary` covers only the elements that the two threads load, so a collision of others on the
  /// same inputs shows nothing.
  bool NeedsOwnThreads = false;
  /// A run has to show it with buffers that hold this, since other contents may be no tables.
  std::optional<ir::Fill> NeedsContents;
  /// The kernel has phases, which repeat, so that large sizes would show no more than small ones.
  bool InPipeline = false;
  /// Some barrier could not be counted, so this may well be ordered, and gets few runs.
  bool IsGuess = false;
  /// Only lanes of one warp collide.
  bool WithinWarp = false;
  /// What a reader needs to be told of this kind of collision, or empty.
  std::string Explanation;
  /// What an access out of bounds leaves.
  const ir::Extent *Leaves = nullptr;
  /// For an invalid launch, with the limit that it passes.
  const ir::RequestedLaunch *Launch = nullptr;
  const ir::RequestedLaunch::Limit *Passes = nullptr;
};

/// Receives what the checks find.
class CandidateSink {
public:
  virtual ~CandidateSink() = default;
  /// False when nothing new can be learnt at these two sites.
  virtual bool cares(ir::SiteId A, ir::SiteId B) = 0;
  /// Whether the site is in a library's code that is not checked against itself.
  virtual bool trusts(ir::SiteId) { return false; }
  virtual void consider(const Candidate &Found) = 0;
  /// `Reason` completes "the proof stopped at".
  virtual void stopped(ir::SiteId At, const std::string &Reason) = 0;
};

} // namespace gpurace::analysis
