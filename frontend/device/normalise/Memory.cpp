#include "frontend/device/normalise/Memory.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "support/Budgets.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

constexpr StringRef UndefinedSymbol = "gpurace.undefined";
constexpr StringRef WasVolatile = "gpurace.volatile";

Constant *undefinedMemory(Module &M) {
  auto *Memory = cast<GlobalVariable>(
      M.getOrInsertGlobal(UndefinedSymbol, ArrayType::get(Type::getInt8Ty(M.getContext()), 0)));
  Memory->setConstant(true);
  return Memory;
}

const Value *objectOf(const Value *Pointer) { return getUnderlyingObject(Pointer, 0); }

bool isUndefined(const Value *Pointer) { return objectOf(Pointer)->getName() == UndefinedSymbol; }

/// `prepareMemory` leaves a struct parameter no use but the one copy from it.
bool isReadOnly(const Value *Object) {
  if (const auto *Parameter = dyn_cast<Argument>(Object))
    return Parameter->hasByValAttr();
  const auto *Variable = dyn_cast<GlobalVariable>(Object);
  return Variable && Variable->isConstant();
}

SmallVector<const Value *> objectsOf(const Value *Pointer) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects, nullptr, 0);
  return Objects;
}

bool canRace(const Value *Pointer) {
  return any_of(objectsOf(Pointer), [](const Value *Object) {
    return !isa<AllocaInst>(Object) && !isReadOnly(Object);
  });
}

void setVolatile(Instruction &I, bool Volatile) {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    Load->setVolatile(Volatile);
  else if (auto *Store = dyn_cast<StoreInst>(&I))
    Store->setVolatile(Volatile);
  else if (auto *Range = dyn_cast<MemIntrinsic>(&I))
    Range->setVolatile(ConstantInt::getBool(I.getContext(), Volatile));
}

/// Clang stores each parameter, and most first values, before it does anything else with them.
bool isStoredFirst(const AllocaInst &Variable) {
  const Instruction *First = nullptr;
  for (const User *U : Variable.users())
    if (const auto *I = cast<Instruction>(U);
        I->getParent() == Variable.getParent() && (!First || I->comesBefore(First)))
      First = I;
  const auto *Store = dyn_cast_or_null<StoreInst>(First);
  return Store && Store->getPointerOperand() == &Variable &&
         Store->getValueOperand()->getType() == Variable.getAllocatedType();
}

bool isTensorMap(const Use &U) {
  const std::optional<vocabulary::Op> Operation = vocabulary::opOf(*U.getUser());
  return Operation == vocabulary::Op::AssumeBox ||
         (Operation == vocabulary::Op::TensorCopy && U.getOperandNo() == 1);
}

/// The copies into a variable, or nothing when it may be written in another way.
std::optional<SmallVector<MemTransferInst *>> onlyCopiesInto(AllocaInst &Variable) {
  SmallVector<MemTransferInst *> Copies;
  SmallSetVector<Value *, 16> Pointers;
  Pointers.insert(&Variable);
  for (size_t Next = 0; Next < Pointers.size(); ++Next)
    for (Use &U : Pointers[Next]->uses()) {
      User *By = U.getUser();
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(By))
        Pointers.insert(By);
      else if (auto *Copy = dyn_cast<MemTransferInst>(By)) {
        if (&U == &Copy->getRawDestUse())
          Copies.push_back(Copy);
      } else if (!isa<LoadInst, ICmpInst>(By) && !isTensorMap(U))
        return std::nullopt;
    }
  return Copies;
}

