#include "analysis/Peers.h"

#include "analysis/Offer.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

namespace {

/// The thread with the same index in the block that has this rank in its cluster.
Thread inBlockOfRank(const Geometry &Shape, Thread Beside, Expr Rank) {
  for (const auto [Index, Size] : llvm::zip(Beside.Block, Shape.Cluster)) {
    Index = Index - mod(Index, Size) + mod(Rank, Size);
    Rank = div(Rank, Size);
  }
  return Beside;
}

class Lifetimes {
public:
  explicit Lifetimes(Questions &Ask) : Ask(Ask), K(Ask.K) {
    for (const Sync &S : K.Syncs) {
      if (S.Is == Kind::ClusterArrive || S.Is == Kind::Grid)
        Arrivals.push_back(&S);
      if (S.Is == Kind::ClusterWait || S.Is == Kind::Grid)
        Waits.push_back(&S);
    }
  }

  /// A wait ends only when all blocks have arrived, even if they did so with `.relaxed`.
  Expr hasStarted(const Moment &Access) const {
    Expr Any = Ask.C.truth(false);
    for (const Moment &Wait : preceding(K, Access, Waits))
      Any |= Wait.happens();
    return Any;
  }

  /// Some thread of the peer waits for an arrival that follows the access. A write may still be
  /// on its way after one that is `.relaxed`. All threads of a cluster are at the same call, or
  /// else it diverges.
  Expr staysUntil(const Moment &Access, const Thread &Peer) const {
    Expr Any = Ask.C.truth(false);
    for (const Moment &Arrival : following(K, Access, Arrivals))
      for (const Moment &Wait :
           Arrival.as<Sync>().Is == Kind::Grid ? Moments{Arrival} : following(K, Arrival, Waits))
        if (Arrival.as<Sync>().Releases || !Access.as<ir::Access>().Writes)
          Any |=
              Arrival.happens() & (Wait.by(Peer).happens() |
                                   Wait.by(Ask.Grid.withRank(Peer, Ask.C.constant(0))).happens());
    return Any;
  }

private:
  Questions &Ask;
  const Kernel &K;
  std::vector<const Step *> Arrivals, Waits;
};

} // namespace

void checkPeersAreRunning(Questions &Ask, Listener &Told) {
  const Kernel &K = Ask.K;
  const Int Blocks = Int{K.Shape.Cluster[0]} * K.Shape.Cluster[1] * K.Shape.Cluster[2];
  if (!K.MapsToPeers || Blocks <= 1)
    return;
  const Lifetimes Life(Ask);
  const Expr AnyRank = Ask.C.variable({"peer", {0, Blocks - 1}});
  for (const Access &A : K.Accesses) {
    if (!A.At.Owner && !A.At.In->Untraced)
      continue;
    const Expr Rank = A.At.Owner ? A.At.Owner : AnyRank;
    const Moment Here = Ask.First.at(A);
    const Thread Peer = inBlockOfRank(K.Shape, Here.thread(), Rank);
    const Expr Remote = Here.happens() & ~eq(Rank, K.Shape.rankInCluster());
    for (const auto &[Shown, Does] : {std::pair(Life.hasStarted(Here), Action::StartsBlock),
                                      std::pair(Life.staysUntil(Here, Peer), Action::LeavesBlock)})
      offer(Ask, Told,
            {A.Writes ? FindingKind::WriteWriteRace : FindingKind::ReadWriteRace,
             {Here, Here.by(Peer)},
             {A.action(), Does},
             Remote & ~Shown});
  }
}

} // namespace gpurace::analysis
