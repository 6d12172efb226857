// The host's memory at one point of its code, over all the paths that lead there.
//
// Whatever is forgotten is first searched for the functions that it points to, which then count as
// called by unknown code. So a call through an unknown pointer need not be followed.
#pragma once

#include "frontend/host/Terms.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace clang {
class FunctionDecl;
} // namespace clang

namespace gpurace::frontend::launch {

/// An integer is a `Number`. A pointer is `Number` bytes into the object that the table `Base`
/// numbers. A real is `Number / Divisor`. With no `Number`, nothing is known.
struct Value {
  Term Number = nullptr;
  Term Base = nullptr;
  Term Divisor = nullptr;
  bool operator==(const Value &) const = default;
};

/// What a scalar type means to memory.
struct Shape {
  enum class Kind { Integer, Pointer, Real };
  Kind Is = Kind::Integer;
  int64_t Bytes = 0;
  Bounds Range;
};
constexpr Shape PointerShape = {Shape::Kind::Pointer, 8};
constexpr Shape SizeShape = {Shape::Kind::Integer, 8, {0, INT64_MAX}};

/// What bytes hold that no cell covers.
enum class Filling {
  Zero,
  /// Never written: where paths join, the other path's value counts.
  Undefined,
  /// Any value. What it points to is input too, and what that points to is opaque: fields so far
  /// from a parameter tend to have invariants that this file does not show.
  Parameter,
  Input,
  Opaque,
};
struct Fill;

struct Cell {
  Value Held;
  Shape Form;
};
struct Contents {
  std::map<int64_t, Cell> Cells;
  Fill *Rest = nullptr;
};

constexpr int64_t WholeObject = int64_t{1} << 60;

struct Object {
  int64_t Id = 0;
  /// In bytes; 0 when it is not known.
  int64_t Size = 0;
  /// When it came to be, though it may have been discovered later.
  unsigned Born = 0;
  Term NonNull = nullptr;
  /// Stands for the contents, among the terms that a symbol is related to.
  Term Anchor = nullptr;
  std::shared_ptr<Contents> Initial;
  const clang::FunctionDecl *Function = nullptr;
  /// The symbol in the module of a device variable.
  std::string Symbol;
  /// Reached by a pointer of unknown origin, so it may be any object that has escaped.
  bool Untraced = false;
  bool Ended = false;
  /// The objects that it may be a part of, as far as the code shows, and those that may be its
  /// parts.
  llvm::SmallVector<int64_t, 0> Origins, Heirs;
};

struct State {
  bool Reached = true;
  /// Conjuncts, oldest first.
  std::vector<Term> Guard;
  std::map<int64_t, std::shared_ptr<Contents>> Changed;
};

struct Write {
  int64_t Target, Offset, Bytes;
  /// Where exactly one scalar was stored.
  std::optional<Shape> Form;
};

class Memory {
public:
  Memory(Terms &Pool, std::function<void(const clang::FunctionDecl *)> OnEscape);
  ~Memory();

  Value create(Filling Holds, int64_t Size = 0);
  Object &object(int64_t Id) { return Objects[Id - FirstId]; }
  /// Those that a pointer may point into.
  llvm::SmallVector<Object *, 2> targets(Value Pointer);
  Value address(int64_t Id, int64_t Offset) { return {Pool.constant(Offset), Pool.constant(Id)}; }
  Value null() { return address(0, 0); }
  Value offset(Value Pointer, int64_t Bytes);
  Term isNonNull(Value Pointer);
  Value unknown(Shape Form, Filling Kind = Filling::Opaque, llvm::ArrayRef<Term> Related = {});
  Value select(Term Condition, Value Then, Value Else);

  Value load(Value Address, Shape Form);
  void store(Value Address, Shape Form, Value New);
  void copy(Value To, Value From, int64_t Bytes);
  /// `WholeObject` also covers the bytes before the address.
  void fill(Value Address, int64_t Bytes, Filling With);
  /// Unknown code was given the bytes: it may call and change all that they point to.
  void expose(Value Address, int64_t Bytes, bool IsRetained);
  /// Unknown code may keep the pointer, and write through it whenever it runs.
  void retain(Value Pointer, int64_t Bytes = WholeObject);
  void forgetRetained();
  /// `Pointer` may point into the same object as `From`, though that is not certain.
  void derive(Value Pointer, Value From);
  /// The same, and what it points to may also hold the same pointers.
  void inherit(Value Pointer, Value From);
  bool mayOverlap(const Object &A, const Object &B) const;
  /// The pointers that were stored in some bytes, by their distance from the address.
  llvm::SmallVector<std::pair<int64_t, Value>, 2> pointersAt(Value Address, int64_t Bytes);
  void end(Value Variable);
  /// Makes the objects created since `Start`, as they now are, older than all code.
  void freeze(unsigned Start);

  void assume(Term Fact);
  /// The constant that the guard makes of a condition, or else the condition.
  Term decide(Term Condition);
  /// Joins another path to this one.
  void join(State Other);
  State leave() { return std::exchange(Now, {.Reached = false}); }

  State Now;
  /// Names the symbols that are made.
  Origin Here;
  /// Every write so far, from which a loop learns what it changes.
  std::vector<Write> Journal;

private:
  /// Above the truth values, which are no tables.
  static constexpr int64_t FirstId = 2;

  Fill *addFill(Fill New);
  const Contents &read(const State &In, int64_t Id);
  Contents &modify(Object &Target);
  Value read(const Contents &From, int64_t Offset, Shape Form);
  Value read(Fill &From, Term Offset, Shape Form);
  void patch(Object &Target, int64_t Offset, int64_t Bytes, Fill *With, int64_t Shift);
  void forget(const Object &Target);
  void forget(const Object &Target, Term Offset, int64_t Bytes);
  void forgetAll(int64_t Id, int64_t Offset, int64_t Bytes);
  void forgetOverlaps(const Object &Written);
  std::shared_ptr<Contents> lastKnown(const Object &Target);
  Value readTable(const Object &Table, Term Offset, Shape Form);
  void loseTrack(const Contents &In, int64_t Offset, int64_t Bytes);
  void forEachPlace(Value Address,
                    llvm::function_ref<void(Object &, std::optional<int64_t>, Term)> Visit);
  std::shared_ptr<Contents> join(Term Condition, const Contents &Then, const Contents &Else);

  Terms &Pool;
  std::function<void(const clang::FunctionDecl *)> OnEscape;
  std::deque<Object> Objects;
  std::vector<std::unique_ptr<Fill>> Fills;
  /// Objects, each with the bytes that unknown code may reach.
  llvm::SmallSetVector<std::tuple<int64_t, int64_t, int64_t>, 8> Retained;
};

} // namespace gpurace::frontend::launch
