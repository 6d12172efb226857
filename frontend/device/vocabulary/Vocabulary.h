// The language of a normalised kernel, which the prover and the runtime check both read.
//
// A normalised kernel is one LLVM function in loop-simplify and LCSSA form, with no `switch`, no
// `invoke` and no constant expression that needs more than an offset from a global. It holds:
//  - plain instructions. Atomics and fences are LLVM's own, with CUDA's true order and scope;
//  - `llvm.memcpy`, `llvm.memmove` and `llvm.memset`;
//  - calls of the operations below;
//  - calls that only compute a value (see `ValueCall`). These stay as Clang wrote them, so that a
//    GPU can run them.
// Casts between address spaces, and between pointers and integers, keep the address. A shared
// address fits 32 bits. A function's address is a small integer from 1 up, and an indirect call
// has become branches on it. A struct passed by value is only read. An undefined value is a
// `freeze` of poison.
#pragma once

#include "ir/Machine.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/IR/LLVMContext.h"

#include <optional>

namespace llvm {
class CallInst;
class Instruction;
class IRBuilderBase;
class Value;
} // namespace llvm

namespace gpurace::vocabulary {

/// Operands that select a meaning (a register, a flag) are constants. A mask of lanes has the
/// target's width, though it is shown as an `i32` here.
enum class Op {
  /// i32 (i32 Register)
  ReadRegister,
  /// void (i32 id, i32 threads). Zero threads means the whole block, as in `__syncthreads`.
  Barrier,
  /// void (i32 id, i32 threads)
  BarrierArrive,
  /// i32 (i32 id, i32 threads, i1 predicate): a barrier that counts the true predicates.
  BarrierCount,
  /// void (i32 mask)
  WarpSync,
  /// i32 (i32 mask, i32 value, i32 source lane from 0 to 31)
  Shuffle,
  /// i32 (i32 mask, i1 predicate)
  Ballot,
  /// i32 (i32 mask, i64 value): the lanes that hold the same value.
  Match,
  /// i32 (i32 mask): the lane that `elect.sync` picks, which is always the same for one mask.
  Elect,
  /// i32 (i32 mask, i32 Reduction, i32 value)
  WarpReduce,
  /// i32 ()
  ActiveMask,
  /// void (i1 releases)
  ClusterArrive,
  /// void (i1 acquires)
  ClusterWait,
  /// void ()
  GridSync,
  /// ptr (ptr shared, i32 rank): the same place in another block of the cluster.
  MapToBlock,
  /// i1 (ptr, i32 ir::Space), where the answer is not known when compiling. It stands for `::cta`
  /// and `::cluster` alike, so it is open whether another block's memory is shared.
  InSpace,
  /// void (ptr to, ptr from, i32 bytes written, i32 bytes read). The rest is written as zero.
  CopyAsync,
  /// void (ptr to, ptr from, i32 TransferFlags, ptr mbarrier, i32 bytes): `cp.async.bulk`.
  BulkCopy,
  /// void (ptr shared, ptr map, i32 TransferFlags, ptr mbarrier, i32 x 5 coordinates): copies a box
  /// of a tensor. With an mbarrier it loads the box, and without one it stores it.
  TensorCopy,
  /// void (ptr to, i64 low, i32 TransferFlags, ptr mbarrier, i32 bytes, i64 high): `st.async`.
  StoreAsync,
  /// void (i64 descriptor, i32 rows, i1 transposed): `wgmma` reads this matrix in shared memory.
  /// It is one access for the warpgroup, from any thread's call to any thread's wait.
  MatrixOperand,
  /// void (i32 ir::Queue)
  CopyCommit,
  /// void (i32 groups, i32 ir::Queue): waits until only that many of the newest committed groups
  /// are pending.
  CopyWait,
  /// void (ptr mbarrier, i1 counts): arrives once the thread's earlier copies are done. Unless it
  /// counts, the phase first expects one more arrival.
  CopyArrive,
  /// void (ptr, i32 expected arrivals)
  MBarrierInit,
  /// void (ptr, i32 bytes): the current phase also waits for so many bytes of copies.
  MBarrierExpect,
  /// i64 token (ptr, i32 arrivals, i1 releases, i1 drops)
  MBarrierArrive,
  /// void (ptr, i64 token, i1 acquires): blocks until the token's phase is complete.
  MBarrierWait,
  /// void (ptr, i32 parity, i1 acquires): blocks while the current phase has that parity.
  MBarrierWaitParity,
  /// void (ptr, i32 rows, i32 bytes in a row, i64 bytes between rows): this lane's part in the
  /// footprint of the matrix instruction that follows, which is a `Fresh` value call. Two such
  /// accesses by one warp are ordered, but the rows of one store are not.
  MatrixRead,
  MatrixWrite,
  /// void (ptr): the 16 bytes that this lane names to `ldmatrix` or `stmatrix`. Other lanes move
  /// them, so only a sync of the whole warp orders them, even with this lane's own accesses.
  RowRead,
  RowWrite,
  /// void (): a matrix instruction, which all lanes of the warp must run together. It comes before
  /// the footprint, and orders nothing.
  MatrixSync,
  /// void (): the same for the four warps of a warpgroup.
  WarpgroupSync,
  /// void (i1 shared, i1 global): `fence.proxy.async` for those spaces.
  ProxyFence,
  /// void (): `fence.mbarrier_init`, which releases only the thread's `MBarrierInit`s.
  SetupFence,
  /// void (ptr to, ptr from, i64 bytes, i64 event): one copy for the block, which each of its
  /// threads starts. It is over for a thread that has waited for its event.
  GroupCopy,
  /// void (i64 event)
  GroupWait,
  /// ptr (i64 handle, i32 x in bytes, i32 y, i32 z): a surface's cell, at the offset
  /// `x + y * SurfaceRow + z * SurfaceLayer`.
  SurfaceCell,
  /// i32 (i64 handle, i32 axis): the largest coordinate that a surface has. For x it is the last
  /// byte. It is never negative.
  SurfaceLast,
  /// void (i1): a fact that the code states.
  Assume,
  /// void (ptr array, i32 Contents, i32 bytes in an element, i1 unsigned)
  AssumeContents,
  /// void (i64 stride, i64 count, i32 Axis)
  AssumeAxis,
  /// void (ptr, i32 how many more follow): one of some pointers that lead to different buffers.
  /// With -1, it is about all pointers.
  AssumeSeparate,
  /// void (ptr map, i32 bytes): the size of a tensor map's box.
  AssumeBox,
  /// void (ptr, i64 bytes): how much memory lies behind a pointer.
  AssumeExtent,
  /// i64 (i64): the value in any other thread. Only an `Assume` uses it.
  InOtherThread,
  /// void (): a failed `assert` or a trap. `unreachable` follows.
  Trap,
  /// void (): a `return` statement of the kernel itself, or PTX's `exit`.
  Return,
  /// void (): what is not modelled; see `unsupportedReason`.
  Unsupported,
};

/// The first five are followed by their y and z. The other special registers derive from these.
enum class Register {
  ThreadIdx = 0,
  BlockDim = 3,
  BlockIdx = 6,
  GridDim = 9,
  ClusterDim = 12,
  Lane = 15,
  WarpSize = 18,
};

enum class Reduction { Add, SignedMin, SignedMax, UnsignedMin, UnsignedMax, And, Or, Xor };

enum TransferFlags : unsigned {
  /// Its bytes count on the mbarrier. Otherwise it joins the thread's next bulk group.
  OnMBarrier = 1,
  /// It updates each element atomically.
  Reduces = 2,
};

/// `Lengths` completes the `Disjoint` before it.
enum class Contents { Distinct, Sorted, DistinctIfUsed, Disjoint, Within, Bounded, Lengths };

/// The first or a further axis of a tensor whose elements do not overlap, or the one that the
/// elements of the `Within` or `Bounded` before it are indices along.
enum class Axis { Further, First, OfIndices };

/// No `x` reaches the next row, and no surface with layers has 2^16 rows.
constexpr int64_t SurfaceRow = int64_t{1} << 32;
constexpr int64_t SurfaceLayer = int64_t{1} << 48;

/// No buffer lies below this address, which leaves room for null and for function addresses.
constexpr uint64_t LowestAddress = 4096;

std::optional<Op> opOf(const llvm::Value &V);
llvm::CallInst *emit(llvm::IRBuilderBase &Builder, Op Operation,
                     llvm::ArrayRef<llvm::Value *> Operands = {});
/// An operation on lanes, for a target whose masks have 64 bits.
llvm::CallInst *emitWide(llvm::IRBuilderBase &Builder, Op Operation,
                         llvm::ArrayRef<llvm::Value *> Operands = {});
bool isWide(const llvm::CallInst &Call);
/// The value of a call's constant operand.
unsigned selector(const llvm::CallInst &Call, unsigned Operand);

/// `Reason` completes "the proof stopped at", as in "the PTX instruction 'wgmma.mma_async'".
llvm::CallInst *emitUnsupported(llvm::IRBuilderBase &Builder, llvm::StringRef Reason);
llvm::StringRef unsupportedReason(const llvm::CallInst &Call);

/// PTX's `barrier` without `.aligned`, at which threads may meet from different calls.
void markUnaligned(llvm::CallInst &Barrier);
bool isUnaligned(const llvm::CallInst &Barrier);

/// An arrival at an mbarrier, or a wait, with the scope `.cluster` and not `.cta`.
void markClusterScope(llvm::CallInst &Use);
bool hasClusterScope(const llvm::CallInst &Use);

/// The PTX instruction behind a shuffle, vote, `match` or `redux`, such as `shfl.up`. Lanes
/// meet only at equal ones.
void markInstruction(llvm::CallInst &Collective, llvm::StringRef Name);
llvm::StringRef instructionOf(const llvm::CallInst &Collective);

/// A sync or a collective of those lanes in its mask that reach this very call.
void markNonUniform(llvm::CallInst &OfLanes);
bool isNonUniform(const llvm::Instruction &I);

/// Stands for the memory that an atomic's cell lies in.
constexpr ir::SpaceSet OwnSpace = ~0U;
/// A barrier, a warp sync, a fence or an atomic that orders only this memory.
void markOrders(llvm::Instruction &I, ir::SpaceSet Spaces);
ir::SpaceSet ordersOf(const llvm::Instruction &I);

/// Starts the names of the shared variables through which built-in functions pass values. No check
/// looks at their accesses.
constexpr llvm::StringLiteral ScratchPrefix = "gpurace.scratch.";

/// A load through the read-only cache (`ld.global.nc`), which may miss any write of the launch.
void markNonCoherent(llvm::Instruction &Load);
bool isNonCoherent(const llvm::Instruction &I);

/// A call that touches no memory that a kernel can write, and orders nothing.
enum class ValueCall {
  /// A function of its operands: `llvm.smin`, `__nv_expf`, a texture fetch, one PTX instruction.
  Pure,
  /// Any value, each time anew: a clock, `printf`, `mma`.
  Fresh,
  /// A bodiless function that `--gpuverify` takes to have no effect. Its value is fresh.
  Assumed,
};
void markValueCall(llvm::CallInst &Call, ValueCall Kind);
std::optional<ValueCall> valueCallOf(const llvm::Value &V);

llvm::SyncScope::ID syncScope(llvm::LLVMContext &Context, ir::Scope Reach);
/// The scope of an atomic instruction or a fence.
ir::Scope scopeOf(const llvm::Instruction &I);

} // namespace gpurace::vocabulary
