#include "runtime-check/gpu/SharedTables.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpurace::runtime {

static bool pointsToShared(const Value *Part) {
  if (const auto *Variable = dyn_cast<GlobalValue>(Part))
    return Variable->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
  return any_of(cast<User>(Part)->operand_values(), pointsToShared);
}

void copySharedTables(Function &Kernel) {
  IRBuilder<> B(Kernel.getContext());
  for (GlobalVariable &Table : Kernel.getParent()->globals()) {
    if (!Table.isConstant() || !Table.hasInitializer() || Table.getType() != B.getPtrTy() ||
        !pointsToShared(Table.getInitializer()))
      continue;
    convertUsersOfConstantsToInstructions(&Table, &Kernel);
    B.SetInsertPoint(Kernel.getEntryBlock().begin());
    AllocaInst *Copy = B.CreateAlloca(Table.getValueType());
    Copy->setAlignment(std::max(Copy->getAlign(), Table.getAlign().valueOrOne()));
    B.CreateStore(Table.getInitializer(), Copy);
    Table.replaceUsesWithIf(Copy, [&](const Use &Each) {
      const auto *By = dyn_cast<Instruction>(Each.getUser());
      return By && By->getFunction() == &Kernel;
    });
  }
}

} // namespace gpurace::runtime
