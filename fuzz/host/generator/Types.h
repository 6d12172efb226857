// The types of a program's state. Every value of a type is safe to use in every way that the
// generator knows: a pointer is never null, and a container has at least three elements.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace gpurace::fuzz::host {

/// A program uses only some of these, so that each is not always lost among the others.
enum Feature : unsigned {
  Always = 0,
  Narrow = 1U << 0,
  Structs = 1U << 1,
  Arrays = 1U << 2,
  Addresses = 1U << 3,
  References = 1U << 4,
  Globals = 1U << 5,
  Copies = 1U << 6,
  Tables = 1U << 7,
  Symbols = 1U << 8,
  Managed = 1U << 9,
  Lambdas = 1U << 10,
  Classes = 1U << 11,
  Exceptions = 1U << 12,
  Recursion = 1U << 13,
  UnseenCode = 1U << 14,
  FunctionPointers = 1U << 15,
  Virtuals = 1U << 16,
  // The rest take long to compile.
  Vectors = 1U << 17,
  Maps = 1U << 18,
  SmartPointers = 1U << 19,
  StdFunctions = 1U << 20,
};

struct Interval {
  int64_t Lo = 0, Hi = 0;
  bool within(Interval Other) const { return Other.Lo <= Lo && Hi <= Other.Hi; }
};

/// An `int` gets only values of this size, and then grows by a few small steps. That leaves room to
/// compute with it.
constexpr Interval IntValues = {-(1 << 22), 1 << 22};

struct Type {
  enum class Kind {
    Int,
    /// An unsigned or narrow integer, which wraps.
    Wrapping,
    /// A signed integer that may hold any value, and so is not computed with.
    Full,
    /// Points into a device allocation, far from its end.
    Buffer,
    /// A `Buffer` as an integer.
    Address,
    Composite,
    /// Points to three elements in device memory.
    Table,
    // These lead to an `Action`.
    FunctionPointer,
    StdFunction,
    Virtual,
  };
  struct Member {
    /// `$0` is the whole, and `$1` a subscript below 3.
    std::string Pattern;
    const Type *Of;
    /// A reference to it lasts as long as one to the whole.
    bool IsStable = true;
  };

  std::string Name;
  Kind Is = Kind::Composite;
  Interval Values;
  /// Makes one from values of the `Parts`.
  std::string Pattern;
  std::vector<const Type *> Parts;
  std::vector<Member> Members;
  /// Its bytes can go to the device.
  bool IsPlain = true;
  bool IsCopyable = true;

  bool isInteger() const { return Is <= Kind::Full; }
  bool isArray() const { return Name.starts_with("Three<"); }
  bool isAction() const { return Is >= Kind::FunctionPointer; }
  /// Whether it or a member is of a kind from `Least` on.
  bool holds(Kind Least) const;
};

class Types {
public:
  explicit Types(unsigned Features);
  Types(const Types &) = delete;

  const Type *Int, *Cell, *Buffer, *Address = nullptr;
  /// Those that a variable may have. The commoner ones are listed several times.
  std::vector<const Type *> All;

private:
  const Type *add(Type New, unsigned Times = 1);
  const Type *addList(const std::string &Name, const std::string &Pattern, const Type *Element,
                      bool IsInline);

  std::deque<Type> Owned;
};

} // namespace gpurace::fuzz::host
