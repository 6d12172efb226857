// The candidates in which a thread waits at a sync that cannot end.
#pragma once

#include "analysis/checks/Check.h"

namespace gpurace::analysis {

/// Offers a thread at the sync `Here`, and one of its group that is at `Instead`.
bool offerDivergence(const CheckContext &In, ir::Expr Collision, const Event &Here,
                     const Event &Instead);
/// Offers a thread that may not make the sync at all, whatever the others do.
bool offerMisuse(const CheckContext &In, ir::Expr Collision, const Event &Here,
                 const char *Explanation);
/// One thread is at the sync `Waits`, which cannot end while another has got only to `Behind`.
ir::Expr holdsUp(const CheckContext &In, const Event &Waits, const Event &Behind);

/// Offers a shuffle, vote, `match` or `redux` whose mask lacks the caller, or names a lane which
/// waits at another sync instead.
void checkCollectives(const CheckContext &In);

bool offerDeadlock(const CheckContext &In, const PhaseCounts::Hang &Found);

} // namespace gpurace::analysis
