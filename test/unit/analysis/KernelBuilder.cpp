#include "test/unit/analysis/KernelBuilder.h"

#include "ir/KernelVerify.h"

#include <gtest/gtest.h>

namespace gpurace::test {
using namespace ir;
using analysis::Relation;

KernelBuilder::KernelBuilder(unsigned Threads, unsigned Blocks)
    : Tid(C.variable({"tid", {0, Threads - 1}, VariesByThread})),
      Bid(Blocks > 1 ? C.variable({"bid", {0, Blocks - 1}, VariesByBlock}) : C.constant(0)),
      Guard(C.truth(true)) {
  const Expr Zero = number(0), One = number(1);
  K.Shape = {Nvptx,
             {Tid, Zero, Zero},
             {Bid, Zero, Zero},
             {number(Threads), One, One},
             {number(Blocks), One, One}};
  K.Shape.Rank = Tid;
  K.Shape.Legal = Guard;
}

const Object &KernelBuilder::object(Space Where) {
  const auto Number = static_cast<unsigned>(K.Objects.size());
  const Object &New = K.Objects.emplace_back(Object{{.Parameter = Number}, Where});
  Bases[&New] = C.variable({"base", {4096, power2(40)}, HoldsAddress});
  return New;
}

Step KernelBuilder::step() {
  ++Steps;
  return {Steps, Steps, nullptr, Guard};
}

Place KernelBuilder::place(const Object &In, Expr Index) {
  return {&In, {}, Bases.at(&In), Index * 4};
}

Access &KernelBuilder::access(const Object &In, Expr Index) {
  Access &New = K.Accesses.emplace_back(Access{step(), place(In, Index), number(4), 4});
  New.InBounds = C.truth(true);
  return New;
}

size_t KernelBuilder::read(const Object &In, Expr Index) {
  access(In, Index);
  return K.Accesses.size() - 1;
}

size_t KernelBuilder::write(const Object &In, Expr Index, bool Async) {
  Access &New = access(In, Index);
  New.Writes = true;
  New.Async = Async;
  return K.Accesses.size() - 1;
}

Expr KernelBuilder::atomic(const Object &In, Update Does, Expr Operand, Expr Expected) {
  Access &New = access(In, number(0));
  New.Writes = Does != Update::Load;
  New.Atomic = Does;
  New.Reach = Scope::Device;
  New.Operand = Operand;
  New.Expected = Expected;
  if (Does == Update::Store)
    return {};
  New.Result = C.apply(C.declare({"result", Range::ofSigned(32), NotFollowed}), {Tid, Bid});
  K.Unknowns[New.Result.symbol().Id] = {
      .Is = Unknown::Role::AtomicResult, .Site = New.Site, .Pattern = New.Result};
  return New.Result;
}

Sync &KernelBuilder::sync(Kind Is, Expr Operand, Expr Count) {
  Sync &New = K.Syncs.emplace_back(Sync{step(), Is, Operand, Count});
  New.Left = C.truth(false);
  return New;
}

Sync &KernelBuilder::mbarrier(Kind Is, const Object &In, Int Operand, Int Count) {
  Sync &New = sync(Is, number(Operand), number(Count));
  New.At = place(In, number(0));
  return New;
}

bool KernelBuilder::orders(size_t First, size_t Second, Relation Placed) {
  EXPECT_EQ(llvm::toString(verify(K)), "");
  solver::Solver Solver;
  analysis::Queries Q(K, Solver);
  analysis::HappensBefore Whole(Q, 0);
  analysis::HappensBefore &Order =
      Whole.within(commonSpaces(K.Accesses[First], K.Accesses[Second]));
  const analysis::SymbolicThread &Other = Placed == Relation::SameThread  ? Q.First
                                          : Placed == Relation::SameBlock ? Q.SameBlockThread
                                                                          : Q.AnyThread;
  const analysis::Event A = Q.First.at(K.Accesses[First]), B = Other.at(K.Accesses[Second]);
  Expr Meet = A.happens() & B.happens() & Q.Grid.sameCell(A, B);
  if (Placed != Relation::SameThread)
    Meet &= Placed == Relation::SameBlock ? ~Q.Grid.sameThread(A.thread(), B.thread())
                                          : ~Q.Grid.sameBlock(A.thread(), B.thread());
  EXPECT_FALSE(Q.Solver.refutes(Meet)) << "the two accesses never meet";
  return Q.impossible(Order.narrow(Meet & Order.unordered(A, B, Placed), A, B), {A, B});
}

} // namespace gpurace::test
