// The functions that an instrumented kernel calls. They are compiled to bitcode with gpurace.
//
// No thread enters an instruction that blocks until a vote in memory has shown that the rest of its
// group will enter it too. Every vote and every loop watches the clock, so a launch always ends.
#include "frontend/device/vocabulary/TensorMap.h"
#include "runtime-check/bundle/Trace.h"
#include "runtime-check/detect/MatrixDescriptor.h"

using namespace gpurace::trace;

extern "C" {
Control gpuraceControl;
alignas(1024) extern __attribute__((address_space(3))) char gpuraceShared[];
}

#define PROBE extern "C" __attribute__((noinline))

namespace {

constexpr uint32_t Lanes = 32;
Control &Run = gpuraceControl;

template <typename T> T peek(const T &Cell) { return __atomic_load_n(&Cell, __ATOMIC_RELAXED); }
template <typename T> void poke(T &Cell, T Value) {
  __atomic_store_n(&Cell, Value, __ATOMIC_RELAXED);
}
template <typename T> T add(T &Cell, T Value) {
  return __atomic_fetch_add(&Cell, Value, __ATOMIC_RELAXED);
}
template <typename T> bool swap(T &Cell, T &Old, T New) {
  return __atomic_compare_exchange_n(&Cell, &Old, New, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}
void flush() { __nvvm_membar_gl(); }
void nap(uint32_t Nanoseconds) { asm volatile("nanosleep.u32 %0;" ::"r"(Nanoseconds)); }
uint64_t now() {
  uint64_t Time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(Time));
  return Time;
}

#define SPECIAL(Name) static_cast<uint32_t>(__nvvm_read_ptx_sreg_##Name())
#define LINEAR(At, Size)                                                                           \
  ((SPECIAL(At##_z) * SPECIAL(Size##_y) + SPECIAL(At##_y)) * SPECIAL(Size##_x) + SPECIAL(At##_x))
#define VOLUME(Size) (SPECIAL(Size##_x) * SPECIAL(Size##_y) * SPECIAL(Size##_z))

uint32_t blockThreads() { return VOLUME(ntid); }
uint32_t inBlock() { return LINEAR(tid, ntid); }
uint32_t self() { return LINEAR(ctaid, nctaid) * blockThreads() + inBlock(); }
uint32_t lane() { return inBlock() % Lanes; }
uint32_t existingLanes() {
  uint32_t Count = blockThreads() - (inBlock() - lane());
  return Count >= Lanes ? ~0U : (1U << Count) - 1;
}
uint32_t clusterBlocks() { return Run.ClusterDim[0] * Run.ClusterDim[1] * Run.ClusterDim[2]; }

ThreadVotes &mine() { return reinterpret_cast<ThreadVotes *>(Run.Threads)[self()]; }
BlockVotes &block() { return reinterpret_cast<BlockVotes *>(Run.Blocks)[LINEAR(ctaid, nctaid)]; }
uint32_t &turn() { return reinterpret_cast<BlockVotes *>(Run.Blocks)->Turn; }
/// A cluster's votes lie with its first block.
uint64_t &clusterVotes() {
  uint32_t Back = (SPECIAL(ctaid_z) % Run.ClusterDim[2] * SPECIAL(nctaid_y) +
                   SPECIAL(ctaid_y) % Run.ClusterDim[1]) *
                      SPECIAL(nctaid_x) +
                  SPECIAL(ctaid_x) % Run.ClusterDim[0];
  return (&block() - Back)->Cluster;
}

Tag tagOf(uint64_t Bits) { return __builtin_bit_cast(Tag, Bits); }
Tag as(Tag Is, Kind Does) {
  Is.Does = Does;
  return Is;
}

/// The fence keeps the log in an order that agrees with what the thread does next.
Event *log(Tag Is, uint64_t Address = 0, uint64_t Value = 0, uint32_t Size = 0) {
  uint64_t Index = add<uint64_t>(Run.Count, 1);
  if (Index >= Run.Capacity)
    return nullptr;
  Event *Entry = reinterpret_cast<Event *>(Run.Events) + Index;
  *Entry = {Is, Address, Value, Size, self()};
  flush();
  return Entry;
}

[[noreturn]] void exitThread() {
  asm volatile("exit;" ::: "memory");
  __builtin_unreachable();
}

/// Completes no vote, so that no thread goes on without this one.
[[noreturn]] void giveUp(Tag Is) {
  log(Is);
  poke(Run.Abort, 1U);
  exitThread();
}

bool isOver() {
  uint64_t Start = peek(Run.Start);
  return peek(Run.Abort) || now() > Start + LaunchLimit;
}

template <typename Test> void await(Tag At, Kind Otherwise, Test IsDone) {
  for (uint64_t Start = now(); !IsDone(); nap(200))
    if (uint64_t Waited = now() - Start; Waited > WaitLimit || isOver())
      giveUp(as(At, Waited > WaitLimit / 2 ? Otherwise : Kind::Late));
  flush();
}

/// The votes of a block, cluster or grid are one word: arrivals, exits, and the phase.
constexpr uint64_t Arrival = 1, Departure = 1 << 20, Phase = uint64_t{1} << 40;

/// Returns the number of phases that are complete once this one is.
uint32_t cast(uint64_t &Votes, uint64_t Vote, uint32_t Members) {
  flush();
  uint64_t Sum = add(Votes, Vote) + Vote, Arrived = Sum % Departure;
  if (Arrived && Arrived + Sum % Phase / Departure == Members)
    add(Votes, Phase - Arrived);
  return Sum / Phase + 1;
}

void awaitPhase(Tag At, uint64_t &Votes, uint32_t Count) {
  await(At, Kind::Stuck, [&] { return peek(Votes) / Phase >= Count; });
}

void voteInWarp(Tag At, Kind Otherwise, uint32_t Mask, uint32_t Operation) {
  ThreadVotes &Mine = mine(), *Warp = &Mine - lane();
  Mask &= existingLanes();
  uint64_t Subject = uint64_t{Operation} << Lanes | Mask;
  poke(Mine.Subject, Subject);
  flush();
  for (uint32_t Rest = Mask; Rest; Rest &= Rest - 1)
    add(Mine.Met[__builtin_ctz(Rest)], 1U);
  await(At, Otherwise, [&] {
    for (; Mask; Mask &= Mask - 1) {
      uint32_t Lane = __builtin_ctz(Mask);
      // A lane that has entered this vote keeps its subject until this one has joined it.
      bool HasCome =
          __atomic_load_n(&Warp[Lane].Met[lane()], __ATOMIC_ACQUIRE) >= peek(Mine.Met[Lane]);
      if (HasCome ? peek(Warp[Lane].Subject) != Subject : !peek(Warp[Lane].HasLeft))
        return false;
    }
    return true;
  });
}

void syncLanes(uint32_t Mask) { asm volatile("bar.warp.sync %0;" ::"r"(Mask) : "memory"); }

/// The operations of a warp, which only meet their own kind.
enum Collective : uint32_t { Sync, Shuffle, Ballot, Match, Named };

bool joins(uint64_t Bits, uint32_t Mask, Collective Operation) {
  if (!(Mask >> lane() & 1))
    return false;
  voteInWarp(tagOf(Bits), Kind::Late, Mask, Operation);
  return true;
}

uint32_t shuffle(uint32_t Mask, uint32_t Value, uint32_t Source) {
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(Value) : "r"(Source), "r"(Mask));
  return Value;
}

/// A named barrier's word: the warps that have arrived, and the phase.
constexpr uint32_t NamedPhase = 1 << 8;

/// Returns the phase in which this warp arrives.
uint32_t joinPhase(uint32_t &Word, uint32_t Warps) {
  uint32_t Old = peek(Word);
  while (!swap(Word, Old, Old % NamedPhase + 1 < Warps ? Old + 1 : (Old | (NamedPhase - 1)) + 1))
    ;
  return Old / NamedPhase;
}

/// As on the CPU, a phase with copies completes only when a thread needs it to.
struct MBarrier {
  uint64_t Arrived : 13, Expected : 13;
  int64_t Owed : 21;
  uint64_t HasCopies : 1, Number : 16;

  bool isRipe() const { return Arrived == Expected && Owed <= 0; }
  void flip() {
    Arrived = 0;
    HasCopies = Owed < 0;
    ++Number;
  }
};

template <typename Change> MBarrier update(uint64_t &Word, Change Make) {
  uint64_t Old = peek(Word);
  MBarrier New;
  do {
    New = __builtin_bit_cast(MBarrier, Old);
    Make(New);
  } while (__builtin_bit_cast(uint64_t, New) != Old &&
           !swap(Word, Old, __builtin_bit_cast(uint64_t, New)));
  return New;
}

} // namespace

PROBE void gpuraceStart() {
  uint64_t Unset = 0;
  swap(Run.Start, Unset, now());
  for (uint32_t Byte = inBlock(); Byte < Run.SharedBytes; Byte += blockThreads())
    gpuraceShared[Byte] = reinterpret_cast<const char *>(Run.SharedAtLaunch)[Byte];
  asm volatile("barrier.sync 0;" ::: "memory");
}

/// Another block of the cluster may only touch this one's shared memory once it is set.
PROBE void gpuraceStartCluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

PROBE void gpuraceLeave(uint64_t Bits) {
  Tag Is = tagOf(Bits);
  uint32_t ClusterThreads = clusterBlocks() * blockThreads();
  awaitPhase(Is, clusterVotes(), mine().ClusterPhases);
  log(peek(Run.Abort) ? as(Is, Kind::Late) : Is);
  poke(mine().HasLeft, 1U);
  cast(block().Block, Departure, blockThreads());
  cast(clusterVotes(), Departure, ClusterThreads);
  cast(Run.GridVotes, Departure, VOLUME(nctaid) * blockThreads());
  // The last thread keeps the block's shared memory alive for the rest of the cluster.
  if (add(block().Left, 1U) + 1 == blockThreads())
    while (peek(clusterVotes()) % Phase / Departure < ClusterThreads && !isOver())
      nap(200);
  exitThread();
}

PROBE void gpuraceTrip(uint64_t Bits, uint32_t Count) {
  constexpr uint32_t TripsPerLook = 64;
  if (Count % TripsPerLook == 0 && isOver())
    giveUp(as(tagOf(Bits), Kind::Late));
}

/// Ends the thread unless the bytes are the launch's own. Returns the address for the log, or 0
/// for memory that no other thread can write.
PROBE uint64_t gpuraceGuard(uint64_t Bits, char *Pointer, uint64_t Size, uint32_t Alignment) {
  if (Size == 0 || __nvvm_isspacep_local(Pointer) || __nvvm_isspacep_const(Pointer))
    return 0;
  auto Address = reinterpret_cast<uint64_t>(Pointer);
  auto Within = [&](uint64_t Begin, uint64_t End) {
    return Address % Alignment == 0 && Address >= Begin && Address <= End && Size <= End - Address;
  };
  auto Shared = reinterpret_cast<uint64_t>((char *)gpuraceShared);
  if (Within(Shared, Shared + Run.SharedBytes))
    return SharedBit | (Address - Shared);
  // The ranges ascend.
  const auto *Ranges = reinterpret_cast<const Range *>(Run.Ranges);
  uint32_t Low = 0;
  for (uint32_t High = Run.RangeCount; High - Low > 1;) {
    uint32_t Middle = (Low + High) / 2;
    (Ranges[Middle].Begin <= Address ? Low : High) = Middle;
  }
  if (!Run.RangeCount || !Within(Ranges[Low].Begin, Ranges[Low].End))
    gpuraceLeave(__builtin_bit_cast(uint64_t, as(tagOf(Bits), Kind::Stray)));
  return Address;
}

/// Ends the thread in the place of an access that leaves the bytes from `Begin` to `End`.
PROBE void gpuraceBounds(uint64_t Bits, char *Pointer, uint64_t Size, char *Object, int64_t Begin,
                         int64_t End) {
  const int64_t Offset = Pointer - Object;
  if (Size == 0 || (Offset >= Begin && Offset + static_cast<int64_t>(Size) <= End))
    return;
  log(as(tagOf(Bits), Kind::Outside), tagOf(Bits).Does != Kind::Read, Offset, Size);
  gpuraceLeave(__builtin_bit_cast(uint64_t, as(tagOf(Bits), Kind::Stray)));
}

/// For a kernel that reaches into other blocks: the rank for the tag, and the same place at home.
PROBE uint64_t gpuraceRanked(uint64_t Bits, char *Pointer) {
  uint32_t Rank = ~0U;
  asm("{ .reg .pred p; isspacep.shared::cluster p, %1; @p getctarank.u64 %0, %1; }"
      : "+r"(Rank)
      : "l"(Pointer));
  Tag Is = tagOf(Bits);
  Is.Rank = Rank + 1;
  return __builtin_bit_cast(uint64_t, Is);
}
PROBE char *gpuraceAtHome(char *Pointer) {
  asm("{ .reg .pred p; .reg .u32 r; isspacep.shared::cluster p, %0; mov.u32 r, %%cluster_ctarank;"
      " @p mapa.u64 %0, %0, r; }"
      : "+l"(Pointer));
  return Pointer;
}
PROBE char *gpuraceMapToBlock(uint64_t, char *Pointer, uint32_t Rank) {
  if (Rank >= clusterBlocks())
    return nullptr;
  asm("mapa.u64 %0, %0, %1;" : "+l"(Pointer) : "r"(Rank));
  return Pointer;
}

PROBE Event *gpuraceAccess(uint64_t Bits, uint64_t Address, uint64_t Size) {
  constexpr uint32_t MaxNaps = 64, NapLength = 200'000;
  if (!Address)
    return nullptr;
  if (self() == Run.Delayed && mine().Naps++ < MaxNaps)
    nap(NapLength);
  return log(tagOf(Bits), Address, 0, Size);
}

/// `Turns` lists whose atomic comes next. Returns whether this thread now has the turn. A launch
/// that has left the course of the run on the CPU goes on unsteered, once the time for turns is up.
PROBE uint32_t gpuraceTakeTurn(const uint32_t *Turns, uint32_t Count) {
  if (Run.Delayed < VOLUME(nctaid) * blockThreads())
    return 0;
  for (uint32_t Next = peek(turn()); Next < Count; Next = peek(turn())) {
    if (Turns[Next] == self()) {
      flush();
      return 1;
    }
    if (now() > peek(Run.Start) + TurnsLimit)
      break;
    nap(200);
  }
  return 0;
}

/// The event tells the judge that the atomic has not seen the releases of later turns.
PROBE void gpuracePassTurn(uint64_t Bits, uint32_t HasTurn) {
  if (!HasTurn)
    return;
  flush();
  log(tagOf(Bits));
  add(turn(), 1U);
}

PROBE void gpuraceSaw(Event *Entry, uint64_t Value) {
  if (Entry)
    Entry->Value = Value;
}

PROBE void gpuraceLog(uint64_t Bits, uint64_t Value, uint64_t Address) { log(tagOf(Bits), Address, Value); }

PROBE void gpuraceMatrix(uint64_t Bits, char *Row, uint32_t Rows, uint32_t Size, uint64_t Stride) {
  for (; Rows--; Row += Stride)
    gpuraceAccess(Bits, gpuraceGuard(Bits, Row, Size, 1), Size);
}

/// Zero threads means all. Barrier 0 of all is `__syncthreads`, which also counts.
PROBE uint32_t gpuraceBarrier(uint64_t Bits, uint64_t Trips, uint32_t Id, uint32_t Threads,
                              uint32_t Counts) {
  Tag Is = tagOf(Bits);
  if (Id == 0 && Threads == 0) {
    log(as(Is, Kind::BlockBarrier), 0, Trips);
    awaitPhase(Is, block().Block, cast(block().Block, Arrival, blockThreads()));
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; barrier.red.popc.u32 %0, 0, p; }"
                 : "+r"(Counts)::"memory");
    return Counts;
  }
  Id %= 16;
  Event *Entry = log(Is, Id);
  voteInWarp(Is, Kind::Stuck, ~0U, Named + Id);
  flush();
  syncLanes(~0U);
  // A warp counts as 32 threads, however many it has.
  uint32_t Warps = ((Threads ? Threads : blockThreads()) + Lanes - 1) / Lanes, Own = 0, Here = 0;
  asm volatile("vote.sync.ballot.b32 %0, 1, 0xffffffff;" : "=r"(Here));
  if (lane() == static_cast<uint32_t>(__builtin_ctz(Here)))
    Own = joinPhase(block().Named[Id], Warps);
  Own = shuffle(~0U, Own, __builtin_ctz(Here));
  if (Entry)
    Entry->Value = Own + 1;
  if (Is.Does == Kind::NamedSync)
    await(Is, Kind::Stuck, [&] { return peek(block().Named[Id]) / NamedPhase != Own; });
  return 0;
}

