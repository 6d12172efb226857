#include "frontend/device/lower/Relevance.h"

#include "support/Budgets.h"

#include "llvm/ADT/SetVector.h"

namespace gpurace::frontend {
using namespace ir;
using llvm::Instruction;
using llvm::isa;

namespace {

/// It does nothing with its operands but compute a value.
bool passesOn(const Instruction &I) {
  return isa<llvm::CallBase>(I) ? vocabulary::valueCallOf(I) == vocabulary::ValueCall::Pure
                                : !I.isTerminator() && !I.mayReadOrWriteMemory();
}

class Relevance {
public:
  Relevance(const KernelInfo &Info, const StepIndex &Visited, ValueCache &Values,
            GuardBuilder &Guards)
      : C(Info.C), Visited(Visited), Values(Values), Guards(Guards) {}

  Expr of(const Instruction &I) {
    if (const Expr Found = Known.lookup(&I))
      return Found;
    Expr Any = C.truth(false);
    for (const llvm::Use &Each : I.uses())
      if (!Any.isTrue())
        Any |= through(Each, *Visited.at(&I).second);
    return Known[&I] = Any.weight() > budget::WalkedSize ? C.truth(true) : Any;
  }

private:
  Expr through(const llvm::Use &Operand, const Frame &F) {
    const auto &By = *llvm::cast<Instruction>(Operand.getUser());
    const auto Found = Visited.find(&By);
    if (Found == Visited.end())
      return C.truth(false);
    const auto *Phi = llvm::dyn_cast<llvm::PHINode>(&By);
    if (Found->second.second != &F || (Phi && F.Source && F.Source->getHeader() == By.getParent()))
      return inOtherIterations(By);
    if (!passesOn(By))
      return Found->second.first.Guard;
    Expr Chosen = C.truth(!Phi);
    if (Phi)
      for (const auto &[When, Value] : Guards.incoming(*Phi, F))
        Chosen |= Value == Operand.get() ? When : C.truth(false);
    if (isa<llvm::SelectInst>(By) && Operand.getOperandNo() > 0 && !By.getType()->isVectorTy()) {
      const Expr Condition = Values.get(By.getOperand(0), F).Value;
      Chosen = Operand.getOperandNo() == 1 ? Condition : ~Condition;
    }
    return Chosen & of(By);
  }

  /// Of the uses that a value leads to, only the conditions that no loop changes still apply.
  Expr inOtherIterations(const Instruction &Start) {
    if (const Expr Found = Later.lookup(&Start))
      return Found;
    Expr Any = C.truth(false);
    llvm::SmallSetVector<const Instruction *, 16> Reached;
    Reached.insert(&Start);
    for (size_t Next = 0; Next < Reached.size() && !Any.isTrue(); ++Next) {
      const auto Found = Visited.find(Reached[Next]);
      if (Found == Visited.end())
        continue;
      if (passesOn(*Reached[Next])) {
        for (const llvm::User *By : Reached[Next]->users())
          Reached.insert(llvm::cast<Instruction>(By));
        continue;
      }
      llvm::SmallVector<Expr, 8> Parts = conjuncts(Found->second.first.Guard);
      llvm::erase_if(Parts, [](Expr Part) { return Part.has(VariesByIteration); });
      Any |= allOf(C, Parts);
    }
    return Later[&Start] = Any;
  }

  Context &C;
  const StepIndex &Visited;
  ValueCache &Values;
  GuardBuilder &Guards;
  llvm::DenseMap<const Instruction *, Expr> Known, Later;
};

} // namespace

void findWhatMatters(const KernelInfo &Info, const StepIndex &Visited, ValueCache &Values,
                     GuardBuilder &Guards, Kernel &Out) {
  Relevance Uses(Info, Visited, Values, Guards);
  for (Access &Each : Out.Accesses)
    if (const Instruction &I = Info.Ids.instruction(Each.Site);
        Each.At.In->Where == Space::Shared && isa<llvm::LoadInst>(I))
      Each.Matters = Uses.of(I);
}

} // namespace gpurace::frontend
