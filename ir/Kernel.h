// What one symbolic thread of a kernel does: its accesses and syncs, in a tree of loops.
//
// A guard is exact. What is not modelled is an unknown function in the place of a value, never a
// weaker guard, because a guard counts both for an access and for the barrier that protects it.
// A second thread is the same kernel with other indices and loop counters.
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
  /// The thread's place in its block, by which warps are formed.
  Expr Rank;
  /// Keeps the indices below the sizes, and the sizes legal.
  Expr Legal;

  Expr blockSize() const { return BlockDim[0] * BlockDim[1] * BlockDim[2]; }
  Expr gridSize() const { return GridDim[0] * GridDim[1] * GridDim[2]; }
  Expr lane() const { return mod(Rank, Machine.WarpSize); }
  Expr warp() const { return div(Rank, Machine.WarpSize); }
  Expr rankInCluster() const;
  /// The indices of the thread of this block that has another rank.
  std::array<Expr, 3> threadOfRank(Expr Other) const;
};

struct Loop {
  const Loop *Parent = nullptr;
  /// Counts iterations from 0. No iteration lies outside its range.
  Expr Counter;
  /// The positions of its steps, with the end left out.
  unsigned Begin = 0, End = 0;
  /// For a loop that syncs: the counter in the iteration that leaves it, and the condition that an
  /// iteration is reached and followed by another.
  Expr Last, Goes;
  /// For one that goes on where it stopped, and syncs only on its way to another iteration: how
  /// often it has gone on in the iterations of its parent before this one.
  Expr Earlier;
};

/// The loops around a place, outermost first.
llvm::SmallVector<const Loop *, 4> nest(const Loop *Innermost);

struct Step {
  SiteId Site = 0;
  /// Of two steps in one iteration of every loop around both, the lower comes first.
  unsigned Position = 0;
  const Loop *In = nullptr;
  /// Whether the thread makes this step at these counters.
  Expr Guard;
};

inline bool contains(const Loop &Outer, const Step &Inner) {
  return Outer.Begin <= Inner.Position && Inner.Position < Outer.End;
}

/// Some address spaces, a bit for each.
using SpaceSet = unsigned;
constexpr SpaceSet setOf(Space Where) { return 1U << static_cast<unsigned>(Where); }
constexpr SpaceSet AllSpaces = setOf(Space::Global) | setOf(Space::Shared);

/// A buffer, or all the buffers whose pointers the host stored in another object.
struct Object {
  /// Without a path: an access has its own.
  ObjectRef Root;
  Space Where = Space::Global;
  /// Stands for all memory, to a pointer that could not be traced. An offset is then an address.
  bool Untraced = false;
  /// What each integer in it starts at if it is a flag or a counter. None where they differ.
  std::optional<Int> Initial = 0;
  /// In bytes, or null where it is not known.
  Expr Size;
};

/// Where a pointer points.
struct Place {
  const Object *In = nullptr;
  /// The offsets of the pointers that lead from the root to the buffer.
  llvm::SmallVector<Expr, 1> Path;
  /// The address of the buffer.
  Expr Base;
  Expr Offset;
  /// For shared memory of another block, that block's rank in the cluster.
  Expr Owner;
};

/// What an atomic access does to its cell.
enum class Update { None, Load, Store, Add, WrappingIncrement, Exchange, CompareExchange, Other };

/// One side of a branch, for lock-step warps.
struct Arm {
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
  /// Happens at some time until a wait covers it.
  bool Async = false;
  /// One lane's part of a matrix instruction.
  bool Matrix = false;
  /// A row of `ldmatrix` or `stmatrix`: this lane names it, and other lanes move its bytes.
  bool Row = false;
  /// A load such as `__ldg`, to which no sync makes a write visible.
  bool NonCoherent = false;
  /// A read that only gives an `atomicCAS` loop its first guess.
  bool SeedsCas = false;
  Update Atomic = Update::None;
  Scope Reach = Scope::Thread;
  bool Acquires = false, Releases = false;
  /// For an atomic on an integer: what it reads, its operand, and what it compares with.
  Expr Result, Operand, Expected;
  /// Inner subscripts that are taken to stay in their dimensions.
  Expr InBounds;
  /// Where a guard bounds an inner subscript by a size: that the size fits the dimension. Or null.
  Expr SizesFit;
  /// The bits that a plain store writes. They seldom matter and can be costly, so this is null
  /// unless an atomic may read them or `LowerOptions::StoredValues` asks for them.
  Expr Stored;
  llvm::SmallVector<Arm, 0> Arms;

  bool isAtomic() const { return Atomic != Update::None; }
  Action action() const {
    return !Writes ? Action::Read : isAtomic() ? Action::Atomic : Action::Write;
  }
};

