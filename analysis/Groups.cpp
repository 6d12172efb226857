#include "analysis/Groups.h"

#include "analysis/Masks.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

bool isWide(const Sync &S) {
  return S.Is == Kind::Grid || S.Is == Kind::ClusterArrive || S.Is == Kind::ClusterWait;
}

bool isBarrier(const Sync &S) {
  return S.Is == Kind::Block || S.Is == Kind::Warp || S.Is == Kind::Matrix || isWide(S);
}

unsigned lanesOf(const Kernel &K, const Sync &S) {
  return S.Is == Kind::Matrix && S.Count ? S.Count.value() : K.Shape.Machine.WarpSize;
}

Expr inGroup(const Queries &Q, const Event &At, const Thread &Other) {
  const Sync &S = At.as<Sync>();
  if (isWide(S))
    return Q.Grid.within(S.Is == Kind::Grid ? Scope::Device : Scope::Cluster, At.thread(), Other);
  if (S.Is == Kind::Block)
    return Q.Grid.sameBlock(At.thread(), Other);
  if (S.Is == Kind::Matrix)
    return Q.Grid.sameWarp(At.thread(), Other, lanesOf(Q.K, S));
  const Expr Near = Q.Grid.sameWarp(At.thread(), Other);
  return Near & inMask(Q, S.Operand, At, Other);
}

Expr mismatch(const Queries &Q, const Event &Here, const Event &There) {
  const Sync &S = Here.as<Sync>();
  Expr Agrees = There.happens();
  if (S.Operand)
    Agrees &= eq(Here(S.Operand), There(S.Operand));
  const Expr Absent = Here.happens() & ~Agrees;
  return Absent.isFalse() ? Absent : Absent & inGroup(Q, Here, There.thread());
}

} // namespace gpurace::analysis
