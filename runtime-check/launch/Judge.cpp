// The log is in an order that agrees with every sync. An atomic is logged a moment before it acts,
// so it is taken to see every release that was logged by its thread's next event. That can only add
// order, and so only hide a race.
#include "runtime-check/launch/Judge.h"

#include "runtime-check/detect/Lifetimes.h"
#include "runtime-check/detect/Pending.h"
#include "runtime-check/detect/Release.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StableHashing.h"

using namespace llvm;

namespace gpurace::runtime {
namespace {

using trace::Event;
using trace::Kind;
using Mode = Access::Mode;

/// A barrier, by its kind, its block, warp or cluster, and its mask or id.
using BarrierKey = std::tuple<Kind, unsigned, uint64_t>;

struct Phase {
  Meeting Past;
  std::vector<std::pair<Agent, const Event *>> Arrivals;
};

struct MBarrier {
  Meeting Past;
  View Completed;
  uint64_t Expected = 0, Arrived = 0;
  /// As the probes number it.
  uint16_t Phase = 0;
  Transactions Bytes;

  void complete() {
    Bytes.land();
    Bytes.complete(Past.sum());
    Completed = Past.sum();
    Arrived = 0;
    ++Phase;
  }
  /// All have arrived, and the copies that it waits for can land.
  bool isRipe() const { return Arrived >= Expected && Bytes.sent() >= Bytes.expected(); }
};

struct Buffer {
  explicit Buffer(unsigned Number) : Object{.Parameter = Number}, Past(Object) {}
  ir::ObjectRef Object;
  History Past;
  std::map<int64_t, AtomicCell> Cells;
  std::map<int64_t, MBarrier> MBarriers;
};

struct Traced {
  Timeline Time;
  const Event *Last = nullptr;
  /// The barrier or atomic of its last event, which it acquires from at its next one.
  Phase *Met = nullptr;
  AtomicCell *Read = nullptr;
  std::map<BarrierKey, unsigned> Arrivals;
  /// The agent and the turn of its latest transfer.
  Access Transfer;
  MBarrier *Signalled = nullptr;
};

AtomicOrdering orderOf(const Event &E) { return static_cast<AtomicOrdering>(E.Is.Order); }
ir::Scope reachOf(const Event &E) { return static_cast<ir::Scope>(E.Is.Reach); }
ir::Queue queueOf(uint64_t Number) { return static_cast<ir::Queue>(Number); }
bool isRelaxed(const Event &E) { return orderOf(E) == AtomicOrdering::Monotonic; }

class Judge {
public:
  Judge(const Bundle &Launch, ArrayRef<uint64_t> Addresses)
      : Launch(Launch), Shape(Launch.Launch, MaxReplayBlocks, ir::Nvptx), Seen(Shape, Options),
        Races(Shape, Options.Rules, Seen), Threads(Shape.blocks() * Shape.blockThreads()),
        Blocks(Shape.blocks()), NextCell(Shape.blocks() * Timeline::AgentsPerBlock),
        Queues(NextCell, ir::Nvptx), Lives(Shape, Seen) {
    for (auto [Number, Object] : enumerate(Launch.Objects))
      Starts[Object.Is == BundleObject::Kind::Shared ? trace::SharedBit | Object.Place
                                                     : Addresses[Number]] = Number;
    for (auto [Index, T] : enumerate(Threads))
      T.Time.Self = Shape.launchedAs(Index);
    for (Traced &T : Threads) {
      ByAgent[T.Time.Self] = &T;
      if (Shape.clusterBlocks() > 1)
        T.Time.Sees.Executed = Lifetimes::startOf(Grid::blockOf(T.Time.Self));
    }
  }

  Judgement run(ArrayRef<Event> Trace, bool IsWhole) {
    for (const Event &E : Trace)
      if (E.Thread < Threads.size() && E.Is.Order <= static_cast<uint8_t>(AtomicOrdering::LAST))
        follow(Threads[E.Thread], E);
    if (IsWhole)
      findSkippers();
    for (const Observation &O : Seen.observations())
      if (!Result.Sighting && isSought(O))
        Result.Sighting = O;
    return Result;
  }

private:
  bool isSought(const Observation &O) const {
    if (!Launch.Sought)
      return true;
    auto [Kind, Sites] = *Launch.Sought;
    std::array Ours = {O.Sites[0].Id, O.Sites[1].Id};
    if (ir::hangs(Kind) || ir::hangs(O.Kind))
      return Kind == O.Kind && Ours[0] == Sites[0];
    return std::ranges::is_permutation(Ours, Sites);
  }

