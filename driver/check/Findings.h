// Turns what a proof runs into into findings, by running a witness of each.
#pragma once

#include "analysis/Witnesses.h"
#include "driver/KernelCheck.h"
#include "runtime-check/Run.h"
#include "vocabulary/Sites.h"

namespace gpurace::driver {

class Findings : public analysis::Listener {
public:
  Findings(const llvm::Function &Kernel, const vocabulary::Sites &Ids, analysis::Questions &Ask,
           const KernelCheckOptions &Options, KernelCosts &Costs, ir::KernelResult &Result)
      : Kernel(Kernel), Ids(Ids), Ask(Ask), Options(Options), Costs(Costs), Result(Result) {}

  bool cares(ir::SiteId A, ir::SiteId B) override;
  void consider(const analysis::Candidate &Found) override;
  void stopped(ir::SiteId At, const std::string &Reason) override;
  /// Drops what only echoes another result, and says whether pairs were left out.
  void finish();

private:
  using Lines = std::pair<ir::Location, ir::Location>;

  uint64_t work() const;
  Lines linesOf(ir::SiteId A, ir::SiteId B);
  runtime::RunResult run(const ir::Witness &Launch, const analysis::Candidate &Aim, uint64_t Steps);
  /// Runs one launch with each fill. `Run` is the last run.
  bool shows(const analysis::Candidate &Found, ir::Witness Launch, uint64_t Steps,
             ir::Finding &Made, runtime::RunResult &Run);
  /// Fills in the finding from the first run that shows it.
  bool confirm(const analysis::Candidate &Found, analysis::Witnesses &Launches,
               const analysis::Example &Given, ir::Finding &Made, std::string &Hindrance);
  void adopt(const runtime::Observation &Seen, ir::Finding &Made) const;
  ir::Finding describe(const analysis::Candidate &Found, const analysis::Example *Given) const;
  void addWarpNote(const analysis::Candidate &Found, ir::Finding &Made) const;
  void record(ir::Finding Made);

  const llvm::Function &Kernel;
  const vocabulary::Sites &Ids;
  analysis::Questions &Ask;
  const KernelCheckOptions &Options;
  KernelCosts &Costs;
  ir::KernelResult &Result;
  llvm::DenseMap<ir::SiteId, ir::Location> LineOf;
  /// How often a pair of lines has been a candidate, with a confirmed one counting for ever.
  std::map<Lines, unsigned> Tried;
  unsigned Confirmed = 0, Unconfirmed = 0;
  uint64_t StepsTaken = 0, WorkLimit = 0;
  std::optional<ir::Note> Limited;
};

} // namespace gpurace::driver
