// Hands a formula to the listener as a candidate, unless the solver refutes it.
#pragma once

#include "analysis/Candidate.h"
#include "analysis/Queries.h"

namespace gpurace::analysis {

/// `Found` needs its kind, events, actions and collision. False when it is impossible.
bool offer(Queries &Q, CandidateSink &Sink, Candidate Found);

/// The same for a thread at the sync `Here`, and one of its group that is at `Instead`.
bool offerDivergence(Queries &Q, CandidateSink &Sink, ir::Expr Collision, const Event &Here,
                     const Event &Instead);

/// The same for a thread that may not make the sync at all, whatever the others do.
bool offerMisuse(Queries &Q, CandidateSink &Sink, ir::Expr Collision, const Event &Here,
                 const char *Explanation);

} // namespace gpurace::analysis
