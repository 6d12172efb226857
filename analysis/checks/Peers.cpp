#include "analysis/checks/Peers.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

namespace {

class Lifetimes {
public:
  explicit Lifetimes(Queries &Q) : Q(Q), K(Q.K) {
    for (const Sync &S : K.Syncs) {
      if (S.Is == Kind::ClusterArrive || S.Is == Kind::Grid)
        Arrivals.push_back(&S);
      if (S.Is == Kind::ClusterWait || S.Is == Kind::Grid)
        Waits.push_back(&S);
    }
  }

  /// A wait ends only when all blocks have arrived, even if they did so with `.relaxed`.
  Expr hasStarted(const Event &Access) const {
    Expr Any = Q.C.truth(false);
    for (const Event &Wait : preceding(K, Access, Waits))
      Any |= Wait.happens();
    return Any;
  }

  /// Some thread of the peer waits for an arrival that follows the access. A write may still be
  /// on its way after one that is `.relaxed`. All threads of a cluster are at the same call, or
  /// else it diverges.
  Expr staysUntil(const Event &Access, const Thread &Peer) const {
    Expr Any = Q.C.truth(false);
    for (const Event &Arrival : following(K, Access, Arrivals))
      for (const Event &Wait :
           Arrival.as<Sync>().Is == Kind::Grid ? Events{Arrival} : following(K, Arrival, Waits))
        if (Arrival.as<Sync>().Releases || !Access.as<ir::Access>().Writes)
          Any |= Arrival.happens() & (Wait.by(Peer).happens() |
                                      Wait.by(Q.Grid.withRank(Peer, Q.C.constant(0))).happens());
    return Any;
  }

private:
  Queries &Q;
  const Kernel &K;
  std::vector<const Step *> Arrivals, Waits;
};

} // namespace

void checkPeersAreRunning(const CheckContext &In) {
  Queries &Q = In.Q;
  const Kernel &K = In.K;
  const Int Blocks = K.Shape.clusterSize();
  if (!K.MapsToPeers || Blocks <= 1)
    return;
  const Lifetimes Life(Q);
  const Expr AnyRank = Q.C.variable({"peer", {0, Blocks - 1}});
  for (const Access &A : K.Accesses) {
    if (!A.At.Owner && !A.At.In->Untraced)
      continue;
    // A copy's write stands for its use of the mbarrier too.
    if (A.Completes == Queue::Phase && A.Atomic == Update::Load)
      continue;
    const Expr Rank = A.At.Owner ? A.At.Owner : AnyRank;
    const Event Here = Q.First.at(A);
    const Thread Peer = Q.Grid.inBlock(Here.thread(), Rank);
    const Expr Remote = Here.happens() & ~eq(Rank, K.Shape.rankInCluster());
    Expr Stays = A.Async ? Q.C.truth(false) : Life.staysUntil(Here, Peer);
    if (In.Order.phases().applies() && !Q.impossible(Remote & ~Stays, Here))
      Stays |= In.Order.isAwaited(Here, Rank);
    for (const auto &[Shown, Does] : {std::pair(Life.hasStarted(Here), Action::StartsBlock),
                                      std::pair(Stays, Action::LeavesBlock)})
      In.offer({A.Writes ? FindingKind::WriteWriteRace : FindingKind::ReadWriteRace,
                {Here, Here.by(Peer)},
                {A.action(), Does},
                Remote & ~Shown});
  }
}

} // namespace gpurace::analysis