struct Sync : Step {
  enum class Kind {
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
    Fence,
    CopyCommit,
    CopyWait,
    CopyArrive,
    /// A shuffle, vote, `match` or `redux`. It waits for the lanes of its mask to come to the same
    /// instruction, from whichever call, and orders nothing.
    Collective,
    /// A matrix instruction, which waits for the whole warp and orders nothing.
    Matrix,
    Return,
  };
  Kind Is = Kind::Block;
  /// A mask, a barrier's id, a token, a parity, or a number of pending groups.
  Expr Operand;
  /// Threads of a named barrier, arrivals at an mbarrier, or the lane that a shuffle reads.
  Expr Count;
  /// An mbarrier.
  Place At;
  Scope Reach = Scope::Block;
  bool Acquires = true, Releases = true;
  /// An arrival that lowers the count of later phases, or a copy's arrival that raises this one's.
  bool Adjusts = false;
  /// For a collective: which one, such as `shfl.up`.
  llvm::StringRef Instruction;
  /// For a collective: the lowering follows its value, which is right only if the lanes meet here.
  bool Followed = false;
  /// Its mask is the lanes that `__activemask` found together, with no branch since. These meet by
  /// definition, and are not known well enough to order anything.
  bool Converged = false;
  /// For a barrier: the thread has left the kernel in a way that excuses it from this instance.
  Expr Left;
  /// The memory whose accesses it orders.
  SpaceSet Orders = AllSpaces;
};

struct Fork : Step {
  Expr Condition;
  /// Its arms join again before any loop around it goes on.
  bool JoinsInIteration = true;
};

/// Holds for every thread, wherever its guard does.
struct Fact : Step {
  Expr Holds;
  /// Stated by the code or the user, and not by the language.
  bool Stated = true;
  /// It speaks of `InOther` values: of any second thread.
  bool OfPairs = false;
};

/// What the code states of an array's elements.
struct ContentsFact {
  Place Array;
  unsigned ElementSize = 0;
  bool Sorted = false, Unsigned = false;
  /// Its unsigned elements are offsets, and so fit the signed range.
  bool Fits = false;
};

/// What is known of a function symbol that stands for a value.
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
  /// For memory: what is read. The path is in the operands before the offset.
  const Object *From = nullptr;
  unsigned PathLength = 0;
  unsigned Size = 0;
  /// Only floats are read from it, whose bits a model does not choose with any sense.
  bool Float = true;
  /// The symbol on its own thread. Its first `Counters` operands are loop counters, which can be
  /// replaced in it and in the following alike.
  Expr Pattern;
  unsigned Counters = 0;
  Expr Holds;
  /// Where set: at any larger value of the operand `Along`, the function is at least this.
  Expr Next;
  unsigned Along = 0;
  /// For a ballot: the vote of the thread's own lane.
  Expr Vote;
  /// For a `match` or `__activemask`: the guard of that call. The set holds the lanes that make the
  /// call and apply this function to the same operands.
  Expr Joins;
};

/// A scalar that the host supplies.
struct Parameter {
  /// With `InMemory`, a field of a struct passed by value or of other memory that is never written.
  ObjectRef Of;
  bool InMemory = false;
  int64_t Offset = 0;
  unsigned Size = 0;
  bool IsPointer = false, IsFloat = false;
  std::string Name;
  Expr Value;
};

/// A pointer that the launch derives from another.
struct SharedBuffer {
  ObjectRef Pointer, Target;
  Expr Offset;
};

struct Kernel {
  Geometry Shape;
  std::vector<Parameter> Parameters;
  std::vector<SharedBuffer> SharedBuffers;
  /// What the host code shows of sizes and arguments.
  std::vector<Expr> LaunchFacts;
  std::deque<Object> Objects;
  std::deque<Loop> Loops;
  /// Each by position.
  std::vector<Access> Accesses;
  std::vector<Sync> Syncs;
  std::vector<Fork> Forks;
  std::vector<Fact> Facts;
  std::vector<ContentsFact> Contents;
  /// By the symbol's id.
  std::map<unsigned, Unknown> Unknowns;
  /// Operations that are not modelled, each with its reason.
  std::vector<std::pair<Step, std::string>> Unsupported;
  std::set<Assumption> Assumed;
  bool AlwaysTraps = false;
  /// It makes addresses in other blocks of its cluster, so an untraced pointer may be one.
  bool MapsToPeers = false;

  const Unknown *unknown(Expr Application) const;
};

llvm::raw_ostream &operator<<(llvm::raw_ostream &Out, const Kernel &K);

/// Whether two accesses by any threads could share a byte, by their objects and strides alone.
bool mayOverlap(const Access &A, const Access &B);

} // namespace gpurace::ir
