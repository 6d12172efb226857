// Names a finding by its kernel and its text, so that the name survives when code moves.
#pragma once

#include "project/baseline/CodeText.h"
#include "project/plan/KnownFindings.h"
#include "report/Report.h"

namespace gpurace {

/// The code on the finding's lines, sorted, without comments and with single spaces.
std::vector<std::string> findingLines(const ir::Finding &F, report::Sources &Text);

/// The sites that identify it. They leave out where a thread that skips a barrier ends up, which
/// depends on the run, and a block's start or exit, which has no place of its own.
llvm::ArrayRef<ir::Site> identifyingSites(const ir::Finding &F);

/// Fills the fields that do not speak of the kernel.
BaselineEntry entryFor(const ir::Finding &F, report::Sources &Text, SourceStatements &Statements);

/// Equal for two entries of one kernel that differ at most in spacing, severity and code.
std::string identityOf(const BaselineEntry &Entry);

/// Of two with one identity: `Now` is no graver than `Recorded`, and has the same code. A race is
/// graver when a barrier between its accesses is gone, for they then meet in more ways.
bool covers(const BaselineEntry &Recorded, const BaselineEntry &Now);

void addFingerprints(report::Report &Run, report::Sources &Text);

} // namespace gpurace
