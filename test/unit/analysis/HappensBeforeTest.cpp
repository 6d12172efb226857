// Each rule orders its own pattern, and stops doing so when one of its premises is taken away.
#include "test/unit/analysis/KernelBuilder.h"

#include <gtest/gtest.h>

namespace gpurace::test {
using namespace ir;
using enum analysis::Relation;
using Kind = Sync::Kind;

namespace {

///     a[tid] = 0;  SYNC;  ... = a[tid ^ Partner];
bool exchanges(Space Where, Int Partner, llvm::function_ref<void(KernelBuilder &)> Between,
               analysis::Relation Placed = SameBlock) {
  KernelBuilder B(64, 2);
  const Object &Data = B.object(Where);
  const size_t Write = B.write(Data, B.Tid);
  Between(B);
  B.always();
  return B.orders(B.read(Data, bitXor(B.Tid, B.number(Partner))), Write, Placed);
}

TEST(Barriers, OrderTheirGroupAndNoMore) {
  const auto Block = [](KernelBuilder &B) { B.sync(Kind::Block); };
  const auto Warp = [](KernelBuilder &B) { B.sync(Kind::Warp, B.number(Nvptx.fullMask())); };
  const auto Grid = [](KernelBuilder &B) { B.sync(Kind::Grid); };
  EXPECT_FALSE(exchanges(Space::Shared, 1, [](KernelBuilder &) {}));
  EXPECT_TRUE(exchanges(Space::Shared, 1, Warp));
  EXPECT_FALSE(exchanges(Space::Shared, 32, Warp));
  EXPECT_TRUE(exchanges(Space::Shared, 32, Block));
  EXPECT_FALSE(exchanges(Space::Global, 32, Block, OtherBlock));
  EXPECT_TRUE(exchanges(Space::Global, 32, Grid, OtherBlock));
}

TEST(Barriers, OrderOnlyTheSpacesThatTheyName) {
  const auto Local = [](KernelBuilder &B) { B.sync(Kind::Block).Orders = setOf(Space::Shared); };
  EXPECT_TRUE(exchanges(Space::Shared, 32, Local));
  EXPECT_FALSE(exchanges(Space::Global, 32, Local));
}

TEST(Phases, NeedTheCountOfTheirParties) {
  for (const Int Count : {64, 32})
    EXPECT_EQ(
        exchanges(Space::Shared, 32,
                  [=](KernelBuilder &B) { B.sync(Kind::Named, B.number(1), B.number(Count)); }),
        Count == 64);
}

TEST(Phases, NeedAReleaseAndTheRightParity) {
  const auto Meets = [](bool Releases, Int Parity) {
    return exchanges(Space::Shared, 32, [=](KernelBuilder &B) {
      const Object &Barrier = B.object(Space::Shared);
      B.when(eq0(B.Tid));
      B.mbarrier(Kind::MBarrierInit, Barrier, 0, 64);
      B.always();
      B.mbarrier(Kind::MBarrierArrive, Barrier, 0).Releases = Releases;
      B.mbarrier(Kind::MBarrierWaitParity, Barrier, Parity);
    });
  };
  EXPECT_TRUE(Meets(true, 0));
  EXPECT_FALSE(Meets(false, 0));
  EXPECT_FALSE(Meets(true, 1));
}

TEST(Phases, OfOneBarrierHoldThoughAnotherIsNotCounted) {
  EXPECT_TRUE(exchanges(Space::Shared, 32, [](KernelBuilder &B) {
    B.sync(Kind::Named, B.number(1), B.number(32));
    B.sync(Kind::Named, B.number(2), B.number(64));
  }));
}

TEST(AsyncCopies, AreOverAtAWaitThatLeavesFewerGroupsPending) {
  for (const Int Commits : {0, 1, 2})
    for (const Int Pending : {0, 1}) {
      KernelBuilder B(32, 1);
      const Object &Data = B.object(Space::Shared);
      const size_t Copy = B.write(Data, B.Tid, /*Async=*/true);
      for (Int Each = 0; Each < Commits; ++Each)
        B.sync(Kind::CopyCommit);
      B.sync(Kind::CopyWait, B.number(Pending));
      EXPECT_EQ(B.orders(B.read(Data, B.Tid), Copy, SameThread), Pending < Commits);
    }
}

struct HandOver {
  /// The thread that signals for block 0.
  Int Relay = 0;
  Scope Release = Scope::Device;
  bool Acquires = true;
  /// What another thread also stores in the flag, with no fence.
  std::optional<Int> Stray;
  /// Between the writes and the release.
  std::function<void(KernelBuilder &)> Gather = [](KernelBuilder &B) { B.sync(Kind::Block); };

