// A pipeline walks its ring with two variables, which it may carry through nested loops:
//
//     if (++stage == 3) { stage = 0; phase ^= 1; }
//
// After n increments they are `n % 3` and `n / 3 % 2`, and n has a closed form where they have
// none. To find that out, all paths are run on these variables alone, beside n modulo two laps.
// That has finitely many states, so what holds in each of them always holds.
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

/// Whether some increment's result comes back to it only after a choice or a remainder.
bool wraps(const Web &Index) {
  return any_of(Index, [](const Instruction *I) { return isIncrement(*I); }) &&
         any_of(Index, [](const Instruction *I) {
           // A loop's own counter gets its constant from outside, by a jump to its first phi.
           return isa<PHINode>(I) && any_of(I->operand_values(), [](const Value *From) {
                    const auto *Step = dyn_cast<Instruction>(From);
                    return Step && !isIncrement(*Step);
                  });
         });
}

class Ring {
public:
  Ring(Function &Kernel, const Web &Index, const Web &Phases, Web Increments, unsigned Stages)
      : Kernel(Kernel), Members(Index), Increments(std::move(Increments)), Stages(Stages) {
    Members.insert_range(Phases);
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
    // A plain counter that happens to fit is better left alone.
    if (none_of(Found, [](const auto &Each) { return !Each.second.ByLaps; }))
      return false;
    IRBuilder<> Builder(&Kernel.getEntryBlock(), Kernel.getEntryBlock().begin());
    Type *Count = Builder.getInt64Ty();
    AllocaInst *Advances = Builder.CreateAlloca(Count);
    Builder.CreateStore(Builder.getInt64(0), Advances);
    for (Instruction *I : Increments) {
      Builder.SetInsertPoint(I);
      Builder.CreateStore(
          Builder.CreateNSWAdd(Builder.CreateLoad(Count, Advances), Builder.getInt64(1)), Advances);
    }
    for (const auto &[I, Fitted] : Found) {
      Builder.SetInsertPoint(isa<PHINode>(I) ? I->getParent()->getFirstInsertionPt()
                                             : I->getIterator());
      Value *At =
          Builder.CreateNSWAdd(Builder.CreateLoad(Count, Advances), Builder.getInt64(Fitted.Shift));
      if (Fitted.ByLaps)
        At = Builder.CreateUDiv(At, Builder.getInt64(Stages));
      At = Builder.CreateURem(At, Builder.getInt64(Fitted.ByLaps ? 2 : Stages));
      I->replaceAllUsesWith(Builder.CreateTrunc(At, I->getType()));
    }
    return true;
  }

private:
  using Values = std::map<Instruction *, ConstantInt *>;
  using Table = std::map<unsigned, std::set<uint64_t>>;
  /// `(n + Shift) % Stages`, or `(n + Shift) / Stages % 2`.
  struct Form {
    unsigned Shift;
    bool ByLaps;
  };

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
      Count = (Count + Increments.contains(&I)) % (2 * Stages);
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
    if (Seen.size() < 2 * Stages)
      return std::nullopt;
    for (const bool ByLaps : {false, true})
      for (unsigned Shift = 0; Shift < 2 * Stages; ++Shift)
        if (all_of(Seen, [&](const auto &Row) {
              const uint64_t At = Row.first + Shift;
              return Row.second == std::set{ByLaps ? At / Stages % 2 : At % Stages};
            }))
          return Form{Shift, ByLaps};
    return std::nullopt;
  }

  Function &Kernel;
  Web Members, Increments;
  const unsigned Stages;
  DenseSet<std::pair<BasicBlock *, Instruction *>> Live;
  /// The values that each member has had, by the count at that time.
  MapVector<Instruction *, Table> Tables;
};

/// The variables behind the waits' parities that only flip.
Web phasesIn(Function &Kernel, const Web &Index) {
  Web Phases;
  for (Instruction &I : instructions(Kernel))
    if (vocabulary::opOf(I) == vocabulary::Op::MBarrierWaitParity)
      if (const Web Slice = closedSlice(I.getOperand(1)); all_of(Slice, [&](Instruction *Part) {
            return Part->getOpcode() != Instruction::Add || Index.contains(Part);
          }))
        Phases.insert_range(Slice);
  return Phases;
}

} // namespace

bool countRings(Function &Kernel) {
  for (Instruction &I : instructions(Kernel)) {
    const bool MayWrap = isa<ICmpInst>(I) || I.isIntDivRem() || I.getOpcode() == Instruction::And;
    const auto *Bound = MayWrap ? dyn_cast<ConstantInt>(I.getOperand(1)) : nullptr;
    if (!Bound || Bound->isZero() || Bound->uge(budget::BarriersOfSite.Value + 1))
      continue;
    const Web Index = closedSlice(I.getOperand(0));
    if (!wraps(Index))
      continue;
    const Web Phases = phasesIn(Kernel, Index);
    // In `s = s + 1 == 3 ? 0 : s + 1`, only the increment that is tested is always made.
    Web Kept, Tested;
    for (Instruction *Each :
         make_filter_range(Index, [](auto *Part) { return isIncrement(*Part); }))
      for (User *By : Each->users())
        if (By == &I || Index.contains(cast<Instruction>(By)))
          (isa<ICmpInst>(By) ? Tested : Kept).insert(Each);
    for (const Web &Increments : {Kept, Tested})
      for (const uint64_t Stages : {Bound->getZExtValue(), Bound->getZExtValue() + 1})
        if (!Increments.empty() && Ring(Kernel, Index, Phases, Increments, Stages).rewrite())
          return true;
  }
  return false;
}

} // namespace gpurace::frontend