  void follow(Traced &T, const Event &E) {
    Agent Self = T.Time.Self;
    if (Phase *Met = std::exchange(T.Met, nullptr))
      T.Time.acquire(Met->Past.sum(), !isRelaxed(*T.Last));
    if (AtomicCell *Read = std::exchange(T.Read, nullptr))
      Read->read(T.Time, Shape, reachOf(*T.Last), orderOf(*T.Last), !T.Last->Is.IsBlind);
    T.Last = &E;
    switch (E.Is.Does) {
    case Kind::Read:
    case Kind::Write:
    case Kind::Update:
      access(T, E);
      break;
    case Kind::Fence:
      fence(T.Time, reachOf(E), orderOf(E));
      break;
    case Kind::CopyCommit:
      Queues.commit(T.Time, queueOf(E.Address));
      break;
    case Kind::CopyWait:
      Queues.await(T.Time, queueOf(E.Address), E.Value);
      break;
    case Kind::ProxyFence:
      Races.Fences.add(T.Time, E.Value != 0, E.Address != 0);
      break;
    case Kind::Exit:
    case Kind::Return:
      Lives.leave(T.Time, !Blocks[Grid::blockOf(Self)].IsUndefined);
      break;
    case Kind::BlockBarrier:
      T.Met = &arrive(T, {Kind::BlockBarrier, Grid::blockOf(Self), 0});
      compareCalls(*T.Met);
      break;
    case Kind::WarpSync:
      if (E.Address >> Self % ir::Nvptx.WarpSize & 1)
        T.Met = &arrive(T, {Kind::WarpSync, Self / ir::Nvptx.WarpSize, E.Address});
      else
        split({Self, &E}, {Self, &E});
      break;
    case Kind::NamedArrive:
    case Kind::NamedSync:
      T.Met = &arrive(T, {Kind::NamedSync, Grid::blockOf(Self), E.Address}, E.Value);
      if (E.Is.Does == Kind::NamedArrive)
        T.Met = nullptr;
      break;
    case Kind::ClusterArrive:
      arrive(T, clusterKey(Self));
      break;
    case Kind::ClusterWait:
      T.Met = &Phases[{clusterKey(Self), T.Arrivals[clusterKey(Self)]}];
      T.Met->Arrivals.emplace_back(Self, &E);
      break;
    case Kind::GridSync:
      T.Met = &arrive(T, {Kind::GridSync, 0, 0});
      break;
    case Kind::MBarrierInit:
    case Kind::MBarrierArrive:
    case Kind::MBarrierDrop:
    case Kind::CopyArrive:
    case Kind::MBarrierWait:
    case Kind::MBarrierExpect:
    case Kind::Transfer:
      mbarrier(T, E);
      break;
    case Kind::Outside: {
      const Party Who{E.Is.Site, E.Address ? ir::Action::Write : ir::Action::Read, Self};
      if (Observation *New = Seen.add(ir::FindingKind::OutOfBounds, Who, Who))
        New->Offset = static_cast<int64_t>(E.Value);
      break;
    }
    case Kind::Late:
    case Kind::Stray:
      Blocks[Grid::blockOf(Self)] = {true, true};
      Result.Strayed |= E.Is.Does == Kind::Stray;
      break;
    default:
      break;
    }
  }

  BarrierKey clusterKey(Agent Who) const { return {Kind::ClusterWait, Shape.clusterOf(Who), 0}; }

  /// Without the number of its phase, the thread is taken to have been in every one so far.
  Phase &arrive(Traced &T, const BarrierKey &Key, unsigned Number = 0) {
    const unsigned Count = ++T.Arrivals[Key];
    Phase &Now = Phases[{Key, Number ? Number : Count}];
    Now.Past.add(T.Time, !isRelaxed(*T.Last));
    if (T.Last->Is.Does != Kind::ClusterArrive)
      Now.Arrivals.emplace_back(T.Time.Self, T.Last);
    return Now;
  }

  using Arrival = std::pair<Agent, const Event *>;
  void report(Arrival Waiter, Arrival Other) {
    ir::SiteId Site = Waiter.second->Is.Site;
    Seen.add(ir::FindingKind::BarrierDivergence, {Site, ir::Action::ReachesBarrier, Waiter.first},
             {Other.second->Is.Does == Kind::Exit ? Site : Other.second->Is.Site,
              ir::Action::SkipsBarrier, Other.first});
  }

  void split(Arrival One, Arrival Other) {
    BlockState &In = Blocks[Grid::blockOf(One.first)];
    if (In.WasCut)
      return;
    report(One, Other);
    report(Other, One);
    In.IsUndefined = true;
  }

