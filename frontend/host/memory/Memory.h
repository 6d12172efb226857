// Loads and stores on the host's memory. Reading is in Loads.cpp, and writing in Stores.cpp.
#pragma once

#include "frontend/host/memory/Contents.h"
#include "frontend/host/memory/Objects.h"

namespace gpurace::frontend::host {

struct Write {
  int64_t Target;
  Span Bytes;
  /// Where exactly one scalar was stored.
  std::optional<Shape> Form;
  bool KeepsPointers = false, IsCopy = false;
};

/// What takes the place of bytes that are forgotten.
struct Loss {
  Filling Kind = Filling::Opaque;
  bool KeepsPointers = false;
  /// As in `Fill`.
  Value Stored;
  bool IsSet = false;
  unsigned LeftBy = 0;
  /// A kernel writes, and so not to the host's own structs.
  bool OnDevice = false;
  /// What is written holds no pointer.
  bool IsNumbers = false;
};

/// A pointer that some bytes hold, or may hold.
struct Sighting {
  /// Missing where it is not known.
  std::optional<int64_t> Offset;
  Value Pointer;
  /// The checked code put it there, and did not just find it.
  bool WasStored = false;
};

class Memory {
public:
  explicit Memory(Terms &Pool) : Pool(Pool), All(Pool, Work) {}

  Object &create(Filling Holds, Term Size = nullptr);
  /// An object behind a pointer from outside, whose bytes are of the kind `Holds`.
  Object &discover(Filling Holds, Path *Reached = nullptr);
  /// Pointers on the paths that are linked to this one may point to the variable.
  void shareAddress(Object &Variable, Path &Linked);
  /// In a tangled run: the source of all objects from outside, and whether one has it.
  Object &tangle();
  bool isTangled(const Object &Heir);
  /// A source for vague objects. If it is `Tangled`, all that they hold may overlap too.
  Object &token(bool Tangled);
  /// A pointer that may lead anywhere into the objects of others.
  Value anywhereIn(llvm::ArrayRef<Value> Pointers);

  Value address(const Object &Of, int64_t Offset = 0) {
    return {Pool.constant(Offset), Pool.constant(Of.Id)};
  }
  Value null() { return {Pool.constant(0), Pool.constant(0)}; }
  Value offset(Value Pointer, Term Bytes);
  Value offset(Value Pointer, int64_t Bytes) { return offset(Pointer, Pool.constant(Bytes)); }
  Term isNonNull(Value Pointer);
  Value unknown(Shape Form, Filling Kind = Filling::Opaque, llvm::ArrayRef<Term> Related = {});
  /// A truth value that no code in sight decides.
  Term choice() { return Pool.symbol(Op::Opaque, Truth, Here); }
  Value select(Term Condition, Value Then, Value Else);
  /// Reads a value as another type. Only an integer of 8 bytes may stay a pointer.
  Value as(Value Held, Shape Form);
  /// An integer that came from a pointer in a way that is not followed may become one again.
  void leak(Value Pointer);
  /// The same, where the integer is at hand. Memory that holds it then counts as holding a pointer.
  Term disguise(Value Pointer, Shape Form);
  /// A pointer that is yet to be read from the object, or from behind it, has this source too.
  void expose(const Object &Holder, const Object &Token);
  /// If the integer is used as a pointer, it has the sources of this vague one.
  void mayPointInto(Term Number, Value Vague) {
    ReadAt[Number] = {addFill({.Stored = Vague}), Pool.constant(0)};
  }

  /// `Window` bounds an offset that is no constant, as an array's type does.
  Value load(Value Address, Shape Form, Span Window = {});
  /// Whether one scalar was stored in just these bytes, or nothing is known of them.
  bool holdsScalar(Value Address, int64_t Bytes);
  Value snapshot(Value Address, int64_t Bytes);
  /// Bytes that are all of one kind.
  Value snapshot(Filling Holds, int64_t Bytes, Path *Reached = nullptr);
  /// A part of some bytes, and those bytes with a part replaced.
  Value extract(Value Whole, int64_t Offset, int64_t Bytes, std::optional<Shape> Form);
  Value insert(Value Whole, int64_t Size, int64_t Offset, int64_t Bytes, Value Part);
  std::shared_ptr<Contents> contentsOf(const Object &Target) { return view(Now, Target); }
  /// Reads the pointers that were copied without being looked at, so that `survey` sees them twice.
  void revealCopies();
  void survey(const Contents &In, Span Bytes, llvm::function_ref<void(const Sighting &)> Visit);

