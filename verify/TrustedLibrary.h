// A library's reduction or scan orders its threads in ways that gpurace often cannot prove. In such
// a kernel only what the user's code does is checked, and the verdict lists that assumption.
#pragma once

#include "analysis/Candidate.h"
#include "frontend/device/vocabulary/Sites.h"

namespace gpurace {

/// Passes on the candidates that the user's code has a part in.
class TrustedLibrary : public analysis::CandidateSink {
public:
  TrustedLibrary(const vocabulary::Sites &Ids, analysis::CandidateSink &Next)
      : Ids(Ids), Next(Next) {}

  /// Whether the library's code makes threads cooperate. A plain loop over indices is proved whole.
  static bool isNeeded(const ir::Kernel &K, const vocabulary::Sites &Ids);

  bool cares(ir::SiteId A, ir::SiteId B) override;
  bool trusts(ir::SiteId At) override;
  void consider(const analysis::Candidate &Found) override;
  void stopped(ir::SiteId At, const std::string &Reason) override { Next.stopped(At, Reason); }

private:
  const vocabulary::Sites &Ids;
  analysis::CandidateSink &Next;
};

} // namespace gpurace
