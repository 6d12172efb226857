// What barriers order.
#include "analysis/Barriers.h"
#include "analysis/Masks.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

Barriers::Barriers(Queries &Q) : Q(Q), K(Q.K) {
  for (const Sync &S : K.Syncs) {
    const bool IsWide = S.Is == Kind::Grid || (S.Is == Kind::ClusterWait && arrivalFor(S));
    if (IsWide)
      Wide.push_back(&S);
    if (IsWide || S.Is == Kind::Block || (S.Is == Kind::Warp && !S.Converged))
      Local.push_back(&S);
  }
}

/// The releasing arrival that an acquiring wait on the cluster completes, where that is plain.
const Sync *Barriers::arrivalFor(const Sync &Wait) const {
  for (const Sync &S : llvm::reverse(llvm::ArrayRef(K.Syncs.data(), &Wait)))
    if (S.Is == Kind::ClusterArrive || S.Is == Kind::ClusterWait)
      return S.Is == Kind::ClusterArrive && S.In == Wait.In && S.Guard == Wait.Guard &&
                     S.Releases && Wait.Acquires
                 ? &S
                 : nullptr;
  return nullptr;
}

Expr Barriers::inGroup(const Event &At, const Thread &Other) const {
  const Sync &S = At.as<Sync>();
  switch (S.Is) {
  case Kind::Block:
    return Q.Grid.sameBlock(At.thread(), Other);
  case Kind::Grid:
    return Q.C.truth(true);
  case Kind::ClusterArrive:
  case Kind::ClusterWait:
    return Q.Grid.sameCluster(At.thread(), Other);
  case Kind::Matrix:
    return Q.Grid.sameWarp(At.thread(), Other);
  default:
    return Q.Grid.sameWarp(At.thread(), Other) & inMask(Q, S.Operand, At, Other);
  }
}

/// One of the two threads is the event's own. The other comes to the barrier too, unless it is one
/// that threads may skip on their way to a `return`.
Expr Barriers::meet(const Event &At, const Thread &Earlier, const Thread &Later) const {
  const Thread &Other = At.thread() == Earlier ? Later : Earlier;
  const Expr Together = At.happens() & inGroup(At, Other);
  return MissedByExits.contains(&At.step()) ? Together & At.by(Other).happens() : Together;
}

const Events &Barriers::near(const Event &From, bool Forward, bool AcrossBlocks) {
  NearKey Key{&From.step(), Forward, AcrossBlocks, {}};
  for (const Expr Part :
       llvm::concat<const Expr>(From.thread().Index, From.thread().Block, From.counters()))
    std::get<3>(Key).push_back(Part.node());
  const auto [Entry, New] = Near.try_emplace(std::move(Key));
  if (!New)
    return Entry->second;
  const auto Suffices = [&](const Event &At) {
    const Kind Is = At.as<Sync>().Is;
    return (Is == Kind::Grid || (Is == Kind::Block && Wide.empty())) &&
           entails(From.happens(), At.happens());
  };
  const Steps Among = AcrossBlocks ? Wide : Local;
  Entry->second =
      Forward ? following(K, From, Among, Suffices) : preceding(K, From, Among, Suffices);
  // Many syncs of lanes must not hide the block's barrier behind them.
  std::vector<const Step *> Whole;
  llvm::copy_if(Among, std::back_inserter(Whole),
                [](const Step *S) { return static_cast<const Sync *>(S)->Is != Kind::Warp; });
  if (Whole.size() < Among.size() && (Entry->second.empty() || !Suffices(Entry->second.back())))
    Entry->second.append(Forward ? following(K, From, Whole, Suffices)
                                 : preceding(K, From, Whole, Suffices));
  return Entry->second;
}

Expr Barriers::separate(const Event &Earlier, const Event &Later, bool AcrossBlocks,
                        bool WholeWarps) {
  llvm::SmallVector<Expr, 8> Ways;
  for (const bool Forward : {true, false}) {
    const Event &From = Forward ? Earlier : Later;
    for (const Event &At : near(From, Forward, AcrossBlocks)) {
      Expr Between = Forward ? before(At, Later) : before(Earlier, At);
      if (At.as<Sync>().Is == Kind::ClusterWait)
        Between &= before(Earlier, At.at(*arrivalFor(At.as<Sync>())));
      if (WholeWarps && At.as<Sync>().Is == Kind::Warp)
        Between &= eq(At(At.as<Sync>().Operand), power2(Nvptx.WarpSize) - 1);
      if (!Between.isFalse())
        Ways.push_back(Between &
                       assuming(From.happens(), meet(At, Earlier.thread(), Later.thread())));
    }
  }
  if (WarpSyncs && !AcrossBlocks) {
    const Expr Passed = WarpSyncs->before(Earlier), Seen = WarpSyncs->before(Later);
    if (Passed && Seen)
      Ways.push_back(Q.Grid.sameWarp(Earlier.thread(), Later.thread()) & lt(Passed, Seen));
  }
  return anyOf(Q.C, Ways);
}

bool Barriers::alwaysSeparate(const Step &Earlier, const Step &Later) {
  // The positions of the block barriers that are sure to come before and after a step.
  const auto Around = [&](const Step &At) {
    const auto [Entry, New] = Fenced.try_emplace(&At, 0, ~0U);
    if (!New)
      return Entry->second;
    const Event From = Q.First.at(At);
    for (const bool Forward : {true, false})
      for (const Event &S : near(From, Forward, false))
        if (S.as<Sync>().Is == Kind::Block && !MissedByExits.contains(&S.step()) &&
            S.counters() == From.counters().take_front(commonDepth(At, S.step())) &&
            entails(From.happens(), S.happens())) {
          (Forward ? Entry->second.second : Entry->second.first) = S.step().Position;
          break;
        }
    return Entry->second;
  };
  const auto [BeforeFirst, AfterFirst] = Around(Earlier);
  const auto [BeforeSecond, AfterSecond] = Around(Later);
  if (AfterFirst > Later.Position && BeforeSecond <= Earlier.Position)
    return false;
  // With another iteration, the later step can come first.
  const Loop *Common = Earlier.In;
  while (Common && !contains(*Common, Later))
    Common = Common->Parent;
  return !Common || AfterSecond < Common->End || (BeforeFirst > 0 && BeforeFirst >= Common->Begin);
}

llvm::SmallVector<Barriers::Relay, 4> Barriers::relays(const Event &From, bool Forward) {
  llvm::SmallVector<Relay, 4> Found{{Q.C.truth(true), From}};
  for (const Event &At : near(From, Forward, false)) {
    const Kind Is = At.as<Sync>().Is;
    if ((Is != Kind::Block && Is != Kind::Warp) || Found.size() > 3)
      continue;
    const Expr Rank = Is == Kind::Block ? Q.C.constant(0) : At(K.Shape.warp()) * Nvptx.WarpSize;
    const Event Leader = At.by(Q.Grid.withRank(From.thread(), Rank));
    Found.push_back({At.happens() & inGroup(At, Leader.thread()) & Leader.happens(), Leader});
  }
  return Found;
}

} // namespace gpurace::analysis