  void store(Value Address, int64_t Bytes, Value New, Span Window = {});
  void copy(Value To, Value From, Term Bytes, Term Copied = nullptr);
  void clear(Value Address, Term Bytes);
  /// The bytes from an address on. With null for their number, all of the object's.
  void forget(Value Address, Term Bytes, const Loss &How, Span Window = {});
  void forget(Object &Target, Span Bytes, const Loss &How);
  /// These two set a state, and do not pass the write on to objects that overlap. Each pointer may
  /// also be the one in `Also`. The result is null where nothing had to change.
  Fill *overwrite(Object &Target, Span Bytes, const Loss &How,
                  const std::shared_ptr<Contents> &Also = {});
  void restore(Object &Target, int64_t Offset, int64_t Bytes, Value Held) {
    put(modify(Target), Offset, Bytes, Held);
  }
  /// From now on, code with no body may change these bytes.
  void retain(Object &Target, Span Bytes);
  /// Such code runs.
  void forgetRetained() { Now.Epoch = {Pool.tick(), Pool.tick()}; }
  void end(Object &Variable);
  /// Lets an object that one round of a loop made stand for those of all rounds.
  void generalise(Object &Made);

  void assume(Term Fact);
  Term decide(Term Condition) { return Now.Guard.decide(Pool, Condition); }
  /// Joins another path to this one, and returns what holds on this one alone.
  Term join(State Other);
  State leave() { return std::exchange(Now, {.Reached = false}); }

  Terms &Pool;
  Meter Work;
  Objects All;
  State Now;
  /// Names the symbols that are made.
  Origin Here;
  /// The writes to objects that were born before `Watched`, from which a loop learns what it
  /// changes.
  std::vector<Write> Journal;
  unsigned Watched = 0;
  /// Counts the objects that have been retained.
  unsigned Retentions = 0;
  /// What was stored in retained objects since code with no body last ran.
  std::vector<Value> Published;
  /// All pointers from outside may overlap.
  bool IsTangled = false;
  /// Those whose links have shaped some object.
  std::vector<Path *> UsedPaths;
  /// What a cell holds, or the pointer that it may be in disguise.
  Value pointerIn(const Cell &Held);

private:
  bool holdsNumbers(const Contents &Held);
  Fill *addFill(Fill New);
  Fill *lost(const std::shared_ptr<Contents> &Old, const Loss &How, const Object *Of = nullptr);
  std::shared_ptr<Contents> view(const State &In, const Object &Target);
  Value read(const Contents &From, Term Offset, Shape Form, Span Window = {});
  Value readParts(const Contents &From, int64_t Offset, Shape Form);
  Value readTable(const Contents &From, Term Offset, Shape Form, Span Window);
  Value read(Fill &From, Term Offset, Shape Form);
  Value readPointer(Fill &From, Term Offset);
  void addLinks(Object &New, Path &Holder, Term Offset);
  void readSources(Object &Heir, const Fill &From, Term Offset);
  Value pointerIn(Term Number);
  Object &tokenOf(Path &Linked);
  Value wrap(Contents Held, int64_t Size);
  Contents slice(const std::shared_ptr<Contents> &From, Term Offset, int64_t Bytes);
  /// The offset is a constant, unless it is none of a few.
  void forEachPlace(Value Address, llvm::function_ref<void(Object &, Term Offset, Term Hit)> Visit);

  Contents &modify(Object &Target);
  void cover(Contents &Held, Span Bytes, Fill *With);
  void put(Contents &Held, int64_t Offset, int64_t Bytes, Value New);
  void write(Object &Target, Term Hit, Span Bytes, Value New, llvm::function_ref<void(Contents &)>);
  void disturb(Object &Target, Span Bytes, const Loss &How);
  Loss lossTo(Value New);
  void record(const Write &Made);
  std::shared_ptr<Contents> join(Term Condition, const Contents &Then, const Contents &Else);

  std::deque<Fill> Fills;
  std::deque<Snapshot> Snapshots;
  std::map<std::pair<std::shared_ptr<Contents>, Epochs>, std::shared_ptr<Contents>> Refreshed;
  /// For an integer of 8 bytes: where it was read, and the pointer that it stands for.
  llvm::DenseMap<Term, std::pair<Fill *, Term>> ReadAt;
  llvm::DenseMap<Term, Value> Pointees;
  llvm::DenseMap<const Path *, Object *> Tokens;
  Object *Leaked = nullptr;
  TermSet Disguised;
  /// Some bytes of a fill from outside, of which a copy has been made.
  llvm::SetVector<std::tuple<Fill *, Term, int64_t>> Copied;
};

} // namespace gpurace::frontend::host