  ///     block 0:  a[tid] = 0;  GATHER;  if (tid == Relay) { fence; store(flag, 1); }
  ///     block 1:  if (load(flag) == 1) { fence; ... = a[tid]; }
  bool isOrdered() const {
    KernelBuilder B(64, 2);
    const Object &Data = B.object(Space::Global), &Flag = B.object(Space::Global);
    B.when(eq0(B.Bid));
    if (Stray)
      B.atomic(Flag, Update::Store, B.number(*Stray));
    const size_t Write = B.write(Data, B.Tid);
    B.always();
    Gather(B);
    B.when(eq0(B.Bid) & eq(B.Tid, Relay));
    B.fence(Release);
    B.atomic(Flag, Update::Store, B.number(1));
    B.when(eq(B.Bid, 1));
    B.when(eq(B.Bid, 1) & eq(B.atomic(Flag, Update::Load), 1));
    if (Acquires)
      B.fence();
    return B.orders(B.read(Data, B.Tid), Write, OtherBlock);
  }
};

TEST(Flags, NeedBothFencesInAScopeThatCoversBothThreads) {
  EXPECT_TRUE(HandOver{}.isOrdered());
  EXPECT_FALSE(HandOver{.Release = Scope::Block}.isOrdered());
  EXPECT_FALSE(HandOver{.Acquires = false}.isOrdered());
}

TEST(Flags, NeedEveryWriteOfTheValueToRelease) {
  EXPECT_TRUE(HandOver{.Stray = 2}.isOrdered());
  EXPECT_FALSE(HandOver{.Stray = 1}.isOrdered());
}

TEST(Relays, MayBeAnyThreadBehindABarrier) {
  for (const Int Relay : {1, 31, 32, 63}) {
    EXPECT_TRUE(HandOver{.Relay = Relay}.isOrdered());
    EXPECT_FALSE((HandOver{.Relay = Relay, .Gather = [](KernelBuilder &) {}}.isOrdered()));
  }
}

TEST(Relays, ChainAnMBarrierWithAFlag) {
  for (const Int Waiter : {63, 62}) {
    const auto Gather = [=](KernelBuilder &B) {
      const Object &Barrier = B.object(Space::Shared);
      B.when(eq0(B.Tid));
      B.mbarrier(Kind::MBarrierInit, Barrier, 0, 64);
      B.always();
      B.mbarrier(Kind::MBarrierArrive, Barrier, 0);
      B.when(eq(B.Tid, Waiter));
      B.mbarrier(Kind::MBarrierWaitParity, Barrier, 0);
    };
    EXPECT_EQ((HandOver{.Relay = 63, .Gather = Gather}.isOrdered()), Waiter == 63);
  }
}

///     a[bid] = 0;  fence;  if (atomicAdd(done, 1) == Ticket) { fence; ... = a[0]; }
TEST(Counters, OrderOnlyWhoSeesTheFullCount) {
  for (const Int Ticket : {3, 2}) {
    KernelBuilder B(32, 4);
    const Object &Data = B.object(Space::Global), &Done = B.object(Space::Global);
    B.when(eq0(B.Tid));
    const size_t Write = B.write(Data, B.Bid);
    B.fence();
    B.when(eq0(B.Tid) & eq(B.atomic(Done, Update::Add, B.number(1)), Ticket));
    B.fence();
    EXPECT_EQ(B.orders(B.read(Data, B.number(0)), Write, OtherBlock), Ticket == 3);
  }
}

///     if (load(turn) == bid) { fence; a[0] = 0; fence; store(turn, bid + Step); }
TEST(Turns, NeedEachWriterToPassOnTheNextNumber) {
  for (const Int Step : {1, 2}) {
    KernelBuilder B(32, 8);
    const Object &Data = B.object(Space::Global), &Turn = B.object(Space::Global);
    B.when(eq0(B.Tid));
    B.when(eq0(B.Tid) & eq(B.atomic(Turn, Update::Load), B.Bid));
    B.fence();
    const size_t Write = B.write(Data, B.number(0));
    B.fence();
    B.atomic(Turn, Update::Store, B.Bid + Step);
    EXPECT_EQ(B.orders(Write, Write, OtherBlock), Step == 1);
  }
}

///     if (atomicCAS(lock, 0, 1) == 0) { fence; a[0] = 0; fence; atomicExch(lock, 0); }
TEST(Locks, NeedAReleaseAndOnlyTheHolderToFreeThem) {
  const auto Excludes = [](bool Releases, bool AnyoneFrees) {
    KernelBuilder B(32, 2);
    const Object &Data = B.object(Space::Global), &Lock = B.object(Space::Global);
    B.when(eq0(B.atomic(Lock, Update::CompareExchange, B.number(1), B.number(0))));
    B.fence();
    const size_t Write = B.write(Data, B.number(0));
    if (Releases)
      B.fence();
    if (AnyoneFrees)
      B.always();
    B.atomic(Lock, Update::Exchange, B.number(0));
    return B.orders(Write, Write, OtherBlock);
  };
  EXPECT_TRUE(Excludes(true, false));
  EXPECT_FALSE(Excludes(false, false));
  EXPECT_FALSE(Excludes(true, true));
}

} // namespace
} // namespace gpurace::test
