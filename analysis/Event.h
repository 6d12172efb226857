// Threads, and points in their executions.
#pragma once

#include "ir/Kernel.h"
#include "ir/Rewrite.h"

#include <memory>

namespace gpurace::analysis {

struct Thread {
  std::array<ir::Expr, 3> Index, Block;
  bool operator==(const Thread &) const = default;
};

/// One execution of a step by one thread.
class Event {
public:
  /// There is a counter for each loop around the step.
  Event(const ir::Kernel &K, const Thread &By, const ir::Step &At,
        llvm::ArrayRef<ir::Expr> Counters, std::shared_ptr<ir::Substitution> Known = nullptr);

  /// One of the kernel's expressions, as it is at this event.
  ir::Expr operator()(ir::Expr Value) const;
  ir::Expr happens() const;
  const Thread &thread() const { return By; }
  const ir::Step &step() const { return *At; }
  template <typename Kind> const Kind &as() const { return static_cast<const Kind &>(*At); }
  llvm::ArrayRef<ir::Expr> counters() const { return Counters; }

  /// Equal for two events that are written alike, to cache by.
  using Key = std::vector<const void *>;
  Key key() const;

  Event by(const Thread &Other) const { return {*K, Other, *At, Counters}; }
  /// Another step in the same iterations, and in the first one of any other loop.
  Event at(const ir::Step &Other) const;

private:
  const ir::Kernel *K;
  Thread By;
  const ir::Step *At;
  llvm::SmallVector<ir::Expr, 4> Counters;
  mutable std::shared_ptr<ir::Substitution> Own;
  mutable ir::Expr Happens;
};

/// An event that is only of use where a condition holds.
struct GuardedEvent {
  ir::Expr When;
  Event At;
};

/// How many loops, from the outermost, lie around both.
unsigned commonDepth(const ir::Step &A, const ir::Step &B);
/// Whether `A` would come before `B` in program order, if one thread made both.
ir::Expr sequencedBefore(const Event &A, const Event &B);
ir::Expr sameInstance(const Event &A, const Event &B);

/// The nearest executions of some steps, which are sorted by position, on one side of an event.
/// The search ends at one that `Suffices`. Leaving some out only loses precision.
using Events = llvm::SmallVector<Event, 4>;
using Steps = llvm::ArrayRef<const ir::Step *>;
Events following(const ir::Kernel &K, const Event &From, Steps Among,
                 llvm::function_ref<bool(const Event &)> Suffices = nullptr);
Events preceding(const ir::Kernel &K, const Event &From, Steps Among,
                 llvm::function_ref<bool(const Event &)> Suffices = nullptr);

/// Stands for any thread: it has loop counters of its own, and may have its own indices.
class SymbolicThread {
public:
  /// The thread in whose terms the kernel is written.
  explicit SymbolicThread(const ir::Kernel &K);
  SymbolicThread(const ir::Kernel &K, bool OwnIndex, bool OwnBlock);

  const Thread &thread() const { return Self; }
  Event at(const ir::Step &Step) const;

private:
  const ir::Kernel &K;
  Thread Self;
  std::shared_ptr<ir::Substitution> Own;
};

/// How two threads are placed in the grid.
class Layout {
public:
  explicit Layout(const ir::Kernel &K) : Shape(K.Shape) {}

  ir::Expr of(const Thread &T, ir::Expr Value) const;
  /// Also for a guessed thread, whose indices may be anything.
  ir::Expr exists(const Thread &T) const;
  /// The same in fewer words, given that the thread `Known` exists.
  ir::Expr exists(const Thread &T, const Thread &Known) const;
  ir::Expr rank(const Thread &T) const { return of(T, Shape.Rank); }
  Thread withRank(const Thread &Beside, ir::Expr Rank) const;
  /// The thread with the same index in the block that has this rank in its cluster.
  Thread inBlock(Thread Beside, ir::Expr Rank) const;
  /// The thread that indices in the kernel's own terms name, as seen from `Beside`.
  Thread relativeTo(const Thread &Beside, const Thread &Named) const;
  ir::Expr sameThread(const Thread &A, const Thread &B) const;
  ir::Expr sameWarp(const Thread &A, const Thread &B, unsigned Lanes) const;
  ir::Expr sameWarp(const Thread &A, const Thread &B) const {
    return sameWarp(A, B, Shape.Machine.WarpSize);
  }
  ir::Expr sameBlock(const Thread &A, const Thread &B) const;
  ir::Expr sameCluster(const Thread &A, const Thread &B) const;
  ir::Expr within(ir::Scope Reach, const Thread &A, const Thread &B) const;
  /// Whether two places, each at an event of its own, are in one buffer.
  ir::Expr sameBuffer(const ir::Place &A, const Event &AtA, const ir::Place &B,
                      const Event &AtB) const;
  /// Whether two events of accesses start at the same byte.
  ir::Expr sameCell(const Event &A, const Event &B) const;

private:
  const ir::Geometry &Shape;
};

} // namespace gpurace::analysis