/// A variable that only ever holds a copy of read-only memory can be that memory.
bool forwardReadOnlyCopy(AllocaInst &Variable) {
  std::optional<SmallVector<MemTransferInst *>> Copies = onlyCopiesInto(Variable);
  if (!Copies)
    return false;
  const DataLayout &Layout = Variable.getDataLayout();
  MemTransferInst *Only = nullptr;
  for (MemTransferInst *Copy : *Copies) {
    if (objectOf(Copy->getRawDest()) != &Variable)
      return false;
    if (!isUndefined(Copy->getRawSource()) && std::exchange(Only, Copy))
      return false;
  }
  if (!Only || Only->getDest() != &Variable ||
      Only->getLengthInBytes().value_or(APInt()).getZExtValue() !=
          Variable.getAllocationSize(Layout).value_or(TypeSize::getZero()))
    return false;
  int64_t Offset = 0;
  Value *Source = GetPointerBaseWithConstantOffset(Only->getRawSource(), Offset, Layout);
  if (!isReadOnly(Source))
    return false;
  IRBuilder<> Builder(&*Variable.getParent()->getFirstNonPHIOrDbgOrAlloca());
  Source = Builder.CreateAddrSpaceCast(Source, Variable.getType());
  Variable.replaceAllUsesWith(Builder.CreatePtrAdd(Source, Builder.getInt64(Offset)));
  for (MemTransferInst *Copy : *Copies)
    Copy->eraseFromParent();
  return true;
}

/// The scalar of `Type` that starts at `Offset`, if one does.
Type *scalarAt(Type *Type, int64_t Offset, const DataLayout &Layout) {
  APInt Rest(64, Offset);
  while (Type->isAggregateType())
    if (!Layout.getGEPIndexForOffset(Type, Rest))
      return nullptr;
  return Rest.isZero() ? Type->getScalarType() : nullptr;
}

/// Scalars that cover `Size` bytes of a variable, padding too. They are its fields if possible.
SmallVector<Type *> piecesOf(const AllocaInst &Variable, int64_t Offset, uint64_t Size) {
  const DataLayout &Layout = Variable.getDataLayout();
  SmallVector<Type *> Pieces;
  for (uint64_t At = 0; At < Size; At += Layout.getTypeStoreSize(Pieces.back())) {
    Type *Piece = scalarAt(Variable.getAllocatedType(), Offset + At, Layout);
    if (!Piece || !Layout.typeSizeEqualsStoreSize(Piece) ||
        At + Layout.getTypeStoreSize(Piece) > Size)
      Piece = Type::getIntNTy(Variable.getContext(), 8 * MinAlign(4, At | Size));
    Pieces.push_back(Piece);
  }
  return Pieces;
}

bool isSubscripted(const Value *Pointer) {
  return any_of(Pointer->users(), [](const User *U) {
    const auto *Step = dyn_cast<GetElementPtrInst>(U);
    return Step && (!Step->hasAllConstantIndices() || isSubscripted(Step));
  });
}

/// SROA would split this copy too, at each field that is used. Here pieces of one type stay one
/// access, of a vector.
void splitCopy(MemTransferInst &Copy) {
  bool Loads = canRace(Copy.getRawSource());
  uint64_t Size = Copy.getLengthInBytes().value_or(APInt()).getZExtValue();
  if (Loads == canRace(Copy.getRawDest()) || Size == 0 || Size > budget::SplitCopyBytes)
    return;
  Value *Own = Loads ? Copy.getRawDest() : Copy.getRawSource();
  Value *Other = Loads ? Copy.getRawSource() : Copy.getRawDest();
  Align OtherAlign = (Loads ? Copy.getSourceAlign() : Copy.getDestAlign()).valueOrOne();
  const DataLayout &Layout = Copy.getDataLayout();
  int64_t Offset = 0;
  auto *Variable = dyn_cast<AllocaInst>(GetPointerBaseWithConstantOffset(Own, Offset, Layout));
  if (!Variable || Offset < 0 || isSubscripted(Variable))
    return;

  SmallVector<Type *> Pieces = piecesOf(*Variable, Offset, Size);
  IRBuilder<> Builder(&Copy);
  Value *Vector = nullptr;
  if (Pieces.size() > 1 && all_equal(Pieces) && !Pieces.front()->isPointerTy()) {
    Vector = PoisonValue::get(FixedVectorType::get(Pieces.front(), Pieces.size()));
    if (Loads)
      Vector = Builder.CreateAlignedLoad(Vector->getType(), Other, OtherAlign);
  }
  uint64_t At = 0;
  for (auto [Index, Piece] : enumerate(Pieces)) {
    Value *OwnPiece = Builder.CreateInBoundsPtrAdd(Own, Builder.getInt64(At));
    Value *OtherPiece = Builder.CreateInBoundsPtrAdd(Other, Builder.getInt64(At));
    Align PieceAlign = commonAlignment(OtherAlign, At);
    if (Loads)
      Builder.CreateAlignedStore(Vector ? Builder.CreateExtractElement(Vector, Index)
                                        : Builder.CreateAlignedLoad(Piece, OtherPiece, PieceAlign),
                                 OwnPiece, Align(1));
    else if (Value *Held = Builder.CreateAlignedLoad(Piece, OwnPiece, Align(1)); Vector)
      Vector = Builder.CreateInsertElement(Vector, Held, Index);
    else
      Builder.CreateAlignedStore(Held, OtherPiece, PieceAlign);
    At += Layout.getTypeStoreSize(Piece);
  }
  if (Vector && !Loads)
    Builder.CreateAlignedStore(Vector, Other, OtherAlign);
  Copy.eraseFromParent();
}

