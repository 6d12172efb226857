// Control flow within a function. Each block is run once, on the join of the paths that reach it.
#include "frontend/host/Names.h"
#include "frontend/host/run/Interpreter.h"

#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {
using llvm::BasicBlock;
using llvm::dyn_cast;
using llvm::isa;

llvm::SmallVector<Value, 2> Interpreter::arriveBy(llvm::MutableArrayRef<Edge> Paths) {
  if (Paths.empty())
    return Host.leave(), llvm::SmallVector<Value, 2>();
  // Joining the two that parted last gives the shortest conditions.
  for (; Paths.size() > 1; Paths = Paths.drop_back()) {
    constexpr size_t Compared = 8;
    size_t First = Paths.size() - 2, Second = Paths.size() - 1;
    unsigned Deepest = 0;
    for (size_t B = Paths.size() - std::min(Paths.size(), Compared); B < Paths.size(); ++B)
      for (size_t A = Paths.size() - std::min(Paths.size(), Compared); A < B; ++A)
        if (const unsigned Depth = Paths[A].At.Guard.shared(Paths[B].At.Guard); Depth >= Deepest)
          std::tie(Deepest, First, Second) = std::tuple(Depth, A, B);
    Host.Now = std::move(Paths[First].At);
    const Term IsFirst = Host.join(std::move(Paths[Second].At));
    for (const auto [Mine, Theirs] : llvm::zip(Paths[First].Values, Paths[Second].Values))
      Mine = Host.select(IsFirst, Mine, Theirs);
    Paths[First].At = Host.leave();
    std::move(Paths.begin() + Second + 1, Paths.end(), Paths.begin() + Second);
  }
  Host.Now = std::move(Paths.front().At);
  return std::move(Paths.front().Values);
}

void Interpreter::jump(const BasicBlock &From, const BasicBlock &To, Edges &Out) {
  if (!Host.Now.Reached)
    return;
  Edge Next{Edge::Kind::Jump, &To};
  for (const llvm::PHINode &Phi : To.phis())
    Next.Values.push_back(operand(Phi.getIncomingValueForBlock(&From)));
  Next.At = Host.leave();
  Out.push_back(std::move(Next));
}

State Interpreter::fork(Term Condition, llvm::function_ref<void()> Arm) {
  Condition = Host.decide(Condition);
  State Otherwise = Host.Now;
  Otherwise.Reached &= !Condition->is(1);
  if (!Condition->isConstant()) {
    Otherwise.Guard.add(Pool, Pool.negate(Condition));
    Host.Now.Guard.add(Pool, Condition);
  }
  if (!Condition->is(0) && Host.Now.Reached)
    Arm();
  return Otherwise;
}

void Interpreter::branch(const llvm::Instruction &Last, Edges &Out) {
  const BasicBlock &From = *Last.getParent();
  if (const auto *Return = dyn_cast<llvm::ReturnInst>(&Last)) {
    const Value Result = Return->getReturnValue() ? operand(Return->getReturnValue()) : Value();
    Out.push_back({Edge::Kind::Return, nullptr, Host.leave(), {Result}});
  } else if (isa<llvm::ResumeInst>(Last)) {
    Out.push_back({Edge::Kind::Unwind, nullptr, Host.leave()});
  } else if (const auto *Branch = dyn_cast<llvm::BranchInst>(&Last)) {
    if (Branch->isConditional())
      Host.Now = fork(scalar(Branch->getCondition()).Number,
                      [&] { jump(From, *Branch->getSuccessor(0), Out); });
    jump(From, *Branch->getSuccessor(Branch->isConditional()), Out);
  } else if (const auto *Switch = dyn_cast<llvm::SwitchInst>(&Last)) {
    const Term Tested = Compute.number(operand(Switch->getCondition()),
                                       Switch->getCondition()->getType()->getIntegerBitWidth());
    for (const auto &Case : Switch->cases())
      Host.Now = fork(Pool.make(Op::Equal, Tested, scalar(Case.getCaseValue()).Number),
                      [&] { jump(From, *Case.getCaseSuccessor(), Out); });
    jump(From, *Switch->getDefaultDest(), Out);
  } else if (const auto *Invoke = dyn_cast<llvm::InvokeInst>(&Last)) {
    jump(From, *Invoke->getNormalDest(), Out);
  } else if (!isa<llvm::UnreachableInst>(Last)) {
    throw Abandoned();
  }
}

