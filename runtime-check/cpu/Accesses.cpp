#include "runtime-check/cpu/Accesses.h"

#include "runtime-check/cpu/Arithmetic.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace gpurace::runtime {

using Mode = Access::Mode;
using vocabulary::Op;

std::optional<Accesses::Place> Accesses::locate(Thread &T, Datum Pointer, uint64_t Size,
                                                bool Writes) {
  if (Pointer.Doubts && Threads.Watched.overflows(T, Pointer, Writes))
    Threads.strand(T, "an offset overflows");
  if (!Threads.trusts(T, Pointer))
    return std::nullopt;
  auto Reject = [&](const char *Why) {
    Threads.reject(T, Why);
    return std::nullopt;
  };
  const Region *Within = Space.regionOf(Pointer);
  if (!Within)
    return Reject("an access goes through a null or wild pointer");
  uint64_t Offset = Pointer.Bits - Within->Base;
  if (Threads.Watched.leaves(T, *Within, static_cast<int64_t>(Offset), Size, Writes) &&
      Within->In == ir::Space::Private) {
    Threads.strand(T, "an access lies outside a local variable");
    return std::nullopt;
  }
  if (Within->In == ir::Space::Private) {
    if (Offset > Within->Size || Size > Within->Size - Offset)
      return Reject("an access lies outside a local variable");
    if (!T.Private)
      T.Private = std::make_unique<Contents>();
    return Place{nullptr, static_cast<int64_t>(Within->Start + Offset)};
  }
  constexpr unsigned OffsetBits = 62;
  if (!isInt<OffsetBits>(Offset))
    return Reject("an access lies outside any memory");
  if (Writes && Within->In == ir::Space::Constant)
    return Reject("constant memory is written");
  Block *Owner = Within->In != ir::Space::Shared ? nullptr
                 : Within->Rank                  ? &Threads.clusterOf(T).begin()[*Within->Rank]
                                                 : T.In;
  Buffers &Table = Owner ? Owner->Shared : Global;
  if (Table.size() <= Within->Home)
    Table.resize(Within->Home + 1);
  std::unique_ptr<Buffer> &Entry = Table[Within->Home];
  if (!Entry) {
    const Region &Home = Space.regions()[Within->Home - 1];
    Entry = std::make_unique<Buffer>(Home, Owner);
    Space.prepare(Entry->Bytes, Home);
  }
  return Place{Entry.get(), static_cast<int64_t>(Offset)};
}

Datum Accesses::read(Thread &T, Place From, Scalar Type) {
  Datum Value;
  if (!From.In) {
    T.Private->read(From.Offset, Type.bytes(), Value);
    Value.Bits = truncated(Value.Bits, Type.Width);
    return Value;
  }
  if (seeksUnwritten(From) && !From.In->Bytes.Now.read(From.Offset, Type.bytes(), Value))
    return {truncated(Value.Bits, Type.Width),
            Value.Doubts |
                Threads.Watched.readUnwritten(T, *From.In->Bytes.Of, From.Offset, Type.bytes())};
  Value = Space.read(From.In->Bytes, From.Offset, Type);
  if (From.In->Past.hasRace())
    Value.Doubts |= Raced;
  return Value;
}

void Accesses::write(Thread &T, Place To, unsigned Size, Datum Value) {
  if (Value.Doubts & Uninitialised && To.In && !To.In->Owner)
    Threads.Watched.useUnwritten(T);
  (To.In ? To.In->Bytes.Now : *T.Private).write(To.Offset, Size, Value);
}

void Accesses::check(Thread &T, const Access &Does, Place At, uint64_t Size) {
  if (!At.In || At.In->Bytes.Of->In == ir::Space::Constant || Size == 0)
    return;
  Buffer &In = *At.In;
  if (Options.Watch)
    Options.Watch({Shape.idOf(T.Time.Self), Does.Site, Does.action(), In.Bytes.Of->Object,
                   At.Offset, static_cast<unsigned>(Size)});
  if (!Options.Rules.seeksRaces() || T.In->Diverged || !(In.Bytes.Of->Spaces & Judged))
    return;
  if (Does.Writes && Threads.Outcome.SkippedLoops)
    for (uint64_t Done = 0; Done < Size; Done += WordBytes)
      if (Datum Word;
          In.Bytes.Now.read(At.Offset + Done, std::min<uint64_t>(Size - Done, WordBytes), Word) &&
          Word.Doubts & Uncomputed)
        UncomputedStores.insert(Does.Site);
  if (In.Owner && In.Owner != T.In && !In.Owner->Diverged && !Options.Rules.OnlyIntraGroup)
    Lives.touch(T.Time, Does, Grid::blockOf(In.Owner->Threads.front().Time.Self),
                In.Bytes.Of->Object, At.Offset, Size);
  if (Does.Writes && Does.By == Mode::Plain)
    for (auto Cell = In.Cells.lower_bound(At.Offset);
         Cell != In.Cells.end() && Cell->first - At.Offset < static_cast<int64_t>(Size); ++Cell)
      Cell->second.overwrite();
  Threads.Outcome.Steps += Races.check(T.Time, Does, In.Bytes.Now, In.Past, At.Offset, Size);
}

