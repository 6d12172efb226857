#include "runtime-check/cpu/CasSeed.h"

#include "frontend/device/vocabulary/Vocabulary.h"
#include "support/Budgets.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace gpurace::runtime {

/// The normaliser merges no expressions, so one address can be computed twice.
static bool isSameAddress(const Value *A, const Value *B, unsigned Depth = 0) {
  A = A->stripPointerCasts();
  B = B->stripPointerCasts();
  const auto *First = dyn_cast<Instruction>(A), *Second = dyn_cast<Instruction>(B);
  return A == B || (First && Second && Depth < budget::CasSeedDepth &&
                    !isa<PHINode, AllocaInst>(First) && First->isSameOperationAs(Second) &&
                    all_of_zip(
                        First->operands(), Second->operands(),
                        [&](Value *X, Value *Y) { return isSameAddress(X, Y, Depth + 1); }));
}

static bool comesFromCas(const Value *V, unsigned Depth = 0) {
  if (isa<AtomicCmpXchgInst>(V))
    return true;
  return Depth < budget::CasSeedDepth && isa<CastInst, ExtractValueInst, PHINode>(V) &&
         all_of(
             cast<User>(V)->operands(), [&](Value *From) { return comesFromCas(From, Depth + 1); });
}

bool onlySeedsCas(const LoadInst &Read) {
  SmallSetVector<const Value *, 16> Derived;
  Derived.insert(&Read);
  bool Seeds = false;
  for (unsigned Next = 0; Next < Derived.size(); ++Next)
    for (const User *By : Derived[Next]->users()) {
      if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(By)) {
        if (!isSameAddress(Swap->getPointerOperand(), Read.getPointerOperand()))
          return false;
        Seeds |= Swap->getCompareOperand() == Derived[Next];
      } else if (isa<CmpInst>(By) &&
                 any_of(By->operands(), [](Value *V) { return comesFromCas(V); })) {
        continue;
      } else if (Derived.size() < budget::CasSeedUsers &&
                 (isa<PHINode, CastInst, BinaryOperator, UnaryOperator, CmpInst, SelectInst>(By) ||
                  vocabulary::valueCallOf(*By) == vocabulary::ValueCall::Pure)) {
        Derived.insert(By);
      } else if (!isa<BranchInst>(By) ||
                 none_of(Derived, [](const Value *V) { return isa<PHINode>(V); })) {
        // A branch within the loop only picks what to swap in, or gives up.
        return false;
      }
    }
  return Seeds && !Read.isAtomic();
}

} // namespace gpurace::runtime