/// Whether an exception from this call can lead to a launch.
bool Interpreter::catches(const llvm::InvokeInst &Site) const {
  const BasicBlock &Pad = *Site.getUnwindDest();
  return !Pad.getName().starts_with("terminate") &&
         (DestructorsLaunch || Pad.getLandingPadInst()->getNumClauses() > 0);
}

void Interpreter::runBlock(const BasicBlock &Block, const llvm::Loop *Region, Edges &Out,
                           llvm::SmallVectorImpl<int64_t> *Gaps) {
  Activation &Frame = frame();
  for (const llvm::Instruction &Step : llvm::make_range(Block.getFirstNonPHIIt(), Block.end())) {
    if (!Host.Now.Reached)
      return;
    Host.Work.add(1);
    Frame.At = &Step;
    if (Frame.Body->isUsers())
      Host.Here = {.Where = &Step, .InLoop = Host.Here.InLoop};
    const auto *Site = dyn_cast<llvm::CallBase>(&Step);
    if (!Site && Step.isTerminator())
      break;
    const auto *Invoke = dyn_cast<llvm::InvokeInst>(&Step);
    llvm::SaveAndRestore Catching(Catchers, Catchers + (Invoke && catches(*Invoke)));
    if (const Value Result = Site ? call(*Site) : execute(Step); !Step.use_empty())
      Frame.Values[&Step] = Result;
    std::ranges::move(std::exchange(Frame.Lost, {}), std::back_inserter(Out));
    for (State &Throwing : std::exchange(Thrown, {})) {
      std::swap(Host.Now, Throwing);
      if (Invoke)
        jump(Block, *Invoke->getUnwindDest(), Out);
      else
        Out.push_back({Edge::Kind::Unwind, nullptr, Host.leave()});
      Host.Now = std::move(Throwing);
    }
  }
  const llvm::Instruction &Last = *Block.getTerminator();
  if (Last.getNumSuccessors() > 1 && !isa<llvm::InvokeInst>(Last))
    if (const std::optional<int64_t> Gap = std::exchange(Compute.Gap, std::nullopt);
        Gap && Gaps && Region->isLoopExiting(&Block))
      Gaps->push_back(*Gap);
  if (Host.Now.Reached)
    branch(Last, Out);
}

Edges Interpreter::runRegion(const llvm::Loop *Region, llvm::ArrayRef<Value> Phis,
                             llvm::SmallVectorImpl<int64_t> *Gaps) {
  Activation &Frame = frame();
  const std::vector<const BasicBlock *> &Order = Frame.Blocks->Order.at(Region);
  llvm::SmallDenseMap<const BasicBlock *, Edges, 4> Waiting;
  Edges Leaving;
  llvm::SmallVector<Value, 2> Given(Phis);
  for (const BasicBlock *Block : Order) {
    if (Block != Order.front()) {
      const auto Found = Waiting.find(Block);
      if (Found == Waiting.end())
        continue;
      if (Frame.Body->isUsers())
        Host.Here = {.Where = &Block->front(), .InLoop = Host.Here.InLoop};
      // Joining states may read any variable, whichever the block's first instruction names.
      llvm::SaveAndRestore Unnamed(Host.Here.Name, Nameless);
      Given = arriveBy(Found->second);
      Waiting.erase(Found);
    }
    Edges Out;
    if (const llvm::Loop *In = Frame.Blocks->Loops.getLoopFor(Block); In != Region) {
      Out = runLoop(*this, *In, Given);
    } else {
      for (const auto [Phi, Held] : llvm::zip(Block->phis(), Given))
        Frame.Values[&Phi] = Held;
      runBlock(*Block, Region, Out, Gaps);
    }
    for (Edge &Next : Out) {
      const bool Stays =
          Next.To && (!Region || (Region->contains(Next.To) && Next.To != Order.front()));
      (Stays ? Waiting[Next.To] : Leaving).push_back(std::move(Next));
    }
  }
  return Leaving;
}

} // namespace gpurace::frontend::host
