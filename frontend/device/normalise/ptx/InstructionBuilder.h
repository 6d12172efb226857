// What a rule for one PTX instruction works with, and the tables of those rules.
#pragma once

#include "frontend/device/normalise/ptx/Parser.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"

namespace gpurace::frontend::ptx {

struct DataType {
  llvm::StringRef Name;
  unsigned Bits = 0;
  bool isSigned() const { return Name.starts_with("s"); }
  bool isReal() const { return Name.contains('f'); }
};
std::optional<DataType> dataType(llvm::StringRef Name);

struct Register {
  llvm::AllocaInst *Cell = nullptr;
  /// An operand with the constraint "n", which stands in the text as a number.
  bool IsImmediate = false;
};

/// What the statements of one piece of PTX share.
struct Scope {
  /// Innermost last.
  llvm::SmallVector<llvm::StringMap<Register>, 2> Registers;
  llvm::StringMap<llvm::BasicBlock *> Labels;
  /// The first thing that was not understood.
  std::string Unsupported;
  /// Set once an instruction is kept as inline PTX: `Fresh` if any such one is, and else `Pure`.
  std::optional<vocabulary::ValueCall> Opaque;
  /// Something does more than compute from the operands.
  bool NeedsBody = false;

  void refuse(const llvm::Twine &Reason);
};

/// Builds one instruction. All values are integers of the asked width. A mistake in the text is
/// recorded in the scope and gives a harmless value, so rules need no error paths.
class InstructionBuilder : public llvm::IRBuilder<> {
public:
  InstructionBuilder(llvm::BasicBlock *At, Scope &Shared, const Statement &Text);

  bool has(llvm::StringRef Modifier) const { return llvm::is_contained(Words, Modifier); }
  /// The value of the row whose modifier the instruction has.
  template <typename T, size_t N>
  std::optional<T> choose(const std::pair<llvm::StringRef, T> (&Rows)[N]) const {
    for (const auto &[Modifier, Value] : Rows)
      if (has(Modifier))
        return Value;
    return std::nullopt;
  }
  DataType type(unsigned Nth = 0);
  size_t size() const { return Text.Operands.size(); }
  const Operand &operand(unsigned Index) const { return Text.Operands[Index]; }
  /// The parts of a vector, or else the operand itself.
  llvm::ArrayRef<Operand> elements(unsigned Index) const;

  llvm::Value *read(const Operand &From, unsigned Bits);
  llvm::Value *in(unsigned Index, unsigned Bits) { return read(operand(Index), Bits); }
  llvm::Value *in(unsigned Index) { return in(Index, type().Bits); }
  unsigned widthOf(const Operand &O);
  /// Whether it is a register of one bit. A `bool` with the constraint "n" is a number instead.
  bool isPredicate(const Operand &O);
  /// The value of an operand, or the place in brackets, as a pointer into `Space`.
  llvm::Value *pointer(unsigned Index, unsigned Space);
  /// The same, in the state space that the instruction names.
  llvm::Value *pointer(unsigned Index) { return pointer(Index, addressSpace()); }
  unsigned addressSpace() const;

  void write(const Operand &To, llvm::Value *V, bool Signed = false);
  /// Writes the first operand, and `Second` where that is a pair.
  void out(llvm::Value *V, llvm::Value *Second = nullptr);

  llvm::Value *op(vocabulary::Op Operation, llvm::ArrayRef<llvm::Value *> Operands = {});
  llvm::Value *special(vocabulary::Register Which, unsigned Axis = 0);
  /// An intrinsic that is overloaded on the type of its first operand.
  llvm::Value *pure(llvm::Intrinsic::ID Id, llvm::ArrayRef<llvm::Value *> Operands);
  llvm::Value *convert(llvm::Value *V, llvm::Type *To, bool Signed = false);
  /// Keeps the instruction as inline PTX, whose value the prover does not follow.
  void keep(vocabulary::ValueCall Kind, bool HasResult = true);
  /// Builds `Then` where `Condition` holds, and goes on after it.
  void when(llvm::Value *Condition, llvm::function_ref<void()> Then);
  /// Goes on in a block that nothing reaches, after a terminator.
  void startBlock();
  void refuse();

  Scope &Shared;
  const Statement &Text;
  /// The instruction's name, split at its dots.
  llvm::SmallVector<llvm::StringRef> Words;

private:
  const Register *find(const Operand &O) const;
  llvm::Value *load(const Operand &From);
  llvm::Value *readSpecial(llvm::StringRef Name);
  llvm::CallInst *callAsm(llvm::Type *Result, const llvm::Twine &Code, llvm::StringRef Constraints,
                          llvm::ArrayRef<llvm::Value *> Inputs, vocabulary::ValueCall Kind);
};

struct Rule {
  /// The instruction's first words.
  llvm::StringRef Name;
  unsigned MinOperands;
  unsigned MaxOperands;
  /// The other words that it may have, and the groups of words that Translate.cpp lists. With
  /// `ANY`, the rule looks at them itself.
  llvm::StringRef Modifiers;
  void (*Build)(InstructionBuilder &);
};

inline void nothing(InstructionBuilder & /*S*/) {}

/// A matrix instruction on registers alone.
inline void computeMatrix(InstructionBuilder &S) {
  S.op(vocabulary::Op::MatrixSync);
  S.keep(vocabulary::ValueCall::Fresh);
}

/// Exact functions of their operands.
llvm::ArrayRef<Rule> arithmeticRules();
llvm::ArrayRef<Rule> memoryRules();
/// Barriers, what warps do together, and jumps.
llvm::ArrayRef<Rule> syncRules();
/// Bulk copies and `wgmma`.
llvm::ArrayRef<Rule> pipelineRules();

} // namespace gpurace::frontend::ptx
