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
    /// Computed by host code that could not be followed. A witness that needs it is no defect.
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
  Location Where;
};

Term constantTerm(int64_t Value);

/// As C++, with `...` for the parts that lie more than `Depth` operators deep.
std::string spell(const Term &T, unsigned Depth = 4);

/// Where a size came from, in falling order of precedence.
enum class SizeOrigin { Flag, Header, HostCode, Open };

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
};

struct Launch {
  LaunchSize Block;
  LaunchSize Grid;
  /// Blocks in a cluster, from `__cluster_dims__` or a launch attribute.
  std::optional<Dim3> Cluster;
  /// From `__launch_bounds__`.
  std::optional<unsigned> MaxThreads;
  std::vector<ArgumentValue> Arguments;
  std::vector<Alias> Aliases;
  /// The checks that the host passed on its way to the launch. Each is non-zero.
  std::vector<Term> Facts;
  /// The launch in host code and the calls that led to it. Empty when there is none.
  Stack Site;
};

} // namespace gpurace::ir
