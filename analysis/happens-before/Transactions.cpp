// Shows that each phase of an mbarrier gets just the bytes that it expects.
//
// Each copy is assigned to one `expect_tx`, in the same iteration of the loops around that. The
// thread that expects is a party and has still to arrive, so the phase is open then. Once all have
// arrived, the count is the expected bytes less those that have landed. If the copies add up to
// what is expected, it is zero only when the last of them has landed.
#include "analysis/happens-before/PhasedBarrier.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

namespace gpurace::analysis {
using namespace ir;
using Use = PhasedBarrier::Use;

namespace {

class Ledger {
public:
  Ledger(Queries &Q, PhasedBarrier &Barrier) : Q(Q), K(Q.K), Barrier(Barrier) {}

  /// Copies come after their expectation, or else before it.
  std::optional<GuardedEvent> balance(bool ExpectsFirst) {
    for (Use &Copy : Barrier.Transfers)
      if (!expectationOf(Copy, ExpectsFirst))
        return GuardedEvent{Copy.When, Q.First.at(*Copy.At)};
    for (const Use &Expect : Barrier.Expects) {
      llvm::SmallVector<Use *, 4> Copies;
      for (Use &Copy : Barrier.Transfers)
        if (expectationOf(Copy, ExpectsFirst) == &Expect)
          Copies.push_back(&Copy);
      const Expr Differs = mismatch(Expect, Copies);
      if (const Event Now = Q.First.at(*Expect.At); !Q.impossible(Differs, Now))
        return GuardedEvent{Differs, Now};
    }
    return std::nullopt;
  }

private:
  const Use *expectationOf(const Use &Copy, bool ExpectsFirst) const {
    const Use *Best = nullptr;
    const auto Rank = [&](const Use &Expect) {
      const int64_t Gap = int64_t{Copy.At->Position} - Expect.At->Position;
      return std::tuple(!entails(Copy.At->Guard, Expect.At->Guard), Expect.At->In != Copy.At->In,
                        (Gap > 0) != ExpectsFirst, std::abs(Gap));
    };
    for (const Use &Expect : Barrier.Expects)
      if ((!Expect.At->In || contains(*Expect.At->In, *Copy.At)) &&
          (!Best || Rank(Expect) < Rank(*Best)))
        Best = &Expect;
    return Best;
  }

  /// Sets the copies' phases, and gives the condition under which their bytes are not as expected.
  Expr mismatch(const Use &Expect, llvm::ArrayRef<Use *> Copies) {
    const Expr Zero = Q.C.constant(0), Made = Expect.At->Guard & Expect.When;
    const Expr Expected = ite(Made, Expect.At->Count, Zero);
    Expr Sent = Zero;
    for (Use *Copy : Copies) {
      const Expr Own = totalIn(Expect.At->In, *Copy->At, Copy->When, Copy->At->Count);
      if (!Own)
        return Q.C.truth(true);
      Sent = Sent + Own;
      Copy->Phase = Expect.Phase;
    }
    const Event Now = Q.First.at(*Expect.At);
    const Expr Alone = ~eq(Sent, Expected);
    const llvm::SmallVector<Thread, 2> Makers = makersOf(Q, Barrier, Expect, 2);
    if (Q.impossible(Alone, Now) || Makers.size() != 1 ||
        !Q.impossible(Made & ~Q.Grid.sameThread(Now.thread(), Makers[0]), Now))
      return Alone;

    // One thread expects what others send, who may be in other blocks.
    for (Use *Copy : Copies)
      Copy->Phase = Q.Grid.of(Makers[0], Expect.Phase);
    Expr Excess = -Q.Grid.of(Makers[0], Expected);
    for (Int Block = 0; Block < (Barrier.Owner ? K.Shape.clusterSize() : 1); ++Block)
      for (Int Rank = 0; Rank < K.Shape.blockSize().value(); ++Rank) {
        const Thread Each = Q.Grid.withRank(Now.thread(), Q.C.constant(Rank));
        Excess = Excess +
                 Q.Grid.of(Barrier.Owner ? Q.Grid.inBlock(Each, Q.C.constant(Block)) : Each, Sent);
      }
    if (!K.Elected)
      return ~eq0(Excess);
    Expr Differs = Q.C.truth(false);
    for (Int Lane = 0; Lane < K.Shape.Machine.WarpSize; ++Lane)
      Differs |= ~eq0(substitute(Excess, K.Elected, Q.C.constant(Lane)));
    return Differs;
  }

  Queries &Q;
  const Kernel &K;
  PhasedBarrier &Barrier;
};

/// Whether the thread sends some bytes to the phase of each arrival of a party.
bool alwaysSends(Queries &Q, const PhasedBarrier &Barrier, const Thread &Sender,
                 const Thread &Party) {
  return llvm::all_of(Barrier.Arrivals, [&](const Use &Arrival) {
    const Event Then = Q.First.at(*Arrival.At).by(Party);
    Expr Sends = Q.C.truth(false);
    for (const Use &Copy : Barrier.Transfers) {
      const Event Made = Then.at(*Copy.At).by(Sender);
      Sends |= Made.happens() & Made(Copy.When & ge(Copy.At->Count, 1)) &
               eq(Made(Copy.Phase), Then(Arrival.Phase));
    }
    return Q.impossible(Then.happens() & Then(Arrival.When) & ~Sends, Then);
  });
}

} // namespace

std::optional<GuardedEvent> balanceBytes(Queries &Q, PhasedBarrier &Barrier) {
  for (Use &Expect : Barrier.Expects) {
    const Event Now = Q.First.at(*Expect.At);
    Expect.Phase = Barrier.Arrived.before(Now);
    const Expr Wrong =
        Expect.Phase
            ? ~(Barrier.Party & ge0(Expect.At->Count) & Barrier.isInStage(*Expect.At, Expect.Phase))
            : Q.C.truth(true);
    if (!Q.impossible(Now.happens() & Expect.When & Wrong, Now))
      return GuardedEvent{Expect.When & Wrong, Now};
  }
  Ledger Books(Q, Barrier);
  if (std::optional<GuardedEvent> Differs = Books.balance(true); Differs && Books.balance(false))
    return Differs;
  for (const Use &Copy : Barrier.Transfers) {
    const Event Now = Q.First.at(*Copy.At);
    const Expr Wrong = Copy.When & ~Barrier.isInStage(*Copy.At, Copy.Phase);
    if (!Q.impossible(Now.happens() & Wrong, Now))
      return GuardedEvent{Wrong, Now};
  }
  for (const Use &Copy : Barrier.Transfers)
    for (const Thread &Sender : makersOf(Q, Barrier, Copy, 1))
      if (!llvm::is_contained(Barrier.Senders, Sender) &&
          llvm::any_of(Barrier.Members, [&](const Thread &Member) {
            return Q.Grid.of(Member, Barrier.Party).isTrue() &&
                   alwaysSends(Q, Barrier, Sender, Member);
          }))
        Barrier.Senders.push_back(Sender);
  return std::nullopt;
}

} // namespace gpurace::analysis
