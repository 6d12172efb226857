#include "runtime-check/cpu/Variants.h"

#include "runtime-check/cpu/Library.h"
#include "runtime-check/detect/Grid.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace gpurace::runtime {

std::vector<ir::Witness> withSpecialValues(const Function &Kernel, const ir::Witness &Inputs) {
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
  std::vector<ir::Witness> Variants;
  if (TestsNan)
    Variants.emplace_back(Inputs).Rest = ir::Fill::NotANumber;
  if (TestsInfinity)
    Variants.emplace_back(Inputs).Rest = ir::Fill::Infinity;
  return Variants;
}

std::vector<ir::Witness> withLastBlocks(const Function &Kernel, const ir::Witness &Inputs,
                                        unsigned MaxBlocks) {
  const auto Draws = [](const Instruction &I) {
    return isa<AtomicRMWInst, AtomicCmpXchgInst>(I) && !I.use_empty();
  };
  if (Grid::fault(Inputs) || none_of(instructions(Kernel), Draws))
    return {};
  const Grid Shape(Inputs, MaxBlocks, ir::Nvptx);
  const bool IsOneBlock = Inputs.Threads[0].Block == Inputs.Threads[1].Block;
  if (!Shape.isWhole() || Shape.blocks() <= (IsOneBlock ? 1 : 2))
    return {};
  std::vector<ir::Witness> Variants(IsOneBlock ? 1 : 2, Inputs);
  std::swap(Variants.back().Threads[0], Variants.back().Threads[1]);
  for (ir::Witness &Each : Variants)
    Each.FirstComesLast = true;
  return Variants;
}

} // namespace gpurace::runtime
