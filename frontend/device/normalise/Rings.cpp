// A pipeline walks its ring with two variables, which it may carry through nested loops:
//
//     if (++stage == 3) { stage = 0; phase ^= 1; }
//
// After n increments they are `n % 3` and `n / 3 % 2`, and n has a closed form where they have
// none. To find that out, all paths are run on these variables alone, beside n. From the third lap
// on, n is kept modulo two laps. So there are few states, and what holds in each always holds.
#include "frontend/device/normalise/Passes.h"
#include "frontend/device/vocabulary/Vocabulary.h"
#include "support/Budgets.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/InstIterator.h"

#include <map>
#include <set>

using namespace llvm;

namespace gpurace::frontend {
namespace {

using Web = SmallSetVector<Instruction *, 16>;

bool isIncrement(const Instruction &I) {
  return I.getOpcode() == Instruction::Add && isa<ConstantInt>(I.getOperand(1)) &&
         cast<ConstantInt>(I.getOperand(1))->isOne();
}

/// What a value is computed from. Empty unless that starts from constants alone.
Web closedSlice(Value *Root) {
  Web Slice;
  SmallVector<Value *> Pending{Root};
  while (!Pending.empty()) {
    Value *Next = Pending.pop_back_val();
    if (isa<ConstantInt>(Next))
      continue;
    if (!Next->getType()->isIntegerTy() ||
        !isa<PHINode, BinaryOperator, CastInst, ICmpInst, SelectInst>(Next))
      return {};
    if (Slice.insert(cast<Instruction>(Next)))
      append_range(Pending, cast<Instruction>(Next)->operand_values());
  }
  return Slice;
}

/// A variable with all its later values, such as those of a loop that drains the ring.
Web wholeVariable(Value *Root) {
  Web Whole = closedSlice(Root), Reached = Whole;
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (User *By : Reached[Next]->users()) {
      auto *I = cast<Instruction>(By);
      if (Reached[Next]->getType()->isIntegerTy(1) ||
          !(isa<PHINode, SelectInst>(I) || isIncrement(*I) || I->isIntDivRem() ||
            I->getOpcode() == Instruction::And) ||
          !Reached.insert(I) || !isa<PHINode>(I))
        continue;
      const Web Slice = closedSlice(I);
      Whole.insert_range(Slice);
      Reached.insert_range(Slice);
    }
  return Whole;
}

/// Whether some increment's result comes back to it through more than the phi of a plain counter.
bool wraps(const Web &Index) {
  return any_of(Index, [](Instruction *Step) {
    return isIncrement(*Step) && count_if(closedSlice(Step), [&](Instruction *Part) {
                                   return closedSlice(Part).contains(Step);
                                 }) > 2;
  });
}

class Ring {
public:
  Ring(Function &Kernel, const Web &Index, const Web &Flags, Web Advances, unsigned Stages)
      : Kernel(Kernel), Members(Index), Advances(std::move(Advances)), Stages(Stages) {
    Members.insert_range(Flags);
    for (size_t Next = 0; Next < Members.size(); ++Next)
      for (User *By : Members[Next]->users())
        if (isa<ICmpInst, CastInst>(By) && By->getType()->isIntegerTy() &&
            all_of(By->operand_values(), [&](Value *V) { return isKnown(V); }))
          Members.insert(cast<Instruction>(By));
    findLiveValues();
  }

  bool rewrite() {
    if (!explore())
      return false;
    SmallVector<std::pair<Instruction *, Form>> Found;
    for (const auto &[I, Table] : Tables)
      if (const std::optional<Form> Fitted =
              isa<PHINode, SelectInst>(I) || I->isIntDivRem() || I->getOpcode() == Instruction::And
                  ? fit(Table)
                  : std::nullopt)
        Found.emplace_back(I, *Fitted);
    // Without a wrap, it is a plain counter.
    if (none_of(Found, [&](const auto &Each) {
          return Each.second.Is == Form::Kind::Stage && isa<PHINode>(Each.first) &&
                 Tables[Each.first].size() > Stages;
        }))
      return false;
    IRBuilder<> Builder(&Kernel.getEntryBlock(), Kernel.getEntryBlock().begin());
    Type *Count = Builder.getInt64Ty();
    AllocaInst *Counter = Builder.CreateAlloca(Count);
    Builder.CreateStore(Builder.getInt64(0), Counter);
    for (Instruction *I : Advances) {
      Builder.SetInsertPoint(I);
      Builder.CreateStore(
          Builder.CreateNSWAdd(Builder.CreateLoad(Count, Counter), Builder.getInt64(1)), Counter);
    }
    for (const auto &[I, Fitted] : Found) {
      Builder.SetInsertPoint(isa<PHINode>(I) ? I->getParent()->getFirstInsertionPt()
                                             : I->getIterator());
      I->replaceAllUsesWith(Builder.CreateTrunc(
          build(Builder, Fitted, Builder.CreateLoad(Count, Counter)), I->getType()));
    }
    return true;
  }

private:
  using Values = std::map<Instruction *, ConstantInt *>;
  using Table = std::map<unsigned, std::set<uint64_t>>;
  struct Form {
    /// With `m = n + Shift`: `m % Stages`, `m / Stages % 2`, or `m >= Stages`.
    enum class Kind { Stage, Phase, Lapped } Is;
    unsigned Shift;
    /// The value before the first advance, where that is another, as for the stage last used.
    std::optional<uint64_t> First;
  };

