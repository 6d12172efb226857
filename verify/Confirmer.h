// Runs the witnesses of a candidate on the CPU, until one shows it.
//
// One rule bounds the runs. A witness has up to three forms: without the loops that the fault does
// not need, spread over a wide grid, and as it is. Each gets a short run. Those that ran out of
// steps then get a medium and a long one, but a run of N steps starts only while the kernel's
// medium and long runs have taken fewer than N. The long one is kept for a candidate that rests on
// no approximation, in a kernel with no defect yet. A witness that is still too long then gets one
// run that skips its loops over data, from a budget that the kernel has for those alone.
//
// Beside the usual fills, a short run tries NaN and infinity if the kernel tests for them. A whole
// run is repeated with either thread's block last, if the kernel may draw tickets.
#pragma once

#include "analysis/Witnesses.h"
#include "runtime-check/Run.h"
#include "verify/FindingKeys.h"

namespace gpurace {

/// What the candidates of a kernel have cost so far.
struct Effort {
  unsigned Confirmed = 0, Unconfirmed = 0;
  /// Of medium and long runs.
  uint64_t Steps = 0;
  /// Of runs that skip loops.
  uint64_t SkippingSteps = 0;
};

/// What all candidates of a kernel share.
struct KernelUnderCheck {
  bool isAccepted(const ir::Finding &F) const { return Options.User && Options.User->accepts(F); }

  const llvm::Function &Kernel;
  const vocabulary::Sites &Ids;
  analysis::Queries &Q;
  const KernelCheckOptions &Options;
  KernelCosts &Costs;
  FindingKeys Keys;
  /// Of all runs.
  uint64_t Steps = 0;
};

class Confirmer {
public:
  /// `Barriers` is as in `ir::Finding`.
  Confirmer(KernelUnderCheck &In, const analysis::Candidate &Found, unsigned Barriers)
      : In(In), Found(Found), Key(In.Keys.of(Found)), Barriers(Barriers) {}

  /// As a finding that no run has shown. `Given` is its witness, or null.
  ir::Finding describe(const analysis::Example *Given) const;
  /// Whether a comment or the baseline accepts it, at least as a `possible` finding.
  bool mayBeAccepted() const;
  /// Nothing when the solver gave up and no run showed it.
  std::optional<ir::Finding> decide(Effort &Spent);

private:
  bool isBrief() const { return Found.InPipeline || Found.IsGuess; }
  /// Why no run could make it a defect, or empty.
  std::string unusualInput(const analysis::Witnesses &Launches) const;
  /// The finding from the first run that shows it.
  std::optional<ir::Finding> confirm(analysis::Witnesses &Launches, const analysis::Example &Given,
                                     Effort &Spent);
  /// Runs one witness with each fill of its buffers. `Last` is the last run.
  std::optional<ir::Finding> run(const analysis::Example &Given, uint64_t Steps,
                                 runtime::RunResult &Last);
  bool storedOneValue(const runtime::RunResult &Run) const;
  /// Fills in the finding if the observation is of this candidate.
  bool adopt(runtime::Observation Seen, ir::Finding &Made);
  /// `Other` is a second barrier, and one thread may wait at both.
  bool areSeparate(ir::SiteId Barrier, ir::SiteId Other);

  KernelUnderCheck &In;
  const analysis::Candidate &Found;
  const FindingKey Key;
  const unsigned Barriers;
  /// Why no run showed it.
  std::string Hindrance;
  /// An earlier candidate of the kernel was too long for every run but one that skips loops.
  bool IsLongKernel = false;
  /// Some run has shown an error, though not this one.
  bool ShowedOthers = false;
  /// The witnesses that have shown nothing.
  unsigned Tried = 0;
};

} // namespace gpurace