PROBE void gpuraceWarpSync(uint64_t Bits, uint32_t Mask) {
  log(tagOf(Bits), Mask & existingLanes());
  if (!(Mask >> lane() & 1))
    return;
  voteInWarp(tagOf(Bits), Kind::Stuck, Mask, Sync);
  syncLanes(Mask);
}

PROBE uint32_t gpuraceShuffle(uint64_t Bits, uint32_t Mask, uint32_t Value, uint32_t Source) {
  return joins(Bits, Mask, Shuffle) ? shuffle(Mask, Value, Source) : 0;
}

PROBE uint32_t gpuraceBallot(uint64_t Bits, uint32_t Mask, uint32_t Vote) {
  if (joins(Bits, Mask, Ballot))
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, %1; }"
                 : "+r"(Vote)
                 : "r"(Mask));
  return Vote;
}

PROBE uint32_t gpuraceMatch(uint64_t Bits, uint32_t Mask, uint64_t Value) {
  if (joins(Bits, Mask, Match))
    asm volatile("match.any.sync.b64 %0, %1, %0;" : "+r"(Mask) : "l"(Value));
  return Mask;
}

/// `Operation` is a `vocabulary::Reduction`. Shuffles need no newer card than the rest does.
PROBE uint32_t gpuraceWarpReduce(uint64_t Bits, uint32_t Mask, uint32_t Operation, uint32_t Value) {
  uint32_t Sum = Value;
  for (uint32_t Rest = gpuraceBallot(Bits, Mask, 1); Rest; Rest &= Rest - 1) {
    uint32_t Lane = __builtin_ctz(Rest), Next = gpuraceShuffle(Bits, Mask, Value, Lane);
    bool IsLess = static_cast<int32_t>(Next) < static_cast<int32_t>(Sum);
    const uint32_t Results[] = {Sum + Next,
                                IsLess ? Next : Sum,
                                IsLess ? Sum : Next,
                                Next < Sum ? Next : Sum,
                                Next < Sum ? Sum : Next,
                                Sum & Next,
                                Sum | Next,
                                Sum ^ Next};
    Sum = Lane == lane() ? Sum : Results[Operation];
  }
  return Sum;
}