  uint64_t valueAt(const Form &Of, uint64_t Count) const {
    const uint64_t At = Count + Of.Shift;
    if (Of.First && Count == 0)
      return *Of.First;
    return Of.Is == Form::Kind::Stage   ? At % Stages
           : Of.Is == Form::Kind::Phase ? At / Stages % 2
                                        : static_cast<uint64_t>(At >= Stages);
  }

  Value *build(IRBuilder<> &Builder, const Form &Of, Value *Count) const {
    Value *At = Builder.CreateNSWAdd(Count, Builder.getInt64(Of.Shift));
    Value *Size = Builder.getInt64(Stages);
    Value *Result = Of.Is == Form::Kind::Stage ? Builder.CreateURem(At, Size)
                    : Of.Is == Form::Kind::Phase
                        ? Builder.CreateAnd(Builder.CreateUDiv(At, Size), 1)
                        : Builder.CreateZExt(Builder.CreateICmpSGE(At, Size), At->getType());
    return Of.First ? Builder.CreateSelect(Builder.CreateIsNull(Count), Builder.getInt64(*Of.First),
                                           Result)
                    : Result;
  }

  bool isKnown(Value *V) const {
    return isa<ConstantInt>(V) || (isa<Instruction>(V) && Members.contains(cast<Instruction>(V)));
  }

  /// A state holds only what is still to be used, or else old values would multiply the states.
  void findLiveValues() {
    for (Instruction *I : Members) {
      SmallVector<BasicBlock *> Pending;
      for (const Use &U : I->uses())
        if (auto *By = cast<Instruction>(U.getUser()); Members.contains(By) || By->isTerminator())
          Pending.push_back(isa<PHINode>(By) ? cast<PHINode>(By)->getIncomingBlock(U)
                                             : By->getParent());
      while (!Pending.empty())
        if (BasicBlock *Block = Pending.pop_back_val();
            Block != I->getParent() && Live.insert({Block, I}).second)
          append_range(Pending, predecessors(Block));
    }
  }

  static ConstantInt *valueOf(Value *V, const Values &Now) {
    const auto Found = Now.find(dyn_cast<Instruction>(V));
    return Found == Now.end() ? dyn_cast<ConstantInt>(V) : Found->second;
  }

  /// Runs a block whose phis are set. False if a value is not defined, or is too large for a ring.
  bool run(BasicBlock &Block, unsigned &Count, Values &Now) {
    for (Instruction &I : Block) {
      if (!Members.contains(&I))
        continue;
      if (!isa<PHINode>(I)) {
        SmallVector<Constant *> Operands;
        for (Value *V : I.operand_values())
          Operands.push_back(valueOf(V, Now));
        Now[&I] = dyn_cast_or_null<ConstantInt>(
            ConstantFoldInstOperands(&I, Operands, Kernel.getDataLayout()));
      }
      if (!Now[&I] || Now[&I]->uge(4 * Stages))
        return false;
      Count += Advances.contains(&I) ? 1 : 0;
      Count = Count == 4 * Stages ? 2 * Stages : Count;
      Tables[&I][Count].insert(Now[&I]->getLimitedValue());
    }
    return true;
  }

