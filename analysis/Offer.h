// Hands a formula to the listener as a candidate, unless the solver refutes it.
#pragma once

#include "analysis/Candidate.h"
#include "analysis/Questions.h"

namespace gpurace::analysis {

/// `Found` needs its kind, moments, actions and collision. False when it is impossible.
bool offer(Questions &Ask, Listener &Told, Candidate Found);

/// The same for a thread at the sync `Here`, and one of its group that is at `Instead`.
bool offerDivergence(Questions &Ask, Listener &Told, ir::Expr Collision, const Moment &Here,
                     const Moment &Instead);

/// The same for a thread that may not make the sync at all, whatever the others do.
bool offerMisuse(Questions &Ask, Listener &Told, ir::Expr Collision, const Moment &Here,
                 const char *Explanation);

} // namespace gpurace::analysis