void Accesses::moveValues(Thread &T, const Bytecode &S, const Transfer &What, Place At,
                          const Datum *Values, const Datum *Expected) {
  Datum *Results = T.Registers.data() + S.To;
  if (S.Does != Code::Store)
    for (auto [N, Part] : enumerate(What.Parts))
      Results[N] = read(T, At + Part.Offset, Part);
  if (S.Does == Code::Load)
    return;
  Datum Swaps{1};
  if (S.Does == Code::CompareSwap) {
    for (unsigned N = 0; N < What.Parts.size(); ++N)
      Swaps = {Swaps.Bits && Results[N].Bits == Expected[N].Bits,
               Swaps.Doubts | Results[N].Doubts | Expected[N].Doubts};
    Results[What.Parts.size()] = Swaps;
  }
  for (auto [N, Part] : enumerate(What.Parts)) {
    Datum New = Swaps.Bits ? Values[N] : Results[N];
    if (S.Does == Code::Update)
      New = updated(static_cast<AtomicRMWInst::BinOp>(S.Detail), Part, Results[N], New);
    New.Doubts |= Swaps.Doubts;
    write(T, At + Part.Offset, Part.bytes(), New);
  }
}

void Accesses::transfer(Thread &T, const Bytecode &S, const Transfer &What, Datum Pointer,
                        const Datum *Values, const Datum *Expected) {
  std::optional<Place> At = locate(T, Pointer, What.Size, What.Does.Writes);
  if (!At)
    return;
  if (Pointer.Bits & (What.Alignment - 1))
    return Threads.reject(T, "an access is not aligned to its type");
  if (What.Does.By != Mode::Atomic || !At->In) {
    // A read is checked before it loads, so that a value from a race is marked `Raced`.
    if (!What.Does.Writes)
      check(T, What.Does, *At, What.Size);
    moveValues(T, S, What, *At, Values, Expected);
    if (What.Does.Writes)
      check(T, What.Does, *At, What.Size);
    return;
  }
  if (At->In->SkippedAtomics)
    return Threads.strand(T, "an atomic may read from one in a loop that the run has skipped");
  auto [Entry, IsNew] = At->In->Cells.try_emplace(At->Offset, NextCell);
  NextCell += IsNew;
  AtomicCell &Cell = Entry->second;
  const ir::SpaceSet Orders =
      What.Orders == vocabulary::OwnSpace ? At->In->Bytes.Of->Spaces : What.Orders;
  const AtomicOrdering Order = Orders & Judged ? What.Order : AtomicOrdering::Monotonic;
  // Even where this thread drops the value, another may branch on what it leaves.
  if (What.Size <= sizeof(uint64_t))
    Space.startClear(At->In->Bytes, At->Offset, What.Size);
  if (S.Does != Code::Store)
    Cell.read(T.Time, Shape, What.Does.Reach, Order, What.Looks);
  moveValues(T, S, What, *At, Values, Expected);
  // As in PTX, a compare-and-swap that fails writes the old value back.
  Access Does = What.Does;
  Cell.number(Does);
  check(T, Does, *At, What.Size);
  Cell.relay(T.Time, What.Looks, Does.Writes);
  if (Does.Writes)
    Cell.write(T.Time, Shape, Does.Reach, Order, S.Does != Code::Store);
}

bool Accesses::claimForSkip(Thread &T, Datum Pointer, bool IsAtomic) {
  const Region *Within = Pointer.Doubts ? nullptr : Space.regionOf(Pointer);
  if (!Within || Within->In == ir::Space::Constant || Within->Rank)
    return false;
  std::optional<Place> At = locate(T, {Within->Base, 0, Within->Id}, 0, true);
  if (!IsAtomic || !At || !At->In)
    return At.has_value();
  // Relaxed atomics order nothing where their threads have no fence to release, have seen no
  // release, and share the object with no other kind of atomic.
  const View &Sees = T.Time.Sees;
  if (!At->In->Cells.empty() || Sees.Fenced != ScopedClocks() || Sees.Observed != ScopedClocks() ||
      Shape.clusterBlocks() > 1)
    return false;
  At->In->SkippedAtomics = true;
  return true;
}