  bool explore() {
    using State = std::tuple<BasicBlock *, unsigned, Values>;
    std::set<State> Seen;
    for (SmallVector<State, 0> Pending{{&Kernel.getEntryBlock(), 0, {}}}; !Pending.empty();) {
      auto [Block, Count, Now] = Pending.pop_back_val();
      if (Seen.size() > budget::RingStates || !run(*Block, Count, Now))
        return false;
      const auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
      const ConstantInt *Decided =
          Branch && Branch->isConditional() ? valueOf(Branch->getCondition(), Now) : nullptr;
      for (BasicBlock *To : successors(Block)) {
        if (Decided && To != Branch->getSuccessor(Decided->isZero()))
          continue;
        Values Next = Now;
        std::erase_if(Next, [&](const auto &Each) { return !Live.contains({To, Each.first}); });
        for (PHINode &Phi : To->phis())
          if (Members.contains(&Phi))
            Next[&Phi] = valueOf(Phi.getIncomingValueForBlock(Block), Now);
        if (Seen.insert({To, Count, Next}).second)
          Pending.emplace_back(To, Count, std::move(Next));
      }
    }
    return true;
  }

  std::optional<Form> fit(const Table &Seen) const {
    using enum Form::Kind;
    const auto &[Earliest, Start] = *Seen.begin();
    if (Start.size() > 1)
      return std::nullopt;
    for (const std::optional<uint64_t> First : {std::optional<uint64_t>(), {*Start.begin()}})
      for (const Form::Kind Is : {Stage, Phase, Lapped})
        for (unsigned Shift = 0; Shift < 2 * Stages; ++Shift)
          if (const Form Tried{Is, Shift, First}; all_of(Seen, [&](const auto &Row) {
                return Row.second == std::set{valueAt(Tried, Row.first)};
              }))
            return Tried;
    return std::nullopt;
  }

  Function &Kernel;
  Web Members, Advances;
  const unsigned Stages;
  DenseSet<std::pair<BasicBlock *, Instruction *>> Live;
  /// The values that each member has had, by the count at that time.
  MapVector<Instruction *, Table> Tables;
};

/// The variables that only flip or are set: those behind the waits' parities, and those that change
/// where the index wraps.
Web flagsIn(Function &Kernel, const Web &Index) {
  SmallVector<Value *> Roots;
  for (Instruction &I : instructions(Kernel)) {
    if (vocabulary::opOf(I) == vocabulary::Op::MBarrierWaitParity)
      Roots.push_back(I.getOperand(1));
    if (isa<PHINode>(I) && Index.contains(&I))
      append_range(Roots, make_pointer_range(I.getParent()->phis()));
  }
  Web Flags;
  for (Value *Root : Roots)
    if (const Web Slice = closedSlice(Root); all_of(Slice, [&](Instruction *Part) {
          return Index.contains(Part) || isa<PHINode, SelectInst, CastInst, ICmpInst>(Part) ||
                 Part->isBitwiseLogicOp() ||
                 (Part->getOpcode() == Instruction::Sub && isa<Constant>(Part->getOperand(0)));
        }))
      Flags.insert_range(Slice);
  return Flags;
}

} // namespace

bool countRings(Function &Kernel) {
  for (Instruction &I : instructions(Kernel)) {
    const bool MayWrap = isa<ICmpInst>(I) || I.isIntDivRem() || I.getOpcode() == Instruction::And;
    const auto *Bound = MayWrap ? dyn_cast<ConstantInt>(I.getOperand(1)) : nullptr;
    if (!Bound || Bound->uge(budget::BarriersOfSite.Value + 1))
      continue;
    const Web Index = wholeVariable(I.getOperand(0));
    if (!wraps(Index))
      continue;
    // The ring advances at each increment that is kept, or else at each test for its end, as in
    // `s = s == 2 ? 0 : s + 1`.
    Web Kept, Tests;
    for (Instruction *Each : Index)
      for (User *By : Each->users())
        if (isa<ICmpInst>(By) && By->getOperand(1) == Bound)
          Tests.insert(cast<Instruction>(By));
        else if (isIncrement(*Each) && Index.contains(cast<Instruction>(By)))
          Kept.insert(Each);
    const Web Flags = flagsIn(Kernel, Index);
    for (const Web &Advances : {Kept, Tests})
      for (const uint64_t Stages : {Bound->getZExtValue(), Bound->getZExtValue() + 1})
        if (Stages > 0 && !Advances.empty() &&
            Ring(Kernel, Index, Flags, Advances, Stages).rewrite())
          return true;
  }
  return false;
}

} // namespace gpurace::frontend
