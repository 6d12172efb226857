// Tells a kernel's check which findings the user has accepted. It errs towards yes, since
// Baseline.h decides later what is new, with the whole run in sight.
#pragma once

#include "project/baseline/CodeText.h"
#include "project/baseline/Suppressions.h"
#include "project/plan/Job.h"
#include "support/Files.h"
#include "verify/KernelCheck.h"

namespace gpurace {

class KernelTriage : public Triage {
public:
  explicit KernelTriage(const CheckOptions &Options);

  /// Call before each kernel. `Code` computes its `report::Kernel::Code`, which is seldom needed.
  void select(const frontend::KernelInfo &Kernel, llvm::function_ref<std::string()> Code);

  unsigned statementAt(const ir::Location &Where) override;
  bool accepts(const ir::Finding &Found) override;

private:
  ir::Location resolved(ir::Location Where);

  const KnownFindings &Known;
  report::Sources Text;
  SourceStatements Statements{Text};
  Silencer Comments{Text};
  RealPaths Resolved;
  /// Of the selected kernel.
  std::vector<ir::Location> LiveComments;
  std::multimap<std::string, const BaselineEntry *> ByIdentity;
  std::set<std::vector<std::string>> Version1Lines;
  bool AcceptsAll = false, AcceptsDivergence = false;
};

} // namespace gpurace
