#include "verify/TrustedLibrary.h"

namespace gpurace {
using namespace ir;

static bool isLibrarys(const vocabulary::Sites &Ids, SiteId At) {
  return llvm::all_of(Ids.stack(At), std::mem_fn(&Frame::InLibrary));
}

bool TrustedLibrary::isNeeded(const Kernel &K, const vocabulary::Sites &Ids) {
  return llvm::any_of(K.Syncs,
                      [&](const Sync &Each) {
                        return Each.Is != Sync::Kind::Return && isLibrarys(Ids, Each.Site);
                      }) ||
         llvm::any_of(K.Accesses, [&](const Access &Each) {
           return Each.isAtomic() && isLibrarys(Ids, Each.Site);
         });
}

bool TrustedLibrary::cares(SiteId A, SiteId B) {
  return !(isLibrarys(Ids, A) && isLibrarys(Ids, B)) && Next.cares(A, B);
}

bool TrustedLibrary::trusts(SiteId At) { return isLibrarys(Ids, At); }

void TrustedLibrary::consider(const analysis::Candidate &Found) {
  auto IsLibrarys = [&](const analysis::Event &Each) { return isLibrarys(Ids, Each.step().Site); };
  // A reduction hands the functor a cell of its own shared memory, which it later combines.
  const bool InScratch =
      isRace(Found.Kind) && Found.Events[0].as<Access>().At.In->Where == Space::Shared;
  if (!(InScratch ? llvm::any_of(Found.Events, IsLibrarys)
                  : llvm::all_of(Found.Events, IsLibrarys)))
    Next.consider(Found);
}

} // namespace gpurace
