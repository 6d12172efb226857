// The verifier accepts a well-formed kernel, and names what is wrong with each broken copy of it.
#include "ir/KernelVerify.h"

#include <gtest/gtest.h>

namespace gpurace::test {
using namespace ir;

namespace {

///     for (i...) { for (j...) s[tid + i + j] = 0; __syncthreads(); }
///     s[in(tid)] = 0;
struct Sample {
  Sample() {
    const Expr Zero = C.constant(0), One = C.constant(1);
    K.Shape = {
        Nvptx, {Tid, Zero, Zero}, {Zero, Zero, Zero}, {C.constant(64), One, One}, {One, One, One}};
    K.Shape.Rank = Tid;
    K.Shape.Legal = True;
    Loop &Outer = K.Loops.emplace_back(nullptr, I, 0, 3);
    Outer.Goes = lt(I, 4);
    const Loop &Inner = K.Loops.emplace_back(&Outer, J, 1, 2);
    const Object &Array =
        K.Objects.emplace_back(Object{.Where = Space::Shared, .Size = C.constant(512)});
    K.Unknowns[Loaded.symbol().Id] = {
        .Is = Unknown::Role::Input, .From = &Array, .Pattern = Loaded};
    for (const auto &[At, Index] : {std::pair(Step{0, 1, &Inner, lt(J, I)}, Tid + I + J),
                                    std::pair(Step{2, 3, nullptr, True}, Loaded)}) {
      Access Write{At, {&Array, {}, Base, Index * 4}, C.constant(4)};
      Write.Writes = true;
      Write.InBounds = True;
      K.Accesses.push_back(Write);
    }
    K.Syncs.push_back({{1, 2, &Outer, True}});
    K.Syncs[0].Left = ~True;
  }

  std::string printed() const {
    std::string Text;
    llvm::raw_string_ostream(Text) << K;
    return Text;
  }

  Context C;
  const Expr True = C.truth(true), Tid = C.variable({"tid", {0, 63}, VariesByThread});
  const Expr I = C.variable({"i", {0, 9}, VariesByIteration}),
             J = C.variable({"j", {0, 9}, VariesByIteration});
  const Expr Base = C.variable({"s", {4096, 8192}, HoldsAddress});
  const Expr Loaded = C.apply(C.declare({"in", {0, 99}, NotFollowed}), Tid);
  const Expr Now = C.variable({"now", {0, 99}, Placeholder});
  Kernel K;
};

TEST(KernelVerify, AcceptsAWellFormedKernel) { EXPECT_EQ(llvm::toString(verify(Sample().K)), ""); }

TEST(KernelVerify, NamesEachBrokenInvariant) {
  const std::pair<void (*)(Sample &), const char *> Cases[] = {
      {[](Sample &S) { S.K.Shape.ThreadIdx[0] = S.Tid + 1; },
       "the launch has an index that is no variable"},
      {[](Sample &S) { S.K.Shape.BlockDim[0] = S.Tid; },
       "the launch has a size that is not uniform"},
      {[](Sample &S) { S.K.Loops[1].End = 4; }, "a loop is not nested in its parent"},
      {[](Sample &S) { S.K.Loops[1].Parent = nullptr; }, "a loop is not nested in its parent"},
      {[](Sample &S) { S.K.Loops[1].Parent = &S.K.Loops[1]; },
       "a loop is not nested in its parent"},
      {[](Sample &S) { S.K.Loops[1].Counter = S.I; }, "a loop has no counter of its own"},
      {[](Sample &S) { S.K.Loops[1].Last = S.J; }, "a loop uses a counter outside its loop"},
      {[](Sample &S) { S.K.Loops[0].Earlier = S.Tid; },
       "a loop resumes without a parent or a sync"},
      {[](Sample &S) { S.K.Loops[0].Goes = {}; },
       "a sync is in a loop with no back edge's condition"},
      {[](Sample &S) { std::swap(S.K.Accesses[0], S.K.Accesses[1]); }, "an access is out of order"},
      {[](Sample &S) { S.K.Accesses[0].In = &S.K.Loops[0]; },
       "an access is not in the loop that holds its position"},
      {[](Sample &S) { S.K.Accesses[1].In = &S.K.Loops[0]; },
       "an access is not in the loop that holds its position"},
      {[](Sample &S) { S.K.Accesses[0].Guard = S.Tid; }, "an access lacks a well-typed guard"},
      {[](Sample &S) { S.K.Accesses[0].Size = {}; }, "an access lacks a well-typed size"},
      {[](Sample &S) { S.K.Accesses[0].At.In = nullptr; }, "an access has no object"},
      {[](Sample &S) { S.K.Accesses[0].At.Offset = S.Now * 4; },
       "an access has a placeholder in its offset"},
      // The same expression is legal in the access before.
      {[](Sample &S) { S.K.Accesses[1].Guard = S.K.Accesses[0].Guard; },
       "an access uses a counter outside its loop"},
      {[](Sample &S) { S.K.Accesses[1].At.Offset = S.C.apply(S.Loaded.symbol(), S.I); },
       "an access uses a counter outside its loop"},
      {[](Sample &S) { S.K.Accesses[0].Atomic = Update::Load; },
       "an access does not match its kind of atomic"},
      {[](Sample &S) { S.K.Accesses[0].Arms = {{0, true}}; }, "an access is in an arm of no fork"},
      {[](Sample &S) { S.K.Syncs[0].Is = Sync::Kind::Warp; }, "a sync lacks a well-typed operand"},
      {[](Sample &S) { S.K.Syncs[0].Is = Sync::Kind::MBarrierInit; },
       "a sync lacks a well-typed count"},
      {[](Sample &S) { S.K.Syncs[0].Left = {}; }, "a sync lacks a well-typed exit condition"},
      {[](Sample &S) { S.K.Facts.push_back({{3, 4, nullptr, S.True}, S.Tid}); },
       "a fact lacks a well-typed condition"},
      {[](Sample &S) { S.K.Unknowns.clear(); }, "an access uses an unknown that is not registered"},
      {[](Sample &S) { S.K.Unknowns.begin()->second.From = nullptr; },
       "an unknown is a load from no place"},
      {[](Sample &S) { S.K.Unknowns.begin()->second.Pattern = S.Tid; },
       "an unknown has no pattern of its own"},
      {[](Sample &S) { S.K.Unknowns.begin()->second.Holds = ge(S.Now, 1); },
       "an unknown has a constraint that is no condition, or holds a placeholder"},
  };
  for (const auto &[Break, Complaint] : Cases) {
    Sample Broken;
    Break(Broken);
    EXPECT_EQ(llvm::toString(verify(Broken.K)), Complaint);
  }
}

TEST(KernelPrint, NamesTheMemoryThatABarrierOrdersUnlessThatIsAll) {
  Sample S;
  EXPECT_NE(S.printed().find("barrier\n"), std::string::npos);
  S.K.Syncs[0].Orders = setOf(Space::Shared);
  EXPECT_NE(S.printed().find("barrier ordering shared memory\n"), std::string::npos);
}

} // namespace
} // namespace gpurace::test
