// The pieces of memory that host code reaches, and which of them may overlap.
//
// Where the reader loses track of a pointer, it makes a *vague* object: one that may be new, or may
// lie in any of its sources. Two objects may overlap when they have a source in common. That is all
// that a lost link comes to, so it can weaken a proof but never makes a defect.
#pragma once

#include "frontend/host/memory/Meter.h"
#include "frontend/host/memory/Value.h"
#include "frontend/host/terms/PathCondition.h"
#include "support/Budgets.h"

#include <map>
#include <memory>
#include <optional>

namespace llvm {
class Function;
class GlobalVariable;
class Instruction;
} // namespace llvm

namespace gpurace::frontend::host {

struct Contents;
struct Fill;
struct Path;

/// An object that a vague one may lie in.
struct Source {
  /// A `Holder` for a struct that merely holds pointers, which then do not overlap through it.
  static constexpr int64_t Silent = -1;

  int64_t Id = 0;
  /// Where the vague object starts in it, if that is known.
  std::optional<int64_t> At;
  Span Within;
  /// Two sources with the same holder, other than 0, do not make their objects overlap. If `a` and
  /// `b` may be one struct, `a->x` may overlap `b->y`, but not `a->y`.
  int64_t Holder = 0;
  bool operator==(const Source &) const = default;
};

struct Object {
  enum class Kind {
    /// A variable or an allocation that the checked code made.
    Own,
    /// Behind a pointer that came from outside.
    Outside,
    /// Only a source. What is loaded from its heirs has the source `Inner`.
    Token,
    /// No memory either. It stands for its sources, where a fill may hold pointers to any of them.
    Pool,
  };

  int64_t Id = 0;
  Kind Is = Kind::Own;
  /// In bytes. May be null.
  Term Size = nullptr;
  /// The call that allocated it.
  const llvm::Instruction *Made = nullptr;
  /// When it came to be, though it may have been discovered later.
  unsigned Born = 0;
  Term NonNull = nullptr;
  /// The path on which it was first read. From there on, a pointer to it is not null.
  std::optional<PathCondition> FirstRead;
  /// Stands for the contents, among the terms that a symbol is related to.
  Term Anchor = nullptr;
  std::shared_ptr<Contents> Initial;

  const llvm::Function *Function = nullptr;
  const llvm::GlobalVariable *Variable = nullptr;
  /// How an entry point reaches it.
  Path *Reached = nullptr;
  bool IsConstant = false, Ended = false;
  /// A pool of what only code with no body may have stored.
  bool IsForeign = false;
  /// A struct or the host's own memory, as opposed to a buffer for kernels.
  bool IsHolder = false;
  /// The bytes that code with no body may change whenever it runs.
  llvm::SmallVector<Span, 0> Retained;

  /// By id. It is not empty just for a vague object.
  llvm::SmallVector<Source, 0> Sources;
  bool HasHeirs = false;
  int64_t Inner = 0;
  /// For the token of a call: the pool that every pointer behind its result may lead into.
  int64_t Offers = 0;
  /// For a pointer that was first read from a table. It is another's where their offsets are equal.
  const Fill *Table = nullptr;
  Term TableOffset = nullptr;

  /// It may be so many things that listing its pointers one by one shows nothing.
  bool isMurky() const { return Sources.size() > budget::HostSources; }
  int64_t knownSize() const { return Size && Size->isConstant() ? Size->Min : 0; }
};

class Objects {
public:
  Objects(Terms &Pool, Meter &Work) : Pool(Pool), Work(Work) {}

  Object &add();
  Object &operator[](int64_t Id) { return All[Id - FirstId]; }
  int64_t nextId() const { return FirstId + static_cast<int64_t>(All.size()); }
  /// Those that a pointer may point into.
  llvm::SmallVector<Object *, 2> targets(Value Pointer);

  void addSource(Object &Heir, Source New);
  /// `Heir` may start where `From` points or, unless `IsAligned`, anywhere in that object.
  void derive(Object &Heir, Value From, bool IsAligned, Span Within = {}, bool IsSilent = false);
  /// Whether two pointers that are known only by the sources of this object may overlap.
  bool isShared(const Object &Vague);
  /// A truth value that holds if the two overlap.
  Term overlap(const Object &A, const Object &B);
  Term overlap(Value A, Value B);

private:
  /// Above the truth values, which are no tables.
  static constexpr int64_t FirstId = 2;

  Terms &Pool;
  Meter &Work;
  std::deque<Object> All;
};

} // namespace gpurace::frontend::host
