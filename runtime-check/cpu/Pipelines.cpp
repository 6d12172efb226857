// Performs bulk copies, tensor copies and the reads of `wgmma`. Each moves its bytes when it is
// issued, and stays pending for the detector until a wait covers it.
#include "frontend/device/vocabulary/TensorMap.h"
#include "runtime-check/cpu/Accesses.h"
#include "runtime-check/detect/MatrixDescriptor.h"

using namespace llvm;

namespace gpurace::runtime {

using vocabulary::Op;
using vocabulary::TensorMap;

Access Accesses::pending(Thread &T, uint64_t Bytes, MBarrier *Signalled) {
  Access Copy{.Site = T.At->Site,
              .By = Access::Mode::Pending,
              .AsyncProxy = T.At->operation() != Op::StoreAsync,
              .Reduces = (T.Operands[2].Bits & vocabulary::Reduces) != 0};
  if (Signalled)
    Signalled->Bytes.send(Bytes, Copy, NextCell);
  return Copy;
}

void Accesses::checkSide(Thread &T, Access Copy, Place At, uint64_t Size, bool Writes) {
  Copy.Writes = Writes;
  Copy.Reduces &= Writes;
  Copy.InShared = At.In && At.In->Owner;
  if (!Copy.Cell)
    Queues.enlist(T.Time, Writes ? ir::Queue::Bulk : ir::Queue::BulkReads, Copy);
  if (Copy.Reduces)
    writeRange(T, At, Size, {0, Uncomputed});
  check(T, Copy, At, Size);
}

void Accesses::bulkCopy(Thread &T, ArrayRef<Datum> More, MBarrier *Signalled) {
  const Op Does = T.At->operation();
  if (Does == Op::TensorCopy) {
    moveBox(T, More, Signalled);
  } else if (const Datum Size = More[0]; Threads.trusts(T, Size) && affords(Size.Bits)) {
    const std::optional<Place> To = locate(T, T.Operands[0], Size.Bits, true);
    const bool Reads = Does == Op::BulkCopy;
    const std::optional<Place> From = To && Reads ? locate(T, T.Operands[1], Size.Bits, false) : To;
    if (!From)
      return;
    if (Reads && (Size.Bits | T.Operands[0].Bits | T.Operands[1].Bits) % ChunkBytes != 0)
      return Threads.reject(T, "a bulk copy is not aligned to 16 bytes");
    const Access Copy = pending(T, Size.Bits, Signalled);
    if (Reads) {
      checkSide(T, Copy, *From, Size.Bits, false);
      moveBytes(T, *From, *To, Size.Bits);
    } else {
      write(T, *To, std::min<uint64_t>(Size.Bits, 8), T.Operands[1]);
      if (Size.Bits > 8)
        write(T, *To + 8, 8, More[1]);
    }
    checkSide(T, Copy, *To, Size.Bits, true);
  }
  if (Signalled)
    Signalled->Arrivals.addExit(T.Time);
}

void Accesses::moveBox(Thread &T, ArrayRef<Datum> Corner, MBarrier *Signalled) {
  const std::optional<Place> Holder = locate(T, T.Operands[1], sizeof(TensorMap), false);
  if (!Holder)
    return;
  const Datum Tensor = read(T, *Holder, {Scalar::Kind::Pointer, 64});
  std::array<uint32_t, sizeof(TensorMap) / WordBytes> Words{};
  for (auto [Index, Word] : drop_begin(enumerate(Words), 2))
    Word = read(T, *Holder + Index * WordBytes, {Scalar::Kind::Integer, 32}).Bits;
  const auto Map = std::bit_cast<TensorMap>(Words);
  const bool Loads = Signalled != nullptr;
  if (Map.Bytes == 0 || Map.Bytes % ChunkBytes != 0 || Map.Bytes > SharedWindow ||
      Map.Rank > vocabulary::MostTensorRank || (Map.Rank == 0 && !Loads))
    return Threads.strand(T, "the run does not know what this tensor map describes");
  std::array<int32_t, vocabulary::MostTensorRank> Start{};
  for (unsigned Axis = 0; Axis < Map.Rank; ++Axis) {
    if (!Threads.trusts(T, Corner[Axis]))
      return;
    Start[Axis] = Corner[Axis].Bits;
  }
  const std::optional<Place> Box = locate(T, T.Operands[0], Map.Bytes, Loads);
  const std::optional<Place> Whole = Box ? locate(T, Tensor, 0, !Loads) : Box;
  if (!Whole || !affords(Map.Bytes))
    return;
  const Access Copy = pending(T, Map.Bytes, Signalled);
  // What lies outside the tensor reads as zero, or as NaN if the map says so.
  if (Loads)
    writeRange(T, *Box, Map.Bytes, {0, Uncomputed});
  else
    checkSide(T, Copy, *Box, Map.Bytes, false);
  vocabulary::forEachRow(Map, Start.data(), [&](int64_t InBox, int64_t InTensor, int64_t Size) {
    const Place Near = *Box + InBox, Far = *Whole + InTensor;
    if (Map.Swizzles == 0)
      moveBytes(T, Loads ? Far : Near, Loads ? Near : Far, Size);
    else if (!Loads)
      writeRange(T, Far, Size, {0, Uncomputed});
    checkSide(T, Copy, Far, Size, !Loads);
  });
  if (Loads)
    checkSide(T, Copy, *Box, Map.Bytes, true);
}

/// All threads of a warp would find the same, so most leave it to their first lane.
void Accesses::matrixOperand(Thread &T) {
  const auto [Descriptor, Rows, Transposed, Unused] = T.Operands;
  if (!Threads.trusts(T, Descriptor) || (T.Lane != 0 && !Shape.isFavoured(T.Time.Self)))
    return;
  Access Read{
      .Site = T.At->Site, .By = Access::Mode::Pending, .AsyncProxy = true, .InShared = true};
  Queues.enlist(T.Time, ir::Queue::Matrices, Read);
  const uint32_t Start = startOf(Descriptor.Bits);
  const std::optional<Place> At = locate(T, Space.inWindow(Start), ChunkBytes, false);
  if (At && affords(Rows.Bits * ChunkBytes))
    forEachChunk(Descriptor.Bits, Rows.Bits, Transposed.Bits != 0, [&](uint32_t Address) {
      check(T, Read, *At + (uint64_t{Address} - Start), ChunkBytes);
    });
}

Agent Accesses::agentOf(const Thread &T, uint64_t Event) {
  const auto [Entry, IsNew] = Events.try_emplace({Grid::blockOf(T.Time.Self), Event}, NextCell);
  NextCell += IsNew;
  return Entry->second;
}

/// What one thread knows another may not, so two of them find nearly all that the block would.
void Accesses::groupCopy(Thread &T) {
  const auto [Target, Source, Size, Event] = T.Operands;
  const uint32_t Turn = ++T.GroupCopies;
  if (!Threads.trusts(T, Size) || !Threads.trusts(T, Event) || !Size.Bits ||
      (T.index() != 0 && T.index() + 1 != T.In->Threads.size() && !Shape.isFavoured(T.Time.Self)))
    return;
  const std::optional<Place> To = locate(T, Target, Size.Bits, true);
  const std::optional<Place> From = To ? locate(T, Source, Size.Bits, false) : To;
  if (!From || !affords(Size.Bits))
    return;
  const Access Copy{.Site = T.At->Site,
                    .By = Access::Mode::Pending,
                    .Cell = agentOf(T, Event.Bits),
                    .Turn = Turn,
                    .OfBlock = true};
  checkSide(T, Copy, *From, Size.Bits, false);
  moveBytes(T, *From, *To, Size.Bits);
  checkSide(T, Copy, *To, Size.Bits, true);
}

void Accesses::groupWait(Thread &T) {
  T.Time.Sees.Known.raise(agentOf(T, T.Operands[0].Bits), T.GroupCopies);
}

void Accesses::order(Thread &T) {
  const uint64_t First = T.Operands[0].Bits, Second = T.Operands[1].Bits;
  switch (T.At->operation()) {
  case Op::CopyCommit:
    return Queues.commit(T.Time, static_cast<ir::Queue>(First));
  case Op::CopyWait:
    return Queues.await(T.Time, static_cast<ir::Queue>(Second), First);
  case Op::ProxyFence:
    return Races.Fences.add(T.Time, First != 0, Second != 0);
  default:
    return Queues.fenceSetups(T.Time);
  }
}

} // namespace gpurace::runtime