PROBE uint32_t gpuraceActiveMask(uint64_t) {
  uint32_t Mask;
  asm volatile("activemask.b32 %0;" : "=r"(Mask));
  return Mask;
}

PROBE void gpuraceWideSync(uint64_t Bits) {
  Tag Is = tagOf(Bits);
  log(Is);
  if (Is.Does == Kind::GridSync)
    awaitPhase(Is, Run.GridVotes, cast(Run.GridVotes, Arrival, VOLUME(nctaid) * blockThreads()));
  else if (Is.Does == Kind::ClusterArrive)
    mine().ClusterPhases = cast(clusterVotes(), Arrival, clusterBlocks() * blockThreads());
  else
    awaitPhase(Is, clusterVotes(), mine().ClusterPhases);
}

/// The token of an arrival is the number of its phase.
PROBE uint64_t gpuraceMBarrier(uint64_t Bits, uint64_t Address, uint64_t *Word, uint64_t Operand,
                               uint32_t ByParity) {
  Tag Is = tagOf(Bits);
  if (Is.Does == Kind::MBarrierWait) {
    const auto IsOver = [&](MBarrier Now) {
      return __builtin_bit_cast(uint64_t, Now) != 0 && (ByParity ? (Now.Number ^ Operand) & 1 : Now.Number != Operand);
    };
    MBarrier Seen;
    await(Is, Kind::Stuck, [&] {
      Seen = update(*Word, [&](MBarrier &Now) {
        if (!IsOver(Now) && Now.HasCopies && Now.isRipe())
          Now.flip();
      });
      return IsOver(Seen);
    });
    log(Is, Address, Seen.Number, sizeof *Word);
    return 0;
  }
  if (Is.Does != Kind::MBarrierInit)
    await(Is, Kind::Late, [&] { return peek(*Word) != 0; });
  log(Is, Address, Operand, sizeof *Word);
  if (Is.Does == Kind::MBarrierInit)
    poke(*Word, __builtin_bit_cast(uint64_t, MBarrier{.Expected = Operand}));
  if (Is.Does == Kind::MBarrierInit || Is.Does == Kind::Transfer)
    return 0;
  uint64_t Token = 0;
  update(*Word, [&](MBarrier &Now) {
    if (Now.HasCopies && Now.isRipe())
      Now.flip();
    Token = Now.Number;
    if (Is.Does == Kind::MBarrierExpect)
      Now.Owed += Operand;
    else if (Is.Does == Kind::MBarrierDrop)
      Now.Expected -= Operand;
    else
      Now.Arrived += Operand;
    if (!Now.HasCopies && Now.isRipe())
      Now.flip();
  });
  return Token;
}

