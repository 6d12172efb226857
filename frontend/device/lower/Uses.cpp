#include "frontend/device/lower/Uses.h"

#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/Regex.h"

namespace gpurace::frontend {
using namespace llvm;
using vocabulary::Op;
using vocabulary::opOf;
using vocabulary::Register;

namespace {

using Values = DenseSet<const Value *>;

/// Adds a value, and the operands of each instruction on the way back that `Enters` accepts.
void addSlice(const Value *Root, Values &Slice, function_ref<bool(const Instruction &)> Enters) {
  SmallVector<const Value *, 16> Pending{Root};
  while (!Pending.empty()) {
    const Value *Next = Pending.pop_back_val();
    const auto *I = dyn_cast<Instruction>(Next);
    if (Slice.insert(Next).second && I && !isa<LoadInst>(I) && Enters(*I))
      append_range(Pending, I->operand_values());
  }
}

bool always(const Instruction & /*I*/) { return true; }

/// In `i < n ? a : b`, neither `i` nor `n` is part of the value.
bool makesValue(const Instruction &I) { return !isa<CmpInst>(I); }

bool addsOrChooses(const Instruction &I) {
  return isa<CastInst, PHINode, SelectInst, FreezeInst, MinMaxIntrinsic, GetElementPtrInst>(I) ||
         I.getOpcode() == Instruction::Add || I.getOpcode() == Instruction::Sub;
}

/// Whether an operand of an offset is an offset too.
bool keepsScale(const Instruction &I) {
  return addsOrChooses(I) || I.isIntDivRem() ||
         is_contained({Instruction::Mul, Instruction::Shl, Instruction::Or}, I.getOpcode()) ||
         is_contained({Op::SurfaceCell, Op::Shuffle}, opOf(I));
}

/// The comparisons in an exit's condition that test a loop variable or a polled cell.
SmallVector<const ICmpInst *, 2> boundsOf(const Loop &In, const Value *Condition) {
  Values Tests;
  addSlice(Condition, Tests, makesValue);
  SmallVector<const ICmpInst *, 2> Found;
  for (const Value *Each : Tests)
    if (const auto *Test = dyn_cast<ICmpInst>(Each)) {
      Values Parts;
      addSlice(Test, Parts, [&](const Instruction &I) { return In.contains(&I); });
      if (any_of(Parts, [&](const Value *Part) {
            const auto *I = dyn_cast<Instruction>(Part);
            return I && In.contains(I) &&
                   (I->isAtomic() || I->isVolatile() ||
                    (isa<PHINode>(I) && I->getParent() == In.getHeader()));
          }))
        Found.push_back(Test);
    }
  return Found;
}

/// Adds duplicates of the values, such as the first `r * n` in `if (r * n < m) a[r * n] = 0`, and
/// sums of all these.
void addRecomputed(const Flow &Control, Values &Linear) {
  // Instructions that compute alike share the first of them as their leader.
  DenseMap<const Value *, const Value *> Leaders;
  std::map<std::tuple<unsigned, const Type *, std::vector<const Value *>>, const Value *> ByShape;
  const auto LeaderOf = [&](const Value *V) { return Leaders.lookup_or(V, V); };
  Values Wanted;
  for (const BasicBlock *Block : Control.order())
    for (const Instruction &I : *Block) {
      if (!isa<BinaryOperator, CastInst, GetElementPtrInst, LoadInst>(I))
        continue;
      std::vector<const Value *> Operands;
      append_range(Operands, map_range(I.operand_values(), LeaderOf));
      if (I.isCommutative())
        sort(Operands);
      Leaders[&I] = ByShape.try_emplace({I.getOpcode(), I.getType(), Operands}, &I).first->second;
      if (Linear.contains(&I))
        Wanted.insert(LeaderOf(&I));
    }
  const auto HasNoOtherProduct = [&](const Value *V) {
    const auto *I = dyn_cast<Instruction>(V);
    return !I || Linear.contains(I) || I->getType()->isIntegerTy(1) || isa<LoadInst>(I) ||
           opOf(*I) == Op::ReadRegister;
  };
  for (const BasicBlock *Block : Control.order())
    for (const Instruction &I : *Block)
      if (Wanted.contains(LeaderOf(&I)) ||
          (addsOrChooses(I) && !isa<TruncInst>(I) && all_of(I.operand_values(), HasNoOtherProduct)))
        Linear.insert(&I);
}

bool scales(const Value *V) {
  return any_of(V->users(), [V](const User *By) {
    const auto &I = *cast<Instruction>(By);
    // A pitch in bytes is divided before it scales.
    if (isa<CastInst>(I) || (is_contained({Instruction::SDiv, Instruction::UDiv}, I.getOpcode()) &&
                             isa<Constant>(I.getOperand(1))))
      return scales(By);
    return I.getOpcode() == Instruction::Mul || (I.isIntDivRem() && I.getOperand(1) == V);
  });
}

bool takesInX(const Instruction &I) {
  Values Parts;
  addSlice(&I, Parts, [](const Instruction &Each) { return isa<BinaryOperator, CastInst>(Each); });
  return any_of(Parts, [](const Value *Part) {
    return opOf(*Part) == Op::ReadRegister &&
           vocabulary::selector(*cast<CallInst>(Part), 0) % 3 == 0;
  });
}

/// Whether nothing but a library's arithmetic uses an index or a size. CUB and cooperative groups
/// fold all three axes into a rank, which is no sign that the kernel is meant for more than one.
bool onlyRanks(const Value *Read, const vocabulary::Sites &Ids) {
  return all_of(Read->users(), [&](const User *By) {
    const auto &I = *cast<Instruction>(By);
    if (isa<CastInst>(I))
      return onlyRanks(By, Ids);
    // The place in a cluster only depends on an axis along which the cluster extends.
    if (I.getOpcode() == Instruction::URem)
      return readsClusterDim(*I.getOperand(1));
    // A global id along y is computed in a library too, but has no part of x.
    return is_contained({Instruction::Add, Instruction::Mul}, I.getOpcode()) &&
           Ids.stack(Ids.idOf(I)).front().InLibrary && (takesInX(I) || onlyRanks(By, Ids));
  });
}

/// The users that a value reaches through casts of its bits.
void finalUsers(const Value *V, SmallVectorImpl<const User *> &Found) {
  for (const User *By : V->users())
    if (isa<BitCastInst>(By))
      finalUsers(By, Found);
    else
      Found.push_back(By);
}

bool computedAlike(const Value *A, const Value *B) {
  const auto *X = dyn_cast<Instruction>(A->stripPointerCasts());
  const auto *Y = dyn_cast<Instruction>(B->stripPointerCasts());
  if (A->stripPointerCasts() == B->stripPointerCasts())
    return true;
  if (!X || !Y || !X->isSameOperationAs(Y) || isa<PHINode, LoadInst, AllocaInst>(X) ||
      (X->mayReadOrWriteMemory() && opOf(*X) != Op::ReadRegister))
    return false;
  return equal(X->operand_values(), Y->operand_values(), computedAlike);
}

/// Whether what is computed from a value reaches memory, other than through `Swap`.
bool escapes(const Value *From, const Instruction *Swap) {
  SmallSetVector<const Value *, 16> Derived;
  Derived.insert(From);
  for (size_t I = 0; I < Derived.size(); ++I)
    for (const User *By : Derived[I]->users()) {
      if (By != Swap && isa<StoreInst, LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(By))
        return true;
      if (By != Swap)
        Derived.insert(By);
    }
  return false;
}

} // namespace

Uses::Uses(const Function &Kernel, const Flow &Control, const vocabulary::Sites &Ids) {
  const auto AddOffset = [&](const Value *Root, bool CoversProducts) {
    addSlice(Root, Offsets, makesValue);
    if (CoversProducts)
      addSlice(Root, Linear, keepsScale);
  };
  for (const Instruction &I : instructions(Kernel)) {
    if (opOf(I) == Op::ReadRegister)
      if (const unsigned Read = vocabulary::selector(cast<CallInst>(I), 0);
          Read % 3 == 0 || !onlyRanks(&I, Ids))
        Registers.insert(Read);
    if (isa<GetElementPtrInst, IntToPtrInst>(I) || opOf(I) == Op::SurfaceCell)
      AddOffset(&I, true);
    if (isa<GetElementPtrInst, IntToPtrInst>(I) ||
        (isa<ICmpInst>(I) && none_of(I.operand_values(), IsaPred<Constant>)))
      for (const Value *Operand : I.operand_values())
        addSlice(Operand, Extents, [](const Instruction &Part) {
          // A factor of a product that is shifted down is a magic number, and may have any bits.
          using namespace PatternMatch;
          return makesValue(Part) && !Part.isBitwiseLogicOp() &&
                 !match(&Part, m_LShr(m_Mul(m_Value(), m_Value()), m_Value()));
        });
    if (const auto *Branch = dyn_cast<BranchInst>(&I); Branch && Branch->isConditional()) {
      addSlice(Branch->getCondition(), Bounds, always);
      if (const Loop *In = Control.loopOf(I.getParent()); In && In->isLoopExiting(I.getParent()))
        for (const ICmpInst *Test : boundsOf(*In, Branch->getCondition()))
          for (const Value *Side : Test->operand_values())
            AddOffset(Side, !Test->isEquality());
    }
  }
  addRecomputed(Control, Linear);
  for (const Instruction &I : instructions(Kernel))
    if (const auto *Load = dyn_cast<LoadInst>(&I)) {
      const Value *Array = getUnderlyingObject(Load->getPointerOperand());
      if (!isOffset(Load))
        DataArrays.insert(Array);
      if (isOffset(Load) || Load->getType()->isPointerTy())
        IndexArrays.insert(Array);
    }
}

Number Uses::withUses(Number N, const Value *V) const {
  N.IsOffset = isOffset(V);
  N.IsLinear = isLinear(V);
  return N;
}

bool Uses::holdsOffsets(const Value *Array) const {
  // A pointer that is chosen or loaded may lead to this array too.
  return !DataArrays.contains(getUnderlyingObject(Array)) &&
         all_of(DataArrays, IsaPred<Argument, GlobalVariable, AllocaInst>);
}

bool Uses::holdsIndices(const Value *Array) const {
  return IndexArrays.contains(getUnderlyingObject(Array));
}

bool Uses::isSize(const Value *V) const { return Bounds.contains(V) || scales(V); }

bool Uses::readsBlockAxis(unsigned Axis) const {
  return Registers.contains(static_cast<unsigned>(Register::ThreadIdx) + Axis) ||
         Registers.contains(static_cast<unsigned>(Register::BlockDim) + Axis);
}

bool Uses::readsGridAxis(unsigned Axis) const {
  return Registers.contains(static_cast<unsigned>(Register::BlockIdx) + Axis) ||
         Registers.contains(static_cast<unsigned>(Register::GridDim) + Axis);
}

SmallVector<const Value *, 2> printedStrings(const CallBase &Call) {
  SmallVector<const Value *, 2> Pointers;
  if (StringRef Format; Call.getCalledOperand()->getName() != "vprintf" ||
                        (getConstantStringInfo(Call.getArgOperand(0), Format) &&
                         !Regex("%[-+ #*$.0-9]*[hl]*s").match(Format)))
    return Pointers;
  // Clang packs the arguments just before the call.
  for (const Instruction &I : make_range(Call.getParent()->begin(), Call.getIterator()))
    if (const auto *Store = dyn_cast<StoreInst>(&I);
        Store && Store->getValueOperand()->getType()->isPointerTy() &&
        getUnderlyingObject(Store->getPointerOperand()) ==
            getUnderlyingObject(Call.getArgOperand(1)))
      Pointers.push_back(Store->getValueOperand());
  return Pointers;
}

int64_t subtractedFrom(const Value &V) {
  using namespace PatternMatch;
  constexpr int64_t Small = 1024;
  int64_t Most = 0;
  for (const User *By : V.users())
    if (const APInt *Less = nullptr; isa<SExtInst, ZExtInst>(By))
      Most = std::max(Most, subtractedFrom(*By));
    else if (match(By, m_Sub(m_Specific(&V), m_APInt(Less))) && Less->ule(Small))
      Most = std::max(Most, Less->getSExtValue());
  return Most;
}

bool readsClusterDim(const Value &V) {
  return opOf(V) == Op::ReadRegister && vocabulary::selector(cast<CallInst>(V), 0) / 3 ==
                                            static_cast<unsigned>(Register::ClusterDim) / 3;
}

const Value *stripBitCasts(const Value *V) {
  while (const auto *Cast = dyn_cast<BitCastInst>(V))
    V = Cast->getOperand(0);
  return V;
}

bool onlySeedsCas(const LoadInst &Load) {
  SmallVector<const User *, 4> Users;
  finalUsers(&Load, Users);
  const auto *Guess = Users.size() == 1 ? dyn_cast<PHINode>(Users.front()) : nullptr;
  if (!Guess || Load.isAtomic())
    return false;
  Users.clear();
  finalUsers(Guess, Users);
  return any_of(Users, [&](const User *By) {
    const auto *Swap = dyn_cast<AtomicCmpXchgInst>(By);
    return Swap && stripBitCasts(Swap->getCompareOperand()) == Guess &&
           computedAlike(Swap->getPointerOperand(), Load.getPointerOperand()) &&
           !escapes(Guess, Swap);
  });
}

} // namespace gpurace::frontend
