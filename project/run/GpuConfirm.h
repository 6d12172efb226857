// `--confirm=gpu`: has `gpurace-run` replay each defect on the local card.
#pragma once

#include "report/Report.h"

namespace gpurace {

/// Marks the findings that the card shows too, and notes on the others what it did instead. Returns
/// a warning if there is no card to ask.
std::vector<ir::Diagnostic> confirmOnGpu(report::Report &Run);

} // namespace gpurace