  void compareCalls(const Phase &Now) {
    const Event &First = *Now.Arrivals.front().second, &Latest = *Now.Arrivals.back().second;
    if (First.Is.Site != Latest.Is.Site || First.Value != Latest.Value)
      split(Now.Arrivals.front(), Now.Arrivals.back());
  }

  /// A `return` skips a barrier legally unless the bundle says that this one comes too late.
  bool endedBadly(const Traced &T) const {
    if (!T.Last || Blocks[Grid::blockOf(T.Time.Self)].WasCut)
      return false;
    trace::Tag End = T.Last->Is;
    return End.Does == Kind::Exit || End.Does == Kind::Stuck ||
           (End.Does == Kind::Return && Launch.Sought && Launch.Sought->Sites[1] == End.Site);
  }

  void findSkippers() {
    for (auto &[Id, Now] : Phases) {
      auto [Does, Group, Mask] = Id.first;
      unsigned Count = Does == Kind::GridSync      ? Shape.blocks()
                       : Does == Kind::ClusterWait ? Shape.clusterBlocks()
                                                   : 1;
      unsigned Members = Does == Kind::WarpSync ? popcount(Mask) : Count * Shape.blockThreads();
      if (Does == Kind::NamedSync || Now.Arrivals.empty() || Now.Arrivals.size() >= Members)
        continue;
      auto Check = [&](Agent Who) {
        if (Traced *T = ByAgent.lookup(Who);
            T && endedBadly(*T) && T->Arrivals[Id.first] < Id.second)
          report(Now.Arrivals.front(), {Who, T->Last});
      };
      for (unsigned N = 0; N < Members; ++N, Mask &= Mask - 1)
        Check(Does == Kind::WarpSync
                  ? Group * ir::Nvptx.WarpSize + countr_zero(Mask)
                  : (Group * Count + N / Shape.blockThreads()) * Timeline::AgentsPerBlock +
                        N % Shape.blockThreads());
    }
    // A count does not say who belongs to a barrier, so only a wait in vain shows that one is
    // missing.
    for (unsigned First = 0; First < Threads.size(); First += Shape.blockThreads()) {
      auto Block = ArrayRef(Threads).slice(First, Shape.blockThreads());
      SmallDenseSet<ir::SiteId> Judged;
      for (const Traced &T : Block)
        if (endedBadly(T) && T.Last->Is.Does == Kind::Stuck &&
            Judged.insert(T.Last->Is.Site).second) {
          for (const Traced &Other : Block)
            if (endedBadly(Other) && Other.Last->Is.Site != T.Last->Is.Site)
              report({T.Time.Self, T.Last}, {Other.Time.Self, Other.Last});
          const Party Waiter{T.Last->Is.Site, ir::Action::ReachesBarrier, T.Time.Self};
          Seen.add(ir::FindingKind::Deadlock, Waiter, Waiter);
        }
    }
  }

  /// The block whose shared memory it is, and 0 for other memory.
  unsigned ownerOf(const Traced &T, const Event &E) const {
    if (!(E.Address & trace::SharedBit))
      return 0;
    return E.Is.Rank ? Shape.clusterOf(T.Time.Self) * Shape.clusterBlocks() + E.Is.Rank - 1
                     : Grid::blockOf(T.Time.Self);
  }

  std::pair<Buffer *, int64_t> locate(const Traced &T, const Event &E) {
    auto After = Starts.upper_bound(E.Address);
    if (After == Starts.begin())
      return {};
    auto [Start, Number] = *std::prev(After);
    const BundleObject &Object = Launch.Objects[Number];
    if (E.Address - Start >= Object.AtLaunch.Size || E.Size > Object.AtLaunch.Size)
      return {};
    return {&Buffers.try_emplace({Number, ownerOf(T, E)}, Number).first->second,
            static_cast<int64_t>(E.Address - Start) - Object.Lead};
  }

  void check(Traced &T, const Event &E, const Access &Does, Buffer &In, int64_t Offset) {
    const unsigned Own = Grid::blockOf(T.Time.Self);
    if (Blocks[Own].IsUndefined)
      return;
    if (const unsigned Owner = ownerOf(T, E); (E.Address & trace::SharedBit) && Owner != Own)
      Lives.touch(T.Time, Does, Owner, In.Object, Offset, E.Size);
    Races.check(T.Time, Does, NoValues, In.Past, Offset, E.Size);
  }

  static Access describe(const Event &E, bool Writes) {
    return {E.Is.Site, Writes, static_cast<Mode>(E.Is.Mode), false, reachOf(E)};
  }

