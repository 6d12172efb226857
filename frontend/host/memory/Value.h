// The values that host code computes.
#pragma once

#include "frontend/host/terms/Terms.h"

#include "llvm/Support/MathExtras.h"

namespace gpurace::frontend::host {

struct Snapshot;

/// An integer is a `Number`, read as signed. A pointer is `Number` bytes into the object that the
/// table `Base` numbers, and stays one when it is cast to an integer. With no field set, a value is
/// undefined, and where paths join the other path's value counts.
struct Value {
  Term Number = nullptr;
  Term Base = nullptr;
  /// A real is `Number / Divisor`, or is not known if it has no `Number`.
  Term Divisor = nullptr;
  /// For a pointer: a table of the instructions that last copied it, by their numbers. May be null.
  Term Copied = nullptr;
  /// Some bytes that are only passed on, such as a struct in a register.
  const Snapshot *Bytes = nullptr;

  bool isUndefined() const { return !Number && !Divisor && !Bytes; }
  bool operator==(const Value &) const = default;
};

/// What a scalar type means to memory.
struct Shape {
  enum class Kind { Integer, Pointer, Real };
  Kind Is = Kind::Integer;
  int64_t Bytes = 0;
  bool IsBool = false, IsSize = false;

  bool isPointer() const { return Is == Kind::Pointer; }
  Bounds range() const {
    const unsigned Bits = std::min<int64_t>(8 * Bytes, 64);
    return IsBool ? Truth : Bounds{IsSize ? 0 : llvm::minIntN(Bits), llvm::maxIntN(Bits)};
  }
};
constexpr Shape PointerShape = {Shape::Kind::Pointer, 8};
constexpr Shape IntShape = {Shape::Kind::Integer, 4}, LongShape = {Shape::Kind::Integer, 8};

/// Further from an object's start than any of its bytes.
constexpr int64_t Far = int64_t{1} << 60;

/// Some bytes of an object.
struct Span {
  int64_t Begin = -Far, End = Far;

  bool isWhole() const { return Begin <= -Far && End >= Far; }
  bool contains(Span Inner) const { return Begin <= Inner.Begin && Inner.End <= End; }
  bool overlaps(Span Other) const { return Begin < Other.End && Other.Begin < End; }
  Span meet(Span Other) const { return {std::max(Begin, Other.Begin), std::min(End, Other.End)}; }
  Span hull(Span Other) const { return {std::min(Begin, Other.Begin), std::max(End, Other.End)}; }
  Span shifted(int64_t By) const {
    return {Begin <= -Far ? -Far : Begin + By, End >= Far ? Far : End + By};
  }
  auto operator<=>(const Span &) const = default;
};

} // namespace gpurace::frontend::host
