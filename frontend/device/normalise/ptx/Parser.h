// The syntax of inline PTX, as LLVM keeps it: `$0` is an operand of the `asm` statement.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace gpurace::frontend::ptx {

struct Operand {
  enum class Kind {
    /// A register, a label, `_`, or `$0`.
    Name,
    /// An integer, or the bits of a float written in hexadecimal.
    Number,
    /// A float written in decimal.
    Real,
    /// `{a, b}`
    Vector,
    /// `a|p`
    Pair,
    /// `[base + offset]`: the parts add up.
    Address,
    /// `[handle, {x, y}]`
    Coordinates,
  };
  Kind Is = Kind::Name;
  std::string Text;
  uint64_t Value = 0;
  /// `!p`
  bool Negated = false;
  std::vector<Operand> Parts;
};

struct Statement {
  enum class Kind { Instruction, Label, Registers, Open, Close };
  Kind Is = Kind::Instruction;
  /// An instruction with its modifiers, a label, or the type of the registers.
  std::string Name;
  std::optional<Operand> Guard;
  /// For `Registers`, their names.
  std::vector<Operand> Operands;
};

/// An error completes "the proof stopped at".
llvm::Expected<std::vector<Statement>> parse(llvm::StringRef Text);

} // namespace gpurace::frontend::ptx