/// `std::min(a[i], limit)` loads through a choice of pointers. Each arm gets a load of its own,
/// which runs exactly when that pointer was chosen.
bool splitChosenLoad(LoadInst &Load) {
  auto *Choice = dyn_cast<Instruction>(Load.getPointerOperand());
  if (!Choice || !canRace(Choice) || none_of(objectsOf(Choice), IsaPred<AllocaInst>))
    return false;
  auto LoadBefore = [&](Instruction *Place, Value *Pointer) {
    Instruction *Copy = Load.clone();
    Copy->setOperand(0, Pointer);
    Copy->insertBefore(Place->getIterator());
    return Copy;
  };
  PHINode *Loaded = nullptr;
  if (auto *Select = dyn_cast<SelectInst>(Choice)) {
    Instruction *Then = nullptr, *Else = nullptr;
    SplitBlockAndInsertIfThenElse(Select->getCondition(), Load.getIterator(), &Then, &Else);
    Loaded = PHINode::Create(Load.getType(), 2, "", Load.getIterator());
    Loaded->addIncoming(LoadBefore(Then, Select->getTrueValue()), Then->getParent());
    Loaded->addIncoming(LoadBefore(Else, Select->getFalseValue()), Else->getParent());
  } else if (auto *Phi = dyn_cast<PHINode>(Choice); Phi && Phi->getParent() == Load.getParent()) {
    // The loads move up into the predecessors, so they must not pass a write or an acquire.
    auto Blocks = [](Instruction &I) {
      return isa<LoadInst>(I) ? I.isAtomic() : I.mayWriteToMemory();
    };
    if (any_of(make_range(Phi->getIterator(), Load.getIterator()), Blocks) ||
        !all_of(Phi->blocks(), [](BasicBlock *From) { return From->getSingleSuccessor(); }))
      return false;
    Loaded = PHINode::Create(Load.getType(), 2, "", Phi->getIterator());
    for (auto [From, Pointer] : zip(Phi->blocks(), Phi->incoming_values()))
      Loaded->addIncoming(LoadBefore(From->getTerminator(), Pointer), From);
  } else {
    return false;
  }
  Load.replaceAllUsesWith(Loaded);
  Load.eraseFromParent();
  return true;
}

} // namespace

Value *undefinedValue(IRBuilderBase &Builder, Type *Type) {
  return Builder.CreateAlignedLoad(Type, undefinedMemory(*Builder.GetInsertBlock()->getModule()),
                                   Align(1));
}

bool isUndefinedValue(const Value &V) {
  const auto *Load = dyn_cast<LoadInst>(&V);
  return Load && isUndefined(Load->getPointerOperand());
}