  void access(Traced &T, const Event &E) {
    auto [In, Offset] = locate(T, E);
    if (!In)
      return;
    Access Does = describe(E, E.Is.Does != Kind::Read);
    if (Launch.Sought && E.Is.Site == Launch.Sought->Sites[0] && T.Time.Self == Shape.favoured()[0])
      Result.ValuesRead = stable_hash_combine(Result.ValuesRead, E.Value);
    T.Time.CopiesIssued += Does.By == Mode::Async;
    if (Does.By == Mode::Pending) {
      Does.AsyncProxy = E.Is.IsBlind & trace::InAsyncProxy;
      Does.Reduces = E.Is.IsBlind & trace::IsReduction;
      Does.InShared = E.Address & trace::SharedBit;
      if (queueOf(E.Is.Reach) == ir::Queue::Phase)
        std::tie(Does.Cell, Does.Turn) = std::pair(T.Transfer.Cell, T.Transfer.Turn);
      else
        Queues.enlist(T.Time, queueOf(E.Is.Reach), Does);
      // The phase that waits for a copy shows that its block has outlived it.
      if (T.Signalled && queueOf(E.Is.Reach) == ir::Queue::Phase) {
        check(T, E, Does, *In, Offset);
        return T.Signalled->Past.addExit(T.Time);
      }
    }
    if (Does.By != Mode::Atomic)
      return check(T, E, Does, *In, Offset);
    auto [Entry, IsNew] = In->Cells.try_emplace(Offset, NextCell);
    NextCell += IsNew;
    AtomicCell &Cell = Entry->second;
    if (E.Is.Does != Kind::Write) {
      Cell.read(T.Time, Shape, Does.Reach, orderOf(E), !E.Is.IsBlind);
      T.Read = &Cell;
    }
    Cell.number(Does);
    check(T, E, Does, *In, Offset);
    if (Does.Writes)
      Cell.write(T.Time, Shape, Does.Reach, orderOf(E), true);
  }

  void mbarrier(Traced &T, const Event &E) {
    auto [In, Offset] = locate(T, E);
    if (!In)
      return;
    Kind Does = E.Is.Does;
    check(T, E, describe(E, Does != Kind::MBarrierWait), *In, Offset);
    MBarrier &Object = In->MBarriers[Offset];
    if (Does == Kind::MBarrierInit) {
      Object = {.Expected = E.Value};
      return;
    }
    if (Does == Kind::Transfer) {
      Object.Bytes.send(E.Value, T.Transfer, NextCell);
      T.Signalled = &Object;
      return Object.Past.addExit(T.Time);
    }
    if (!Object.Bytes.isSettled() && Object.isRipe() &&
        (Does != Kind::MBarrierWait || E.Value != Object.Phase))
      Object.complete();
    if (Does == Kind::MBarrierWait)
      return T.Time.acquire(Object.Completed, !isRelaxed(E));
    if (Does == Kind::MBarrierExpect)
      return Object.Bytes.expect(E.Value);
    Object.Past.add(T.Time, !isRelaxed(E));
    if (Does == Kind::CopyArrive)
      Object.Past.addCopies(T.Time);
    Does == Kind::MBarrierDrop ? Object.Expected -= E.Value : Object.Arrived += E.Value;
    if (Object.Bytes.isSettled() && Object.isRipe())
      Object.complete();
  }

  struct BlockState {
    /// After a divergence or a stopped thread, its accesses show no race.
    bool IsUndefined = false;
    /// A probe stopped one of its threads, so a missing arrival shows no divergence.
    bool WasCut = false;
  };

  const Bundle &Launch;
  /// The log has no stored values.
  const RunOptions Options{.Rules = {.BenignTolerance = false}};
  Contents NoValues;
  Grid Shape;
  Log Seen;
  RaceDetector Races;
  std::vector<Traced> Threads;
  DenseMap<Agent, Traced *> ByAgent;
  std::vector<BlockState> Blocks;
  std::map<uint64_t, unsigned> Starts;
  /// By object, and for shared memory by block.
  std::map<std::pair<unsigned, unsigned>, Buffer> Buffers;
  std::map<std::pair<BarrierKey, unsigned>, Phase> Phases;
  Agent NextCell;
  CommitGroups Queues;
  Lifetimes Lives;
  Judgement Result;
};

} // namespace

Judgement judge(const Bundle &Launch, ArrayRef<uint64_t> Addresses, ArrayRef<trace::Event> Trace,
                bool IsWhole) {
  return Judge(Launch, Addresses).run(Trace, IsWhole);
}

} // namespace gpurace::runtime
