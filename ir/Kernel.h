// What one symbolic thread of a kernel does: its accesses and syncs, in a tree of loops.
//
//     for (i = tid; i < n; i += 64)   loop k
//       a[i] = 0;                       write 4 bytes of a at 4 * tid + 256 * k if n > tid + 64 * k
//
// Guards are exact, since a weaker one would be safe on an access but not on the barrier that
// protects it. A value that is not modelled becomes an uninterpreted function: see `Unknown`.
// A second thread is the same kernel with other indices and loop counters.
// KernelVerify.h checks the invariants that the comments here state.
#pragma once

#include "ir/Expr.h"
#include "ir/Finding.h"

#include <map>
#include <set>

namespace gpurace::ir {

struct Geometry {
  Target Machine = Nvptx;
  /// An index is the constant 0 on an axis of size 1, and otherwise a variable.
  std::array<Expr, 3> ThreadIdx, BlockIdx, BlockDim, GridDim;
  Dim3 Cluster = {1, 1, 1};
  /// The linear index in the block, from which warps are formed: `x + dim.x * (y + dim.y * z)`.
  Expr Rank;
  /// Each index is below its size, and the target can launch those sizes.
  Expr Legal;

  Expr blockSize() const { return BlockDim[0] * BlockDim[1] * BlockDim[2]; }
  Expr gridSize() const { return GridDim[0] * GridDim[1] * GridDim[2]; }
  Int clusterSize() const { return Int{Cluster[0]} * Cluster[1] * Cluster[2]; }
  Expr lane() const { return mod(Rank, Machine.WarpSize); }
  Expr warp() const { return div(Rank, Machine.WarpSize); }
  Expr rankInCluster() const;
  /// The `threadIdx` of the thread whose rank is `Other`.
  std::array<Expr, 3> threadOfRank(Expr Other) const;
};

struct Loop {
  const Loop *Parent = nullptr;
  /// A variable that numbers the iterations from 0. Its range covers all of them.
  Expr Counter;
  /// The steps inside have positions with `Begin <= Position < End`.
  unsigned Begin = 0, End = 0;
  /// The counter in the iteration that exits: `max(n, 0)` for `for (i = 0; i < n; ++i)`. Null
  /// unless the loop uses an atomic's result, or has a sync that is not a block's or a warp's.
  Expr Last;
  /// The thread reaches this iteration and takes the back edge. Null unless the loop has a sync.
  Expr Goes;
  /// For an inner loop that resumes its counter, as in `for (; k < end; ++k) commit();`: the back
  /// edges that it took in earlier iterations of its parent. Null for any other loop, and for one
  /// that may sync in the iteration that exits.
  Expr Earlier;
};

/// A loop and those around it, outermost first.
llvm::SmallVector<const Loop *, 4> nest(const Loop *Innermost);

/// An instruction's place in the kernel. It runs at most once for each thread and set of counters.
struct Step {
  SiteId Site = 0;
  /// Program order, among steps in the same iteration of every loop around both.
  unsigned Position = 0;
  /// The innermost loop around it, or null.
  const Loop *In = nullptr;
  /// Whether the thread runs it at these counters.
  Expr Guard;
};

inline bool contains(const Loop &Outer, const Step &Inner) {
  return Outer.Begin <= Inner.Position && Inner.Position < Outer.End;
}

/// A buffer. For `float **rows`, `rows` is one object, and all the `rows[i]` together are another.
struct Object {
  /// The parameter or variable that leads to it. The path from there is in each `Place`.
  ObjectRef Root;
  Space Where = Space::Global;
  /// The target of pointers of unknown origin. It may be any memory, and its offsets are addresses.
  bool Untraced = false;
  /// The first value of a flag or counter in it: 3 for `__device__ int turn = 3;`, and assumed to
  /// be 0 in the host's buffers. Empty where no one value is known.
  std::optional<Int> Initial = 0;
  /// In bytes, or null where it is not known.
  Expr Size;
  bool IsImage = false;
  /// Values pass through it in a built-in function, which keeps its own accesses apart.
  bool IsScratch = false;

