// Pointers that travelled as integers, as shared addresses do on their way to inline PTX.
#include "frontend/device/normalise/Passes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

/// An integer as `Base + Offset`. The offset has the integer's width, so it wraps as that did.
struct Address {
  Value *Base = nullptr;
  Value *Offset = nullptr;
};

class Recovery {
public:
  explicit Recovery(Function &Kernel) : Builder(Kernel.getContext()) {
    auto IsConstantAddress = [](const Value *V) {
      return isa<ConstantExpr>(V) && V->getType()->isIntegerTy();
    };
    for (Instruction &I : instructions(Kernel))
      if (isa<PtrToIntInst>(I) || any_of(I.operand_values(), IsConstantAddress))
        FromAddress.insert(&I);
    for (size_t Next = 0; Next < FromAddress.size(); ++Next)
      if (FromAddress[Next]->getType()->isIntOrIntVectorTy() && !isa<ICmpInst>(FromAddress[Next]))
        FromAddress.insert_range(FromAddress[Next]->users());
  }

  /// Whether every way to the integer starts at a pointer, and loses none of its bits.
  bool isTraced(Value *Integer) {
    SmallSetVector<Value *, 8> Steps;
    Steps.insert(Integer);
    bool IsNarrowed = false, IsShared = true;
    for (size_t Next = 0; Next < Steps.size(); ++Next) {
      auto *Step = dyn_cast<Operator>(Steps[Next]);
      if (!Step || Step->getType()->getScalarSizeInBits() < 32)
        return false;
      IsNarrowed |= Step->getType()->getScalarSizeInBits() < 64;
      if (const auto *Start = dyn_cast<PtrToIntOperator>(Step))
        IsShared &= Start->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED ||
                    Start->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER;
      else if (isa<PHINode, SelectInst>(Step))
        Steps.insert_range(drop_begin(Step->operand_values(), isa<SelectInst>(Step)));
      else if (std::optional<unsigned> Side = addressOperand(*Step))
        Steps.insert(Step->getOperand(*Side));
      else
        return false;
    }
    return IsShared || !IsNarrowed;
  }

  Value *pointerBefore(Instruction &Place, Value *Integer) {
    auto [Base, Offset] = addressOf(Integer);
    Builder.SetInsertPoint(&Place);
    return Builder.CreatePtrAdd(Base, Builder.CreateSExtOrTrunc(Offset, Builder.getInt64Ty()));
  }

private:
  bool dependsOnAddress(Value *V) const { return isa<ConstantExpr>(V) || FromAddress.contains(V); }

  /// Which operand carries the address. None does in `p + (q - p)`, which leads into another
  /// object.
  std::optional<unsigned> addressOperand(Operator &Step) const {
    unsigned Opcode = Step.getOpcode();
    if (is_contained({Instruction::Trunc, Instruction::ZExt, Instruction::SExt}, Opcode))
      return 0;
    if ((Opcode == Instruction::Add || Opcode == Instruction::Sub) &&
        !dependsOnAddress(Step.getOperand(1)))
      return 0;
    if (Opcode == Instruction::Add && !dependsOnAddress(Step.getOperand(0)))
      return 1;
    return std::nullopt;
  }

  Address addressOf(Value *Integer) {
    if (auto Found = Known.find(Integer); Found != Known.end())
      return Found->second;
    Value *Zero = Constant::getNullValue(Integer->getType());
    if (auto *Phi = dyn_cast<PHINode>(Integer)) {
      PHINode *Chosen = PHINode::Create(Builder.getPtrTy(), 2, "", Phi->getIterator());
      Known[Phi] = {Chosen, Zero};
      for (auto [From, Incoming] : zip(Phi->blocks(), Phi->incoming_values())) {
        int Seen = Chosen->getBasicBlockIndex(From);
        Chosen->addIncoming(Seen < 0 ? pointerBefore(*From->getTerminator(), Incoming)
                                     : Chosen->getIncomingValue(Seen),
                            From);
      }
      return {Chosen, Zero};
    }
    Address Found = {nullptr, Zero};
    if (auto *Select = dyn_cast<SelectInst>(Integer)) {
      Value *Then = pointerBefore(*Select, Select->getTrueValue());
      Value *Else = pointerBefore(*Select, Select->getFalseValue());
      Found.Base = Builder.CreateSelect(Select->getCondition(), Then, Else);
    } else if (auto *Start = dyn_cast<PtrToIntOperator>(Integer)) {
      moveTo(Start);
      Found.Base = Builder.CreateAddrSpaceCast(Start->getPointerOperand(), Builder.getPtrTy());
    } else {
      Found = stepFrom(*cast<Operator>(Integer));
    }
    return Known[Integer] = Found;
  }

  Address stepFrom(Operator &Step) {
    unsigned Side = *addressOperand(Step);
    auto [Base, Offset] = addressOf(Step.getOperand(Side));
    moveTo(&Step);
    if (Step.getNumOperands() == 1)
      return {Base, Builder.CreateSExtOrTrunc(Offset, Step.getType())};
    return {Base, Builder.CreateBinOp(static_cast<Instruction::BinaryOps>(Step.getOpcode()), Offset,
                                      Step.getOperand(1 - Side))};
  }

  /// The builder folds what it makes of a constant expression, so that needs no insertion point.
  void moveTo(Value *Step) {
    if (auto *I = dyn_cast<Instruction>(Step))
      Builder.SetInsertPoint(I);
  }

  IRBuilder<> Builder;
  SmallSetVector<Value *, 32> FromAddress;
  DenseMap<Value *, Address> Known;
};

} // namespace

bool recoverPointers(Function &Kernel) {
  SmallVector<Instruction *> Casts;
  for (Instruction &I : instructions(Kernel))
    if (isa<IntToPtrInst>(I) && I.getType()->isPointerTy())
      Casts.push_back(&I);
  if (Casts.empty())
    return false;
  Recovery Pointers(Kernel);
  erase_if(Casts, [&](Instruction *Cast) { return !Pointers.isTraced(Cast->getOperand(0)); });
  SmallVector<WeakTrackingVH> Recovered;
  for (Instruction *Cast : Casts) {
    Value *Pointer = Pointers.pointerBefore(*Cast, Cast->getOperand(0));
    Recovered.emplace_back(IRBuilder<>(Cast).CreateAddrSpaceCast(Pointer, Cast->getType()));
  }
  for (auto [Cast, Pointer] : zip(Casts, Recovered))
    Cast->replaceAllUsesWith(Pointer);
  return !Casts.empty();
}

} // namespace gpurace::frontend
