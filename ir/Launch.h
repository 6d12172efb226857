// How a kernel is started: its sizes, and what is known of its arguments.
#pragma once

#include "ir/Machine.h"
#include "ir/Source.h"

#include <memory>
#include <optional>

namespace gpurace::ir {

struct TermNode;
/// An integer that the host computes. Arithmetic is unbounded, division truncates as in C, and a
/// truth value is 0 or 1. A null term says nothing.
using Term = std::shared_ptr<const TermNode>;

struct TermNode {
  enum class Kind {
    Constant,
    /// Any value from `Min` to `Max`: an input, or a parameter of an entry point.
    Free,
    /// Computed by host code that could not be followed. It too may have any such value.
    Opaque,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    Min,
    Max,
    Less,
    LessEqual,
    Equal,
    Not,
    And,
    Or,
    /// Condition, then, else.
    Select,
  };
  Kind Op = Kind::Constant;
  int64_t Value = 0;
  std::vector<Term> Operands;
  /// For `Free` and `Opaque`. Two of them are one value when they are one node.
  std::string Name;
  int64_t Min = INT64_MIN;
  int64_t Max = INT64_MAX;
  /// An axis of a `dim3` that no host code reads before the launch does.
  bool IsFirstReadAtLaunch = false;
  /// It numbers the rounds of a host loop, so the host goes through its values.
  bool IsRound = false;
};

Term constantTerm(int64_t Value);

/// As C++, with `...` for the parts that lie more than `Depth` operators deep.
std::string spell(const Term &T, unsigned Depth = 4);

/// Where a size came from, in falling order of precedence.
enum class SizeOrigin { Flag, Header, Attribute, HostCode, Open };

struct LaunchSize {
  SizeOrigin Origin = SizeOrigin::Open;
  /// All null when the origin is `Open`, and none otherwise.
  std::array<Term, 3> Axes;
};

/// A scalar parameter, or a scalar at `Offset` in a struct passed by value. On a pointer, a value
/// of zero says that it is null, and any other that it is not.
struct ArgumentValue {
  unsigned Parameter = 0;
  int64_t Offset = 0;
  Term Value;
};

/// `Pointer` points `Offset` bytes into `Target`; anywhere in it when `Offset` is null. A target
/// is never itself the pointer of another alias.
struct Alias {
  ObjectRef Pointer;
  ObjectRef Target;
  Term Offset;
  /// The lines of host code that copied one pointer to the other.
  std::vector<Location> Made;
};

/// A pointer or, with `Stored`, any of those that lie in its buffer.
struct Pointers {
  ObjectRef Buffer;
  bool Stored = false;
  /// The kernel has a handle for it, through which it can only read.
  bool IsTexture = false;
  auto operator<=>(const Pointers &) const = default;
};

/// Two pointers that may lead into one buffer, in a way that was not followed.
struct PossibleAlias {
  Pointers First;
  /// Without it, any other.
  std::optional<Pointers> Second;
  /// Where this is zero, they do not.
  Term When;
};

/// An integer that the host left in memory.
struct StoredValue {
  ObjectRef In;
  int64_t Offset = 0;
  unsigned Size = 0;
  Term Value;
};

/// What the host shows of the memory behind a pointer, beside its `StoredValue`s.
struct BufferState {
  /// From the most that is known to the least.
  enum class Holds {
    Zeros,
    /// A variable that the host has not written.
    Initialiser,
    /// The same, though an earlier launch of the same kernel may have.
    LeftInitialised,
    /// Any value, but a flag or counter is taken to be clear (assumption 7).
    Unknown,
    /// What an earlier launch of the same kernel left, with no reset since.
    LeftOver,
    /// Bytes that the host set to something other than zero.
    Set,
  };
  ObjectRef Of;
  Holds Rest = Holds::Unknown;
  /// The bytes of the allocation that lie before the pointer, and all its bytes. May be null.
  Term Before, Bytes;
  /// The allocation, if it is in sight.
  Location Made;
};

/// The arguments of the `cuTensorMapEncodeTiled` that made a parameter, or a part of one.
struct TensorMap {
  unsigned Parameter = 0;
  int64_t Offset = 0;
  /// The enumerators are the driver's.
  Term DataType, Interleave, Swizzle;
  /// One for each dimension. The first has no stride.
  std::vector<Term> Extents, Strides, Box, ElementStrides;
};

struct Launch {
  LaunchSize Block;
  LaunchSize Grid;
  /// The threads of the whole grid, where that is given instead of its blocks. 0 for an open axis.
  std::optional<Dim3> GlobalSize;
  /// Blocks in a cluster, from `__cluster_dims__` or a launch attribute.
  std::optional<Dim3> Cluster;
  /// From `__launch_bounds__`.
  std::optional<unsigned> MaxThreads;
  std::vector<ArgumentValue> Arguments;
  std::vector<Alias> Aliases;
  std::vector<PossibleAlias> PossibleAliases;
  /// The code that makes it was lost, so any two of its pointers may overlap.
  bool IsLost = false;
  /// The kernel is a library's, and only what the user's code does in it is checked.
  bool TrustsLibrary = false;
  std::vector<StoredValue> Contents;
  std::vector<BufferState> Buffers;
  std::vector<TensorMap> TensorMaps;
  /// The bytes of dynamic shared memory. May be null.
  Term SharedBytes;
  /// What `cudaFuncSetAttribute` has allowed of those. Null where no code in sight can set it.
  Term SharedLimit;
  /// The checks that the host passed on its way to the launch. Each is non-zero.
  std::vector<Term> Facts;
  /// Further ones, which bear only on the sizes of memory.
  std::vector<Term> SizeFacts;
  /// Its sizes pass every card's limits, so only the `launch` check looks at it.
  bool CannotStart = false;
  /// The launch in host code and the calls that led to it. Empty when there is none.
  Stack Site;
  /// Some input leads the host to make it, whatever the code that was not followed does.
  bool IsCertain = false;
};

} // namespace gpurace::ir