void Accesses::forget(Thread &T, Datum Pointer) {
  constexpr unsigned PagesPerStep = 4;
  const Region &Within = *Space.regionOf(Pointer);
  std::optional<Place> At = locate(T, {Within.Base, 0, Within.Id}, 0, true);
  if (At && At->In) {
    At->In->Bytes.Forgotten = true;
    At->In->Bytes.Now.forget();
    Threads.Outcome.Steps += At->In->Bytes.Now.pages().size() / PagesPerStep;
  } else if (At) {
    writeRange(T, *At, Within.Size, {0, Uncomputed});
    Threads.Outcome.Steps += Within.Size / WordBytes;
  }
}

bool Accesses::affords(uint64_t Bytes) {
  Threads.Outcome.Steps += std::min(Bytes / 2, Options.MaxSteps);
  return Threads.Outcome.Steps < Options.MaxSteps;
}

void Accesses::writeRange(Thread &T, Place To, uint64_t Size, Datum Word) {
  for (uint64_t Done = 0; Done < Size; Done += WordBytes)
    write(T, To + Done, std::min<uint64_t>(Size - Done, WordBytes), Word);
}

void Accesses::moveBytes(Thread &T, Place From, Place To, uint64_t Size) {
  // Where a copy finds some bytes written, the others may be a struct's padding.
  const auto IsWritten = [&](uint64_t Byte) {
    Datum Unused;
    return From.In->Bytes.Now.read(From.Offset + static_cast<int64_t>(Byte), 1, Unused);
  };
  if (From.In && (!seeksUnwritten(From) || any_of(seq(Size), IsWritten)))
    Space.supplyRange(From.In->Bytes, From.Offset, Size);
  SmallVector<Datum, 16> Words;
  auto BytesAt = [&](uint64_t Done) { return std::min<uint64_t>(Size - Done, WordBytes); };
  for (uint64_t Done = 0; Done < Size; Done += WordBytes)
    Words.push_back(
        read(T, From + Done, {Scalar::Kind::Integer, static_cast<uint8_t>(8 * BytesAt(Done))}));
  for (auto [N, Word] : enumerate(Words))
    write(T, To + N * WordBytes, BytesAt(N * WordBytes), Word);
}

/// An asynchronous copy moves its bytes at once, which is one of its legal schedules.
void Accesses::copy(Thread &T) {
  const Bytecode &S = *T.At;
  bool IsAsync = S.Does == Code::Operation;
  Datum Size = T.Operands[2], Taken = T.Operands[IsAsync ? 3 : 2];
  if (!Threads.trusts(T, Size) || !Threads.trusts(T, Taken) || !Size.Bits)
    return;
  if (Taken.Bits > Size.Bits)
    return Threads.reject(T, "a copy reads more bytes than it writes");
  std::optional<Place> To = locate(T, T.Operands[0], Size.Bits, true);
  std::optional<Place> From = To && Taken.Bits ? locate(T, T.Operands[1], Taken.Bits, false) : To;
  if (!From || !affords(Size.Bits))
    return;
  Mode By = IsAsync ? Mode::Async : Mode::Plain;
  T.Time.CopiesIssued += IsAsync;
  check(T, {S.Site, false, By}, *From, Taken.Bits);
  moveBytes(T, *From, *To, Taken.Bits);
  writeRange(T, *To + Taken.Bits, Size.Bits - Taken.Bits, {});
  check(T, {S.Site, true, By}, *To, Size.Bits);
}

void Accesses::fill(Thread &T) {
  Datum Byte = T.Operands[1], Size = T.Operands[2];
  if (!Threads.trusts(T, Size) || !Size.Bits)
    return;
  std::optional<Place> To = locate(T, T.Operands[0], Size.Bits, true);
  if (!To || !affords(Size.Bits))
    return;
  writeRange(T, *To, Size.Bits, {Byte.Bits * 0x01010101, Byte.Doubts});
  check(T, {T.At->Site, true}, *To, Size.Bits);
}