  /// What a sync must order to order its accesses. Empty for one that no check looks at.
  SpaceSet spaces() const;
};

/// Where a pointer points.
struct Place {
  const Object *In = nullptr;
  /// The offset of each pointer loaded on the way from the root: `{8 * i}` for `rows[i][j]`.
  llvm::SmallVector<Expr, 1> Path;
  /// The address of the buffer.
  Expr Base;
  /// In bytes.
  Expr Offset;
  /// After `map_shared_rank`, the rank in the cluster of the block that it names. Otherwise null.
  Expr Owner;

  /// Missing where the path to it is no constant.
  std::optional<ObjectRef> buffer() const;
  /// Whether it may lie in this buffer, or in one that a pointer there leads to.
  bool mayBeBehind(const ObjectRef &Buffer) const;
  bool mayBeIn(const ObjectRef &Buffer) const {
    return Path.size() == Buffer.Path.size() && mayBeBehind(Buffer);
  }
};

/// What an atomic access does to its cell.
enum class Update { None, Load, Store, Add, WrappingIncrement, Exchange, CompareExchange, Other };

/// An atomic update that does nothing once an equal one has been made: an `or`, an `and`, a minimum
/// or a maximum.
struct Absorption {
  /// Equal for two updates of one kind.
  unsigned Operation = 0;
  /// Null where the result is unused. `Changes` is a test of that result.
  Expr Operand, Changes;
};

/// One side of a branch, for lock-step warps.
struct Arm {
  /// An index into `Kernel::Forks`.
  unsigned Fork = 0;
  bool Taken = false;
};

struct Access : Step {
  Place At;
  Expr Size;
  /// The address is a multiple of this.
  unsigned Alignment = 1;
  bool Writes = false;
  bool Volatile = false;
  /// As in `cp.async`: it happens at any time from here to the wait that covers it.
  bool Async = false;
  Queue Completes = Queue::Copies;
  /// A bulk copy or a `wgmma`, which sees a plain write only through a proxy fence.
  bool AsyncProxy = false;
  /// The whole tile of a `wmma` load or store, since any lane may move any element.
  bool Matrix = false;
  /// A row of `ldmatrix` or `stmatrix`: this lane names it, and other lanes move its bytes.
  bool Row = false;
  /// A load such as `__ldg`, to which no sync makes a write visible.
  bool NonCoherent = false;
  /// The `old = *p` before an `atomicCAS` loop on `p`, where `old` has no other use.
  bool SeedsCas = false;
  Update Atomic = Update::None;
  /// The scope of an atomic.
  Scope Reach = Scope::Thread;
  bool Acquires = false, Releases = false;
  /// A compare-and-swap that fails does not acquire.
  bool OnlyIfSwapped = false;
  /// The memory that it acquires or releases.
  SpaceSet Orders = AllSpaces;
  /// For a copy of the whole block: the number of its event.
  Expr Event;
  /// For an integer atomic, as in `Result = atomicCAS(p, Expected, Operand)`. Each is null where it
  /// is absent, unused or not followed.
  Expr Result, Operand, Expected;
  std::optional<Absorption> Absorbs;
  /// The assumption on inner subscripts: `0 <= j < 8` for `s[i][j]` in `s[4][8]`, with `j` loaded.
  Expr InBounds;
  /// A likely precondition, or null: `n <= 8` when that access is under `if (j < n)`.
  Expr SizesFit;
  /// For a store at a loaded index: the loads that it adds to, or whose value decides on it, as in
  /// `a[i] += x`, `a[i] = min(a[i], x)` and `if (x < a[i]) a[i] = x`.
  llvm::SmallVector<SiteId, 0> Updates;
  /// The bits that a plain store writes. They seldom matter and can be costly, so this is null
  /// unless an atomic may read them or `LowerOptions::StoredValues` asks for them.
  Expr Stored;
  /// For a load of shared memory: its value can reach an output, an address or a branch. Null
  /// unless uninitialised reads are sought.
  Expr Matters;
  /// The branches that it lies in, whose lanes have not reconverged.
  llvm::SmallVector<Arm, 0> Arms;

