// Hopper's asynchronous instructions: bulk and tensor copies, `st.async`, `wgmma` and their fences.
#include "frontend/device/normalise/ptx/InstructionBuilder.h"
#include "frontend/device/vocabulary/TensorMap.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpurace::frontend::ptx {
namespace {

using vocabulary::Op;

constexpr unsigned Shared = NVPTXAS::ADDRESS_SPACE_SHARED, Global = NVPTXAS::ADDRESS_SPACE_GLOBAL;
constexpr StringRef Multicast = "multicast::cluster";

bool isOnMBarrier(InstructionBuilder &S) { return S.has("mbarrier::complete_tx::bytes"); }

Value *flagsOf(InstructionBuilder &S) {
  return S.getInt32((isOnMBarrier(S) ? vocabulary::OnMBarrier : 0U) |
                    (S.has("reduce") || S.has("red") ? vocabulary::Reduces : 0U));
}

/// The address spaces that a copy names: its destination's, then its source's.
SmallVector<unsigned, 2> spacesOf(InstructionBuilder &S) {
  SmallVector<unsigned, 2> Spaces;
  for (const StringRef Word : S.Words)
    if (Word == "global" || Word.starts_with("shared"))
      Spaces.push_back(Word == "global" ? Global : Shared);
  return Spaces;
}

/// Checks the operands that follow the first `Fixed`, and that only stores join a bulk group.
bool isWellFormed(InstructionBuilder &S, unsigned Fixed) {
  const SmallVector<unsigned, 2> Spaces = spacesOf(S);
  const bool Fits =
      Spaces.size() == 2 && isOnMBarrier(S) == (Spaces[0] == Shared) &&
      isOnMBarrier(S) != S.has("bulk_group") && (isOnMBarrier(S) || !S.has(Multicast)) &&
      S.size() == Fixed + isOnMBarrier(S) + S.has(Multicast) + S.has("L2::cache_hint");
  if (!Fits)
    S.refuse();
  return Fits;
}

/// Emits a copy whose mbarrier is operand `Barrier`. A multicast is one copy for each block that
/// its mask names, to the same places there.
void emitCopy(InstructionBuilder &S, Op Operation, Value *Near, Value *Far, unsigned Barrier,
              ArrayRef<Value *> Rest) {
  const auto Emit = [&](Value *To, Value *Signalled) {
    SmallVector<Value *> Operands{To, Far, flagsOf(S), Signalled};
    append_range(Operands, Rest);
    S.op(Operation, Operands);
  };
  Value *Own =
      isOnMBarrier(S) ? S.pointer(Barrier, Shared) : ConstantPointerNull::get(S.getPtrTy());
  if (!S.has(Multicast))
    return Emit(Near, Own);
  constexpr unsigned MaskBits = 16;
  Value *Mask = S.CreateZExt(S.in(Barrier + 1, MaskBits), S.getInt32Ty());
  Value *Blocks = S.read({.Text = "%cluster_nctarank"}, 32);
  S.when(S.CreateIsNotNull(S.CreateLShr(Mask, Blocks)),
         [&] { vocabulary::emitUnsupported(S, "a multicast to a block outside the cluster"); });
  for (unsigned Rank = 0; Rank < MaskBits; ++Rank) {
    Value *Named = S.CreateIsNotNull(S.CreateAnd(Mask, 1U << Rank));
    S.when(S.CreateAnd(S.CreateICmpUGT(Blocks, S.getInt32(Rank)), Named), [&] {
      Value *To = S.op(Op::MapToBlock, {Near, S.getInt32(Rank)});
      Emit(To, S.op(Op::MapToBlock, {Own, S.getInt32(Rank)}));
    });
  }
}

void copyBytes(InstructionBuilder &S) {
  if (!isWellFormed(S, 3))
    return;
  const SmallVector<unsigned, 2> Spaces = spacesOf(S);
  Value *To = S.pointer(0, Spaces[0]), *From = S.pointer(1, Spaces[1]);
  emitCopy(S, Op::BulkCopy, To, From, 3, S.in(2, 32));
}

void copyBox(InstructionBuilder &S) {
  if (!isWellFormed(S, 2))
    return;
  const bool Loads = isOnMBarrier(S);
  const Operand &Tensor = S.operand(Loads ? 1 : 0);
  if (Tensor.Is != Operand::Kind::Coordinates || Tensor.Parts.size() != 2)
    return S.refuse();
  const Operand &Corner = Tensor.Parts[1];
  SmallVector<Value *> Coordinates;
  for (const Operand &Each : Corner.Parts.empty() ? ArrayRef(Corner) : ArrayRef(Corner.Parts))
    Coordinates.push_back(S.read(Each, 32));
  if (!S.has(utostr(Coordinates.size()) + "d"))
    return S.refuse();
  Coordinates.resize(vocabulary::MostTensorRank, S.getInt32(0));
  Value *Map = S.convert(S.read(Tensor.Parts[0], 64), S.getPtrTy());
  emitCopy(S, Op::TensorCopy, S.pointer(Loads ? 0 : 1, Shared), Map, 2, Coordinates);
}

void storeAsync(InstructionBuilder &S) {
  const ArrayRef<Operand> Elements = S.elements(1);
  const unsigned Width = S.type().Bits;
  if (!isOnMBarrier(S) || Width < 32 || Elements.size() * Width > 128)
    return S.refuse();
  std::array<Value *, 2> Words{S.getInt64(0), S.getInt64(0)};
  for (const auto [Index, Each] : enumerate(Elements)) {
    Value *&Word = Words[Index * Width / 64];
    Word = S.CreateOr(
        S.CreateShl(S.CreateZExt(S.read(Each, Width), S.getInt64Ty()), Index * Width % 64), Word);
  }
  S.op(Op::StoreAsync, {S.pointer(0), Words[0], flagsOf(S), S.pointer(2),
                        S.getInt32(Elements.size() * Width / 8), Words[1]});
}

Value *named(InstructionBuilder &S, ir::Queue Which) {
  return S.getInt32(static_cast<unsigned>(Which));
}

/// The operands are D, A, B and the scale of D. With 16-bit elements, the scales of A and B follow,
/// then whether A, if it is in shared memory, and B are transposed.
void multiply(InstructionBuilder &S) {
  unsigned Columns = 0;
  const auto *Shape = find_if(S.Words, [](StringRef Word) { return Word.starts_with("m64n"); });
  const bool InRegisters = S.operand(1).Is == Operand::Kind::Vector;
  const bool Transposes = Shape != S.Words.end() && Shape->ends_with("k16");
  if (Shape == S.Words.end() || Shape->drop_front(4).split('k').first.getAsInteger(10, Columns) ||
      Columns == 0 || Columns % 8 != 0 || Columns > 256 || S.has("sp") ||
      (Transposes && S.size() != (InRegisters ? 7 : 8)))
    return S.refuse();
  const auto Read = [&](unsigned Descriptor, unsigned Rows, unsigned Flag) {
    S.op(Op::MatrixOperand, {S.in(Descriptor, 64), S.getInt32(Rows),
                             Transposes ? S.CreateIsNotNull(S.in(Flag, 32)) : S.getFalse()});
  };
  S.op(Op::WarpgroupSync);
  if (!InRegisters)
    Read(1, 64, 6);
  Read(2, Columns, S.size() - 1);
  S.keep(vocabulary::ValueCall::Fresh);
}

void fenceProxy(InstructionBuilder &S) {
  const bool Both = S.Words.back() == "async";
  Value *Fence =
      S.op(Op::ProxyFence, {S.getInt1(!S.has("global")), S.getInt1(Both || S.has("global"))});
  if (Both || S.has("shared::cluster"))
    vocabulary::markClusterScope(*cast<CallInst>(Fence));
}

constexpr StringRef CopyWords = "SHARED global mbarrier::complete_tx::bytes bulk_group "
                                "multicast::cluster L2::cache_hint tile 1d 2d 3d 4d 5d";
constexpr StringRef ReduceWords = "SHARED global mbarrier::complete_tx::bytes bulk_group "
                                  "L2::cache_hint tile 1d 2d 3d 4d 5d INTEGER REAL HALF noftz "
                                  "add min max and or xor inc dec";
constexpr StringRef StoreWords = "shared::cluster mbarrier::complete_tx::bytes INTEGER REAL v2 v4 "
                                 "weak relaxed cluster add min max and or xor inc dec";

constexpr Rule Rules[] = {
    {"cp.async.bulk", 3, 6, CopyWords, copyBytes},
    {"cp.reduce.async.bulk", 3, 5, ReduceWords, copyBytes},
    {"cp.async.bulk.tensor", 2, 5, CopyWords, copyBox},
    {"cp.reduce.async.bulk.tensor", 2, 3, ReduceWords, copyBox},
    {"cp.async.bulk.prefetch", 1, 4, "ANY", nothing},
    {"cp.async.bulk.commit_group", 0, 0, "",
     [](InstructionBuilder &S) { S.op(Op::CopyCommit, named(S, ir::Queue::Bulk)); }},
    {"cp.async.bulk.wait_group", 1, 1, "read",
     [](InstructionBuilder &S) {
       S.op(Op::CopyWait,
            {S.in(0, 32), named(S, S.has("read") ? ir::Queue::BulkReads : ir::Queue::Bulk)});
     }},
    {"st.async", 3, 3, StoreWords, storeAsync},
    {"red.async", 3, 3, StoreWords, storeAsync},

    {"wgmma.mma_async", 4, 8, "ANY", multiply},
    // This orders only registers.
    {"wgmma.fence", 0, 0, "sync aligned", [](InstructionBuilder &S) { S.op(Op::WarpgroupSync); }},
    {"wgmma.commit_group", 0, 0, "sync aligned",
     [](InstructionBuilder &S) {
       S.op(Op::WarpgroupSync);
       S.op(Op::CopyCommit, named(S, ir::Queue::Matrices));
     }},
    {"wgmma.wait_group", 1, 1, "sync aligned",
     [](InstructionBuilder &S) {
       S.op(Op::WarpgroupSync);
       S.op(Op::CopyWait, {S.in(0, 32), named(S, ir::Queue::Matrices)});
     }},

    {"fence.proxy.async", 0, 0, "SHARED global", fenceProxy},
    {"fence.mbarrier_init", 0, 0, "release cluster",
     [](InstructionBuilder &S) { S.op(Op::SetupFence); }},
    // This matters only for a map that the kernel writes, which the lowering refuses.
    {"fence.proxy.tensormap::generic", 0, 2, "SCOPE acquire release", nothing},
};

} // namespace

ArrayRef<Rule> pipelineRules() { return Rules; }

} // namespace gpurace::frontend::ptx
