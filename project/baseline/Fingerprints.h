// Names a finding by its kernel and its text, so that the name survives when code moves.
#pragma once

#include "project/baseline/CodeText.h"
#include "project/baseline/Known.h"
#include "report/Report.h"

namespace gpurace {

/// The code on the finding's two lines, sorted, without comments and with single spaces.
std::vector<std::string> findingLines(const ir::Finding &F, report::Sources &Text);

/// The sites that identify it. Where the thread that skips a barrier ends up is up to the run.
llvm::ArrayRef<ir::Site> identifyingSites(const ir::Finding &F);

/// Fills the fields that do not speak of the kernel.
BaselineEntry entryFor(const ir::Finding &F, report::Sources &Text, SourceStatements &Statements);

/// Equal for two entries of one kernel that differ at most in spacing, gravity and code.
std::string identityOf(const BaselineEntry &Entry);

/// Of two with one identity: `Now` is no graver than `Recorded`, and has the same code. A race is
/// graver when a barrier between its accesses is gone, for they then meet in more ways.
bool covers(const BaselineEntry &Recorded, const BaselineEntry &Now);

void addFingerprints(report::Report &Run, report::Sources &Text);

} // namespace gpurace