  bool isAtomic() const { return Atomic != Update::None; }
  Action action() const {
    return !Writes ? Action::Read : isAtomic() ? Action::Atomic : Action::Write;
  }
};

/// A 32-bit integer on the way to an access. Its site is the operator's, and its offset is the
/// value that it would have if it could not overflow.
struct Arithmetic : Access {
  bool IsSigned = false;
  /// Signed overflow is undefined, while an unsigned value may well pass below zero and come back.
  bool HasFloor = false;
  /// The offset of the access. Null for one in a later iteration.
  Expr Bytes;
};

struct Sync : Step {
  enum class Kind {
    /// `__syncthreads`.
    Block,
    Warp,
    Grid,
    ClusterArrive,
    ClusterWait,
    /// `bar.sync` with a count of threads.
    Named,
    NamedArrive,
    MBarrierInit,
    MBarrierArrive,
    MBarrierWait,
    MBarrierWaitParity,
    /// `mbarrier.expect_tx`.
    MBarrierExpect,
    /// The accesses of this site complete on the mbarrier, with `Count` bytes.
    Transfer,
    Fence,
    /// `fence.proxy.async` and `fence.mbarrier_init`.
    ProxyFence,
    SetupFence,
    /// The commit and the wait of a queue's groups, and `cp.async.mbarrier.arrive`.
    CopyCommit,
    CopyWait,
    CopyArrive,
    /// A shuffle, vote, `match` or `redux`. It waits for the lanes of its mask to come to the same
    /// instruction, from whichever call, and orders nothing.
    Collective,
    /// A matrix instruction, which waits for the whole warp and orders nothing. With a `Count`, it
    /// waits for a warpgroup of that many threads.
    Matrix,
    /// Starts a child grid. The `Async` accesses from here to the next sync are the child's, and no
    /// wait covers them.
    Launch,
    /// A `return` of the kernel itself, an `exit` or a trap.
    Return,
  };
  Kind Is = Kind::Block;
  /// A mask of lanes, a barrier's id (null for `__syncthreads`), an mbarrier's token or parity, the
  /// number of groups that a wait leaves pending or its event, or a launch's stream (Streams.h).
  Expr Operand;
  /// Threads of a named barrier, arrivals or bytes at an mbarrier, or the lane that a shuffle
  /// reads.
  Expr Count;
  /// The mbarrier, for the kinds that have one.
  Place At;
  /// The scope of a fence, or of an arrival or a wait at an mbarrier.
  Scope Reach = Scope::Block;
  /// For a commit or a wait of groups.
  Queue Of = Queue::Copies;
  bool Acquires = true, Releases = true;
  /// It changes how many arrivals the mbarrier expects: `mbarrier.arrive_drop`, or
  /// `cp.async.mbarrier.arrive` without `.noinc`.
  bool Adjusts = false;
  /// For a collective: which one, such as `shfl.up`. A named barrier has one if it is a wide
  /// tile's.
  llvm::StringRef Instruction;
  /// For a collective: the kernel's expressions use its value. That value is right only if the
  /// lanes of the mask meet at this very call, which the analysis has to prove. The same goes for a
  /// barrier or a warp sync across which a scan is followed, and all threads of its group.
  bool Followed = false;
  /// As in `__syncwarp(__activemask())`, with no branch between the two calls. Those lanes meet by
  /// definition, but which they are is unknown, so it orders nothing.
  bool Converged = false;
  /// It is made by those lanes of the mask that reach this very call, so it cannot diverge.
  bool NonUniform = false;
  /// For a barrier: the thread has exited before this instance, so the others do not wait for it.
  /// `tid >= n` after `if (tid >= n) return;`.
  Expr Left;
  /// The memory whose accesses it orders.
  SpaceSet Orders = AllSpaces;
};

/// A conditional branch. They are recorded only for lock-step warps.
struct Fork : Step {
  Expr Condition;
  /// Its arms reconverge before the back edge of any loop around it.
  bool JoinsInIteration = true;
};

/// Holds for every thread, wherever its guard does.
struct Fact : Step {
  Expr Holds;
  /// From an `assert` or an annotation. Otherwise the language implies it: a divisor is not 0.
  bool Stated = true;
  /// It holds for every pair of threads, and names the second one's values with `InOther`.
  bool OfPairs = false;
};

/// An array of integers that the kernel only reads.
struct IndexArray {
  Place At;
  unsigned ElementSize = 0;
  bool Unsigned = false;
  /// The unsigned elements are only used as offsets, which are assumed to fit the signed range.
  bool Fits = false;
};

/// What an annotation says of an array's elements.
struct ContentsFact {
  enum class Kind {
    Distinct,
    /// They never fall.
    Sorted,
    /// Two that are both used in addresses differ. Padding that a guard skips may repeat.
    DistinctIfUsed,
    /// Each starts a segment, and no two segments overlap.
    Disjoint,
    /// Those that are used in addresses are from 0 to `Count - 1`.
    Within,
    /// None is above `Count`.
    Bounded,
  };
  Kind Says = Kind::Distinct;
  IndexArray Of;
  /// The lengths of the segments. Without them, a segment is all that is accessed from its start.
  std::optional<IndexArray> Lengths;
  Expr Count;
};

/// An annotation that the elements of a strided tensor do not overlap, in any order of its axes:
/// no two choices of an index along each axis give the same sum of index times stride.
struct LayoutFact {
  struct Axis {
    Expr Stride, Count;
    bool operator==(const Axis &) const = default;
  };
  /// The first is the dense row, whose stride is 1.
  llvm::SmallVector<Axis, 4> Axes;
  bool operator==(const LayoutFact &) const = default;
};

/// An uninterpreted function that stands for a value. Its operands say what the value varies by:
/// all threads of a block agree on `f(k, blockIdx.x)` in iteration `k`.
struct Unknown {
  enum class Role {
    /// Memory that the kernel never writes. The last operand is the offset.
    Input,
    /// Memory that it may write. The last operand is the offset.
    Load,
    AtomicResult,
    /// Marks its operand as the value in a second thread.
    InOther,
    Approximation,
  };
  Role Is = Role::Approximation;
  SiteId Site = 0;
  /// Completes "the analysis does not follow".
  std::string What;
  /// For `Input` and `Load`: `Size` bytes of `From`. The operands end in the path and the offset.
  const Object *From = nullptr;
  unsigned PathLength = 0;
  unsigned Size = 0;
  /// Every load reads it as a float, so the bits that a model picks are of no use to a witness.
  bool Float = true;
  /// For an `Input` that is a whole element of an array of integers, as a statement would see it.
  std::optional<IndexArray> ElementOf;
  /// The function as it was first applied, such as `f(k, threadIdx.x)`. The expressions below are
  /// in the same variables, and stay true when those are replaced in all of them alike.
  Expr Pattern;
  /// What is known of it, or null: `f(k) == (k == 0 ? start : f(k - 1) + step)`.
  Expr Holds;
  /// Where set, the function grows along its operand number `Along`: `f(j) >= Next` for `j > k`.
  Expr Next;
  unsigned Along = 0;
  /// For a ballot: the vote of the thread's own lane.
  Expr Vote;
  /// For a `match` or `__activemask`: the guard of the call. A lane is in the resulting set if this
  /// holds for it, and it applies the function to the same operands.
  Expr Joins;
};

/// A scalar that the host supplies.
struct Parameter {
  /// The parameter itself. With `InMemory`, the struct passed by value or other read-only memory
  /// that holds the scalar at `Offset`.
  ObjectRef Of;
  bool InMemory = false;
  int64_t Offset = 0;
  unsigned Size = 0;
  bool IsPointer = false, IsFloat = false;
  std::string Name;
  Expr Value;
  /// The largest constant that the kernel subtracts from it, or 0.
  Int Subtracted = 0;
};

/// That the host computes an argument or a size of the launch.
struct Definition {
  Expr Input, Value;
};

/// Two arguments that alias, as in `k<<<g, b>>>(p, p + 4)`: `Pointer == Target + Offset` in bytes.
struct SharedBuffer {
  ObjectRef Pointer, Target;
  Expr Offset;
  /// The lines of host code that link them.
  std::vector<Location> Made;
};

/// As `PossibleAlias`. A side that is missing stands for any pointer.
struct PossibleOverlap {
  std::optional<Pointers> First, Second;
  Expr When;
};

/// An integer that the host has stored.
struct HostCell {
  ObjectRef In;
  int64_t Offset = 0;
  unsigned Size = 0;
  Expr Value;
};

/// A tensor map that nothing describes, whose box was guessed from the bytes that its barrier
/// expects.
struct GuessedBox {
  ObjectRef In;
  int64_t Offset = 0;
  Int Bytes = 0;
  SiteId Site = 0;
};

/// The bytes of one buffer, from `Start.Offset` to before `End`.
struct Extent {
  enum class Origin {
    Declared,
    /// The host allocates it, or gives it with the launch.
    Allocated,
    /// It comes from outside, as a tensor's does, and need have nothing to do with the launch.
    Passed,
  };
  Place Start;
  Expr End;
  Origin From = Origin::Declared;
  Location Where;
};

/// A launch's sizes as the host computes them. The kernel's own geometry is always legal, so these
/// share no variable with it.
struct RequestedLaunch {
  struct Limit {
    /// Completes "it asks for N".
    std::string Unit;
    Expr Value, Most;
    /// Completes "the limit is M".
    std::string Source;
  };
  /// Null along an open axis.
  std::array<Expr, 3> BlockDim, GridDim;
  std::vector<Limit> Limits;
  Expr Facts;
  Stack Site;
};

struct Kernel {
  Geometry Shape;
  std::vector<Parameter> Parameters;
  std::vector<SharedBuffer> SharedBuffers;
  std::vector<PossibleOverlap> PossibleOverlaps;
  /// What a run has to start with. A variable with no fill holds its initialiser.
  std::vector<HostCell> HostCells;
  std::vector<std::pair<ObjectRef, std::optional<Fill>>> Fills;
  /// What the host code shows of sizes and arguments.
  std::vector<Expr> LaunchFacts;
  /// Each is among those facts too.
  std::vector<Definition> Definitions;
  std::deque<Object> Objects;
  std::deque<Loop> Loops;
  /// These four are sorted by position.
  std::vector<Access> Accesses;
  std::vector<Sync> Syncs;
  std::vector<Fork> Forks;
  std::vector<Fact> Facts;
  std::vector<ContentsFact> Contents;
  std::vector<LayoutFact> Layouts;
  std::vector<GuessedBox> GuessedBoxes;
  /// Each of these four is filled only for the check that needs it. The first has the accesses to
  /// the thread's own arrays.
  std::vector<Access> Locals;
  std::vector<Extent> Extents;
  std::vector<Arithmetic> Indices;
  RequestedLaunch Requested;
  /// The lane that `elect.sync` picks in a whole warp, as a variable. Null if there is none.
  Expr Elected;
  /// By the symbol's id.
  std::map<unsigned, Unknown> Unknowns;
  /// Operations that are not modelled, each with its reason.
  std::vector<std::pair<Step, std::string>> Unsupported;
  std::set<Assumption> Assumed;
  /// Every path ends in a trap. The kernel then has no steps.
  bool AlwaysTraps = false;
  /// It makes addresses in other blocks of its cluster, so an untraced pointer may be one.
  bool MapsToPeers = false;

  /// Whether some sync or atomic orders only part of memory.
  bool ordersInPart() const;
  /// Null unless the expression applies one of `Unknowns`.
  const Unknown *unknown(Expr Application) const;
};

llvm::raw_ostream &operator<<(llvm::raw_ostream &Out, const Kernel &K);

/// What a sync must order to keep two accesses apart. Empty where they cannot race.
inline SpaceSet commonSpaces(const Access &A, const Access &B) {
  return A.At.In->spaces() & B.At.In->spaces();
}

/// Whether two accesses by any threads could share a byte, by their objects and strides alone.
bool mayOverlap(const Access &A, const Access &B);

} // namespace gpurace::ir
