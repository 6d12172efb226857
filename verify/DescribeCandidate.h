// Puts a candidate in the source's terms: its cell, threads and inputs.
#pragma once

#include "analysis/Witnesses.h"
#include "frontend/device/vocabulary/Sites.h"
#include "ir/Settings.h"

namespace gpurace {

/// As a finding that no run has shown yet. `Given` is its witness, or null.
ir::Finding describeCandidate(const llvm::Function &Kernel, const vocabulary::Sites &Ids,
                              const analysis::Candidate &Found, const analysis::Example *Given);

/// Says why lock-step, a shuffle or `volatile` did not prevent a race that was confirmed.
void addWarpNote(const vocabulary::Sites &Ids, const ir::Settings &Rules,
                 const analysis::Candidate &Found, ir::Finding &Made);

/// Where the two accesses meet only because the host code has linked their pointers, says where.
void addLinkNotes(const llvm::Function &Kernel, const vocabulary::Sites &Ids,
                  const ir::Kernel &Lowered, const analysis::Candidate &Found, ir::Finding &Made);

} // namespace gpurace