/// A copy has moved its bytes.
PROBE void gpuraceSent(uint64_t *Word, uint32_t Bytes) {
  flush();
  update(*Word, [&](MBarrier &Now) {
    Now.Owed -= Bytes;
    Now.HasCopies = 1;
  });
}

PROBE void gpuraceWarpgroupSync(uint64_t Bits) {
  constexpr uint32_t Size = 4 * Lanes;
  ThreadVotes &Mine = mine(), *First = &Mine - inBlock() % Size;
  const uint32_t Rest = blockThreads() - inBlock() / Size * Size;
  flush();
  const uint32_t Own = add(Mine.WarpgroupSyncs, 1U) + 1;
  uint32_t Come = 0;
  await(tagOf(Bits), Kind::Late, [&] {
    for (; Come < Size && Come < Rest; ++Come)
      if (peek(First[Come].WarpgroupSyncs) < Own && !peek(First[Come].HasLeft))
        return false;
    return true;
  });
}

PROBE uint32_t gpuraceElect(uint64_t Bits, uint32_t Mask) {
  return __builtin_ctz(gpuraceBallot(Bits, Mask, 1) | 1U << (Lanes - 1));
}

/// The tensor's side of a tensor copy. Swizzled data is not moved.
PROBE void gpuraceBox(uint64_t Bits, char *Box, const gpurace::vocabulary::TensorMap *Map,
                      uint32_t IsWatched, uint32_t Moves, int32_t X, int32_t Y, int32_t Z, int32_t V,
                      int32_t W) {
  const int32_t Corner[] = {X, Y, Z, V, W};
  const bool Loads = tagOf(Bits).Does == Kind::Read;
  forEachRow(*Map, Corner, [&](int64_t InBox, int64_t InTensor, int64_t Size) {
    char *Near = Box + InBox, *Far = reinterpret_cast<char *>(Map->Address) + InTensor;
    const uint64_t Address = gpuraceGuard(Bits, Far, Size, 1);
    if (IsWatched)
      gpuraceAccess(Bits, Address, Size);
    for (int64_t Byte = 0; Moves && !Map->Swizzles && Byte < Size; ++Byte)
      (Loads ? Near : Far)[Byte] = (Loads ? Far : Near)[Byte];
  });
}

PROBE void gpuraceMatrixOperand(uint64_t Bits, uint64_t Descriptor, uint32_t Rows,
                                uint32_t Transposed) {
  using namespace gpurace::runtime;
  const uint32_t Base = reinterpret_cast<uintptr_t>(gpuraceShared) % SharedWindow;
  if (lane() == 0 || self() == Run.Delayed)
    forEachChunk(Descriptor, Rows, Transposed, [&](uint32_t Address) {
      log(tagOf(Bits), SharedBit | (Address - Base), 0, ChunkBytes);
    });
}
