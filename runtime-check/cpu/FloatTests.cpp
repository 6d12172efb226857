#include "runtime-check/cpu/FloatTests.h"

#include "runtime-check/cpu/Library.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace gpurace::runtime {

llvm::SmallVector<ir::Fill, 2> specialFills(const Function &Kernel) {
  bool TestsNan = false, TestsInfinity = false;
  for (const Instruction &I : instructions(Kernel))
    if (const auto *Test = dyn_cast<FCmpInst>(&I)) {
      TestsNan |= is_contained({CmpInst::FCMP_UNO, CmpInst::FCMP_ORD}, Test->getPredicate()) ||
                  Test->getOperand(0) == Test->getOperand(1);
      TestsInfinity |= any_of(Test->operand_values(), [](const Value *Side) {
        return PatternMatch::match(Side, PatternMatch::m_Inf());
      });
    } else if (const auto *Call = dyn_cast<CallInst>(&I)) {
      const StringRef Name = nameOf(*Call);
      TestsNan |= Name.contains("isnan") || Name.contains("finite");
      TestsInfinity |= Name.contains("isinf");
    }
  SmallVector<ir::Fill, 2> Fills;
  if (TestsNan)
    Fills.push_back(ir::Fill::NotANumber);
  if (TestsInfinity)
    Fills.push_back(ir::Fill::Infinity);
  return Fills;
}

} // namespace gpurace::runtime
