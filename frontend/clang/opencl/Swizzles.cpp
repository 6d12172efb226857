#include "frontend/clang/opencl/Swizzles.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

/// The one instruction that picks or replaces components of a loaded vector, and the load.
class Swizzle : IRBuilder<> {
public:
  Swizzle(LoadInst &Whole, Instruction &Pick)
      : IRBuilder(&Whole), Whole(Whole), Pick(Pick),
        Vector(*cast<FixedVectorType>(Whole.getType())) {}

  void narrow() {
    auto *Shuffle = dyn_cast<ShuffleVectorInst>(&Pick);
    if (isa<ExtractElementInst>(Pick) && isAvailable(Pick.getOperand(1)))
      replace(load(Pick.getOperand(1)));
    else if (Shuffle && isa<UndefValue>(Shuffle->getOperand(1)))
      read(*Shuffle);
    else if (StoreInst *Back = storedBack(); Back && (Shuffle || isa<InsertElementInst>(Pick)))
      write(*Back, Shuffle);
  }

private:
  bool isAvailable(const Value *Index) const {
    const auto *Computed = dyn_cast<Instruction>(Index);
    return !Computed || Computed->getParent() != Whole.getParent() || Computed->comesBefore(&Whole);
  }

  /// An assignment of a whole vector that was built from the old one has places of its own.
  StoreInst *storedBack() const {
    auto *Store = Pick.hasOneUse() ? dyn_cast<StoreInst>(Pick.user_back()) : nullptr;
    return Store && Store->getPointerOperand() == Whole.getPointerOperand() &&
                   Store->getDebugLoc() == Whole.getDebugLoc()
               ? Store
               : nullptr;
  }

  Value *addressOf(Value *Index) {
    return CreateInBoundsGEP(Vector.getElementType(), Whole.getPointerOperand(), Index);
  }
  Align alignment() const {
    return std::min(Whole.getAlign(), Align(Vector.getScalarSizeInBits() / 8));
  }
  Value *load(Value *Index) {
    return CreateAlignedLoad(Vector.getElementType(), addressOf(Index), alignment(),
                             Whole.isVolatile());
  }
  void store(Value *Component, Value *Index) {
    CreateAlignedStore(Component, addressOf(Index), alignment(), Whole.isVolatile());
  }

  void replace(Value *With) {
    Pick.replaceAllUsesWith(With);
    Pick.eraseFromParent();
    Whole.eraseFromParent();
  }

  void read(ShuffleVectorInst &Shuffle) {
    const ArrayRef<int> Mask = Shuffle.getShuffleMask();
    const int Count = static_cast<int>(Vector.getNumElements());
    if (all_of(seq(Count), [&](int Each) { return is_contained(Mask, Each); }))
      return;
    Value *Made = PoisonValue::get(Shuffle.getType());
    for (const auto [Place, From] : enumerate(Mask))
      if (From >= 0 && From < Count)
        Made = CreateInsertElement(Made, load(getInt32(From)), Place);
    replace(Made);
  }

  void write(StoreInst &Back, ShuffleVectorInst *Shuffle) {
    SetInsertPoint(&Back);
    const int Count = static_cast<int>(Vector.getNumElements());
    if (!Shuffle) {
      store(Pick.getOperand(1), Pick.getOperand(2));
    } else {
      const ArrayRef<int> Mask = Shuffle->getShuffleMask();
      if (!all_of(seq(Count), [&](int Each) { return Mask[Each] == Each || Mask[Each] >= Count; }))
        return;
      for (const auto [Place, From] : enumerate(Mask))
        if (From >= Count)
          store(CreateExtractElement(Shuffle->getOperand(1), From - Count), getInt32(Place));
    }
    Back.eraseFromParent();
    replace(PoisonValue::get(&Vector));
  }

  LoadInst &Whole;
  Instruction &Pick;
  FixedVectorType &Vector;
};

} // namespace

void narrowSwizzles(Function &Code) {
  SmallVector<LoadInst *> Loads;
  for (Instruction &I : instructions(Code))
    if (auto *Load = dyn_cast<LoadInst>(&I);
        Load && Load->getType()->isVectorTy() && Load->hasOneUse() &&
        Load->use_begin()->getOperandNo() == 0 &&
        !isa<AllocaInst>(getUnderlyingObject(Load->getPointerOperand())))
      Loads.push_back(Load);
  for (LoadInst *Load : Loads)
    Swizzle(*Load, *Load->user_back()).narrow();
}

} // namespace gpurace::frontend::opencl
