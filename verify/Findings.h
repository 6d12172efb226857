// Turns what a proof runs into into findings, by running a witness of each.
#pragma once

#include "analysis/Witnesses.h"
#include "runtime-check/Run.h"
#include "verify/FindingKeys.h"
#include "verify/SearchBudget.h"

namespace gpurace {

class Findings : public analysis::CandidateSink {
public:
  Findings(const llvm::Function &Kernel, const vocabulary::Sites &Ids, analysis::Queries &Q,
           const KernelCheckOptions &Options, KernelCosts &Costs, ir::KernelResult &Result)
      : Kernel(Kernel), Ids(Ids), Q(Q), Options(Options), Costs(Costs), Result(Result),
        Keys(Kernel, Ids, Q.K, Options.User) {}

  bool cares(ir::SiteId A, ir::SiteId B) override;
  void consider(const analysis::Candidate &Found) override;
  void stopped(ir::SiteId At, const std::string &Reason) override;
  /// Drops what only echoes another result, and says whether pairs were left out.
  void finish();

private:
  /// What candidates have cost so far. The more it is, the fewer runs the next one gets.
  struct Effort {
    unsigned Confirmed = 0, Unconfirmed = 0;
    uint64_t Steps = 0;
  };

  /// What is known of the candidates with one key.
  struct Progress {
    /// A confirmed one counts for ever.
    unsigned Tries = 0;
    unsigned Barriers = 0;
    /// Where the result has its finding.
    std::optional<size_t> Index;
  };

  /// One candidate on its way to a finding.
  struct Attempt {
    const analysis::Candidate &Found;
    FindingKey Key;
    /// The user has accepted it, at least as a `possible` finding.
    bool IsAccepted = false;
    Effort Spent;
    /// Why no run showed it.
    std::string Hindrance;
  };

  uint64_t work() const;
  bool isAccepted(const ir::Finding &F) const { return Options.User && Options.User->accepts(F); }
  bool mayBeAccepted(const analysis::Candidate &Found);
  runtime::RunResult run(Attempt &Try, const ir::Witness &Launch, uint64_t Steps);
  /// Fills in the finding if the observation is what `Try` looks for.
  bool adopt(const Attempt &Try, runtime::Observation Seen, ir::Finding &Made);
  /// `Other` is a second barrier, and one thread may wait at both.
  bool areSeparate(ir::SiteId Barrier, ir::SiteId Other);
  /// Runs one launch with each fill. `Run` is the last run.
  bool shows(Attempt &Try, ir::Witness Launch, uint64_t Steps, ir::Finding &Made,
             runtime::RunResult &Run);
  /// Fills in the finding from the first run that shows it.
  bool confirm(Attempt &Try, analysis::Witnesses &Launches, const analysis::Example &Given,
               ir::Finding &Made);
  /// Nothing when the solver gave up and no run showed it.
  std::optional<ir::Finding> decide(Attempt &Try);
  ir::Finding describe(const analysis::Candidate &Found, const analysis::Example *Given);
  void addWarpNote(const analysis::Candidate &Found, ir::Finding &Made) const;
  void record(const FindingKey &Key, ir::Finding Made);

  const llvm::Function &Kernel;
  const vocabulary::Sites &Ids;
  analysis::Queries &Q;
  const KernelCheckOptions &Options;
  KernelCosts &Costs;
  ir::KernelResult &Result;
  FindingKeys Keys;
  std::map<FindingKey, Progress> Tried;
  /// Apart, so that a new finding gets as many runs as it would alone.
  Effort OnNew, OnAccepted;
  SearchBudget Allowance;
  /// All steps of runs, and the work that was done when the current pair came up.
  uint64_t StepsTaken = 0, PairStart = 0;
  std::optional<ir::Note> Limited;
};

} // namespace gpurace
