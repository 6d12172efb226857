// The conditions under which a block is reached, and the values that depend on the way taken.
#include "frontend/device/lower/Lowering.h"
#include "frontend/device/vocabulary/Returns.h"

namespace gpurace::frontend {
using namespace ir;

Frame &Lowering::frameOf(const llvm::BasicBlock *Block, Frame &Inner) const {
  Frame *Around = &Inner;
  while (Around->Source && !Around->Source->contains(Block))
    Around = Around->Parent;
  return *Around;
}

Frame &Lowering::childHolding(const llvm::BasicBlock *Block, Frame &Outer) {
  return child(*Control.region(Outer.Source).Nodes[Control.nodeOf(Outer.Source, Block)].Inner,
               Outer);
}

/// Given that the edge's node is reached.
Expr Lowering::taken(Edge Along, Frame &F) {
  if (Control.loopOf(Along.From) != F.Source) {
    const Region &Body = Control.region(F.Source);
    // A loop that has an exit ends.
    if (Control.region(Body.Nodes[Control.nodeOf(F.Source, Along.From)].Inner).Exits.size() == 1)
      return C.truth(true);
    Frame &Inner = childHolding(Along.From, F);
    return atExit(takenFrom(0, Along, Inner), Inner);
  }
  const auto *Branch = llvm::cast<llvm::BranchInst>(Along.From->getTerminator());
  if (Branch->isUnconditional())
    return C.truth(true);
  const bool First = Branch->getSuccessor(0) == Along.To;
  const llvm::BasicBlock *Other = Branch->getSuccessor(First ? 1 : 0);
  if (Other == Along.To || !Control.isLive(Other))
    return C.truth(true);
  const Expr Condition = value(Branch->getCondition(), F).Value;
  return First ? Condition : ~Condition;
}

Expr Lowering::takenFrom(unsigned Dominator, Edge Along, Frame &F) {
  const Region &Body = Control.region(F.Source);
  const unsigned From = Control.nodeOf(F.Source, Along.From);
  llvm::SmallVector<Expr, 8> Parts;
  if (Dominator == 0)
    Parts.push_back(local(From, F));
  else
    for (unsigned Node = From; Node != Dominator; Node = Body.Nodes[Node].Dominator)
      Parts.push_back(chosen(Node, F));
  const Expr Reached = allOf(C, Parts);
  return Reached.isFalse() ? Reached : Reached & taken(Along, F);
}

Expr Lowering::chosen(unsigned Node, Frame &F) {
  const Region::Node &Here = Control.region(F.Source).Nodes[Node];
  if (Node == 0 || Here.Certain)
    return C.truth(true);
  if (const Expr Known = F.Chosen.lookup(Node))
    return Known;
  llvm::SmallVector<Expr, 4> Ways;
  for (const Edge Along : Here.Entries)
    Ways.push_back(takenFrom(Here.Dominator, Along, F));
  const Expr Any = anyOf(C, Ways);
  return F.Chosen[Node] = Any;
}

Expr Lowering::local(unsigned Node, Frame &F) {
  if (Node == 0)
    return C.truth(true);
  if (const Expr Known = F.Local.lookup(Node))
    return Known;
  const Expr Above = local(Control.region(F.Source).Nodes[Node].Dominator, F);
  const Expr Reached = Above.isFalse() ? Above : Above & assuming(Above, chosen(Node, F));
  return F.Local[Node] = Reached;
}

Expr Lowering::entered(Frame &F) {
  return F.Source ? guard(Control.nodeOf(F.Parent->Source, F.Source->getHeader()), *F.Parent)
                  : C.truth(true);
}

Expr Lowering::guard(unsigned Node, Frame &F) {
  if (const Expr Known = F.Guards.lookup(Node))
    return Known;
  const Expr Reached = local(Node, F);
  llvm::SmallVector<Expr, 4> Parts{entered(F), Reached};
  for (const Frame::Stay &Each : F.Stays)
    Parts.push_back(entails(Reached, Each.Holds) ? Each.Given : Each.Before);
  return F.Guards[Node] = allOf(C, Parts);
}

Expr Lowering::guardOf(const llvm::Instruction &I, Frame &F) {
  return guard(Control.nodeOf(F.Source, I.getParent()), F);
}

Number Lowering::merge(const llvm::PHINode &Phi, Frame &F) {
  const Region::Node &Here =
      Control.region(F.Source).Nodes[Control.nodeOf(F.Source, Phi.getParent())];
  const auto Incoming = [&](Edge Along) {
    const llvm::Value *From = Phi.getIncomingValueForBlock(Along.From);
    return llvm::isa<llvm::UndefValue>(From) ? fresh(Phi, "this undefined value", F)
                                             : value(From, F);
  };
  if (Here.Entries.size() == 1)
    return Incoming(Here.Entries.front());
  std::optional<Number> Merged;
  for (const Edge Along : llvm::reverse(Here.Entries))
    if (const Expr When = takenFrom(Here.Dominator, Along, F); !When.isFalse())
      Merged = Merged ? choose(When, Incoming(Along), *Merged) : Incoming(Along);
  return Merged ? *Merged : Incoming(Here.Entries.front());
}

Expr Lowering::leftBefore(const llvm::Instruction &Barrier, Frame &F) {
  // A grid sync counts arrivals in software, and a matrix instruction needs all of its lanes.
  const bool ReturnExcuses = !llvm::is_contained(
      {vocabulary::Op::GridSync, vocabulary::Op::MatrixSync}, *vocabulary::opOf(Barrier));
  Expr Left = C.truth(false);
  for (const Sync &Exit : Out.Syncs) {
    if (Exit.Is != Sync::Kind::Return || Exit.In)
      continue;
    const llvm::Instruction &Return = Shared->Ids.instruction(Exit.Site);
    if (vocabulary::opOf(Return) == vocabulary::Op::Trap) {
      Left |= Exit.Guard;
      continue;
    }
    if (!ReturnExcuses)
      continue;
    Frame *Around = &F;
    for (const llvm::Loop *Common = vocabulary::loopWrittenAround(Return, F.Source);
         Around->Source != Common;)
      Around = Around->Parent;
    // A `return` that comes later in a trip is in time only in an earlier trip.
    Expr RanOn = vocabulary::comesAfter(Return, Barrier, Around->Source) ? guard(0, *Around)
                                                                         : C.truth(false);
    for (; Around->Source; Around = Around->Parent)
      RanOn |= guard(0, *Around) & continues(*Around);
    Left |= Exit.Guard & ~RanOn;
  }
  return Left;
}

} // namespace gpurace::frontend