void Accesses::matrix(Thread &T) {
  auto [Row, Rows, Size, Stride] = T.Operands;
  Op Does = T.At->operation();
  bool Writes = Does == Op::MatrixWrite || Does == Op::RowWrite;
  Access Part{T.At->Site, Writes, Mode::Matrix};
  if (Does == Op::RowRead || Does == Op::RowWrite) {
    Rows = {1};
    Size = {RowBytes};
    Part.By = Mode::Row;
  }
  Row.Doubts |= Rows.Doubts | Size.Doubts | Stride.Doubts;
  for (uint64_t N = 0; N < Rows.Bits && affords(Size.Bits + 2); ++N, Row.Bits += Stride.Bits) {
    std::optional<Place> At = locate(T, Row, Size.Bits, Writes);
    if (!At)
      return;
    if (Writes)
      writeRange(T, *At, Size.Bits, {mix(Threads.Outcome.Steps, 0), Uncomputed});
    else if (At->In && !seeksUnwritten(*At))
      Space.supplyRange(At->In->Bytes, At->Offset, Size.Bits);
    check(T, Part, *At, Size.Bits);
    if (Writes && N == 1)
      checkStride(T, *At, Size.Bits, Stride.Bits);
  }
}

/// Lanes of one warp do not race in matrix accesses, unless the rows of one store overlap.
void Accesses::checkStride(const Thread &T, Place SecondRow, uint64_t Size, int64_t Stride) {
  uint64_t Apart = AbsoluteValue(Stride);
  ThreadList Others = Apart < Size ? T.In->lanes(T, ~T.laneBit()) : ThreadList();
  if (Others.empty() || !SecondRow.In || !Options.Rules.seeksRaces() || T.In->Diverged)
    return;
  ir::SiteId Site = T.At->Site;
  if (Observation *Race =
          Seen.add(ir::FindingKind::WriteWriteRace, {Site, ir::Action::Write, T.Time.Self},
                   {Site, ir::Action::Write, Others.front()->Time.Self})) {
    Race->Object = SecondRow.In->Bytes.Of->Object;
    Race->Offset = SecondRow.Offset - std::min<int64_t>(Stride, 0);
    Race->Size = Size - Apart;
    Race->DespiteOrder = true;
  }
}

void Accesses::stateContents(Thread &T) {
  const auto Says = static_cast<vocabulary::Contents>(T.Operands[1].Bits);
  // The others are about two accesses, and a witness is chosen to meet them.
  if (Says > vocabulary::Contents::Sorted)
    return;
  std::optional<Place> At = locate(T, T.Operands[0], 0, false);
  uint64_t Size = T.Operands[2].Bits;
  if (!At)
    return;
  if (!At->In || Size == 0 || Size > sizeof(uint64_t))
    Threads.strand(T, "the run cannot check what is stated about this array");
  else if (!Space.state(At->In->Bytes, At->Offset, Says, Size, T.Operands[3].Bits != 0))
    Threads.reject(T, "what is stated about an array does not hold");
}

void Accesses::computeAddress(Thread &T) {
  auto [Pointer, X, Y, Z] = T.Operands;
  const Region *Within = Space.regionOf(Pointer);
  Datum Result{0, Uncomputed};
  switch (T.At->operation()) {
  case Op::InSpace:
    if (const bool Inside = Within && Within->In == static_cast<ir::Space>(X.Bits);
        !Inside || !Within->Rank)
      Result = {Inside};
    break;
  case Op::MapToBlock:
    if (Within && Within->In == ir::Space::Shared)
      Result =
          X.Bits < Shape.clusterBlocks() ? Space.inBlock(*Within, Pointer.Bits, X.Bits) : Datum{};
    break;
  default:
    if (Pointer.Origin)
      Result = {Pointer.Bits + SignExtend64<32>(X.Bits) +
                    SignExtend64<32>(Y.Bits) * vocabulary::SurfaceRow +
                    Z.Bits * vocabulary::SurfaceLayer,
                0, Pointer.Origin};
  }
  Result.Doubts |= Pointer.Doubts | X.Doubts | Y.Doubts | Z.Doubts;
  T.give(Result);
}

/// Initialising is a plain store, and every other use an atomic access.
MBarrier *Accesses::mbarrier(Thread &T, Datum Pointer) {
  constexpr unsigned Size = 8;
  Op Does = T.At->operation();
  std::optional<Place> At = locate(T, Pointer, Size, true);
  if (!At)
    return nullptr;
  if (!At->In) {
    Threads.reject(T, "an mbarrier lies in private memory");
    return nullptr;
  }
  Access Use{T.At->Site, Does != Op::MBarrierWait && Does != Op::MBarrierWaitParity, Mode::Atomic,
             false, ir::Scope::System};
  if (Does == Op::MBarrierInit) {
    write(T, *At, Size, {T.Operands[1].Bits, Uncomputed});
    Use.By = Mode::Setup;
    Queues.enlistSetup(T.Time, Use);
  }
  check(T, Use, *At, Size);
  MBarrier &Object = At->In->MBarriers[At->Offset];
  Object.Object = &At->In->Bytes.Of->Object;
  Object.Offset = At->Offset;
  return &Object;
}

} // namespace gpurace::runtime
