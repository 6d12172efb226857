// Names a finding by its kernel and its text, so that the name survives when code moves.
#pragma once

#include "report/Report.h"
#include "report/Sources.h"

namespace gpurace::driver {

/// The code on the finding's two lines, sorted, without comments and with single spaces.
std::vector<std::string> findingText(const report::Finding &F, report::Sources &Text);

void addFingerprints(report::Report &Run, report::Sources &Text);

} // namespace gpurace::driver