void prepareMemory(Function &F) {
  for (Instruction &I : instructions(F))
    if (I.isVolatile())
      I.setMetadata(WasVolatile, MDNode::get(F.getContext(), {}));

  const DataLayout &Layout = F.getDataLayout();
  BasicBlock &Entry = F.getEntryBlock();
  SmallVector<AllocaInst *> Unset;
  for (Instruction &I : Entry)
    if (auto *Variable = dyn_cast<AllocaInst>(&I);
        Variable && Variable->isStaticAlloca() && !isStoredFirst(*Variable))
      Unset.push_back(Variable);
  IRBuilder<> Builder(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
  for (AllocaInst *Variable : Unset) {
    Variable->moveBefore(Entry.begin());
    if (Type *Held = Variable->getAllocatedType(); Held->isSingleValueType())
      Builder.CreateStore(undefinedValue(Builder, Held), Variable);
    else
      Builder.CreateMemCpy(Variable, Variable->getAlign(), undefinedMemory(*F.getParent()),
                           Align(1), *Variable->getAllocationSize(Layout));
  }

  for (Argument &Parameter : F.args()) {
    Type *Held = Parameter.getParamByValType();
    if (!Held)
      continue;
    auto *Copy = new AllocaInst(Held, 0, "", Entry.begin());
    Copy->setAlignment(std::max(Copy->getAlign(), Parameter.getParamAlign().valueOrOne()));
    Parameter.replaceAllUsesWith(Copy);
    Builder.CreateMemCpy(Copy, Copy->getAlign(), &Parameter, Parameter.getParamAlign(),
                         Layout.getTypeAllocSize(Held));
    if (F.getCallingConv() != CallingConv::PTX_Kernel)
      Parameter.removeAttr(Attribute::ByVal);
  }
}

bool pinAccesses(Function &F) {
  bool Changed = false;
  for (Instruction &I : instructions(F)) {
    bool Pinned = false;
    if (const Value *Pointer = getLoadStorePointerOperand(&I))
      Pinned = canRace(Pointer);
    else if (const auto *Copy = dyn_cast<MemTransferInst>(&I))
      Pinned = canRace(Copy->getRawDest()) || canRace(Copy->getRawSource());
    else if (const auto *Fill = dyn_cast<MemSetInst>(&I))
      Pinned = canRace(Fill->getRawDest());
    else
      continue;
    Changed |= Pinned != I.isVolatile();
    setVolatile(I, Pinned);
  }
  return Changed;
}

void splitCopies(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Copy = dyn_cast<MemTransferInst>(&I))
      splitCopy(*Copy);
}

bool separateVariables(Function &Kernel) {
  bool Changed = false;
  SmallVector<WeakVH> Work;
  for (Instruction &I : instructions(Kernel))
    if (isa<AllocaInst, LoadInst>(I))
      Work.emplace_back(&I);
  for (Value *V : Work) {
    if (auto *Variable = dyn_cast_or_null<AllocaInst>(V))
      Changed |= forwardReadOnlyCopy(*Variable);
    else if (auto *Load = dyn_cast_or_null<LoadInst>(V))
      Changed |= splitChosenLoad(*Load);
  }
  return Changed;
}

void releaseMemory(Function &Kernel) {
  for (Instruction &I : make_early_inc_range(instructions(Kernel))) {
    if (auto *Copy = dyn_cast<MemTransferInst>(&I); Copy && isUndefined(Copy->getRawSource())) {
      // A variable that stays in memory is undefined as it is.
      if (!canRace(Copy->getRawDest()))
        I.eraseFromParent();
    } else if (isUndefinedValue(I)) {
      ReplaceInstWithInst(&I, new FreezeInst(PoisonValue::get(I.getType())));
    } else {
      setVolatile(I, I.hasMetadata(WasVolatile));
      I.setMetadata(WasVolatile, nullptr);
    }
  }
}

} // namespace gpurace::frontend
