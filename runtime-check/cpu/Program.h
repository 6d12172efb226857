// A kernel as a flat list of steps on scalars, which is several times faster to run than LLVM's IR.
#pragma once

#include "runtime-check/cpu/Flow.h"
#include "runtime-check/cpu/Memory.h"
#include "runtime-check/detect/Races.h"

#include "llvm/Support/AtomicOrdering.h"

namespace gpurace::runtime {

/// A register of the thread, or with `ConstantBit` a constant. A value's scalars are consecutive.
using Slot = uint32_t;
constexpr Slot ConstantBit = Slot{1} << 31, ZeroSlot = ConstantBit;

enum class Code : uint8_t {
  Move,
  /// `Detail` is LLVM's opcode or predicate.
  Integer,
  /// The same on 32 bits, in a run that looks for offsets which wrap.
  Offset,
  WideInteger,
  Compare,
  WideCompare,
  Real,
  CompareReal,
  Select,
  /// The first operand, with bits of the second put in; see `Splice`.
  Splice,
  SignExtend,
  Convert,
  /// The first operand, plus `Number` times the second.
  Index,
  /// `Number` is a row of the library.
  Library,
  /// Stands in for a value that is not computed: a hash of two operands and `Number`.
  Hash,
  /// Any value is legal here. It is a function of the operand, or else new each time.
  AnyOf,
  AnyNew,
  Clock,
  Freeze,
  /// To step `Number`, or where the condition fails to step `To`.
  Jump,
  Branch,
  /// Starts a trip of the loop with counter `To`, whose inner counters end at `Number`.
  Trip,
  /// Comes before the jump into a loop, in a run that may skip it.
  EnterLoop,
  /// Where the lanes of a lock-step warp wait for each other.
  Pause,
  Exit,
  /// For these, `Number` picks one of the program's transfers.
  Load,
  Store,
  Update,
  CompareSwap,
  Fence,
  Copy,
  Fill,
  /// `Detail` is a `vocabulary::Op`. Operands past the fourth start at `MoreOperands[Number]`.
  Operation,
};

struct Splice {
  uint8_t From, To, Width;
};

struct Bytecode {
  Code Does = Code::Move;
  uint8_t Detail = 0;
  bool NoSignedWrap = false;
  Splice Bits{};
  /// Of the result, and of the first operand.
  Scalar Type, From;
  Slot To = 0;
  std::array<Slot, 4> In = {ZeroSlot, ZeroSlot, ZeroSlot, ZeroSlot};
  ir::SiteId Site = 0;
  /// Its index among the steps.
  uint32_t Place = 0;
  int64_t Number = 0;
  const llvm::Instruction *Source = nullptr;

  vocabulary::Op operation() const { return static_cast<vocabulary::Op>(Detail); }
};

/// What a load, a store, an atomic or a fence does to memory.
struct Transfer {
  Access Does;
  Scalars Parts;
  unsigned Size = 0, Alignment = 1;
  llvm::AtomicOrdering Order = llvm::AtomicOrdering::NotAtomic;
  /// The kernel uses the value that it reads.
  bool Looks = false;
  ir::SpaceSet Orders = ir::AllSpaces;
};

struct Program {
  /// With lock-step warps, lanes pause at the start of each block and after each access.
  Program(const llvm::Function &Kernel, Memory &Space, const ir::Settings &Rules, bool MarksLoops);

  Flow Order;
  std::vector<Bytecode> Steps;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Starts;
  llvm::DenseMap<const llvm::Value *, Slot> Slots;
  /// Where a block leaves the values of its successors' phis, so that they all change at once.
  llvm::DenseMap<const llvm::Value *, Slot> Incoming;
  std::vector<Transfer> Transfers;
  std::vector<Slot> MoreOperands;
  std::vector<Datum> Constants = {Datum{}};
  unsigned Registers = 1;
  /// It has an `assert` or another fact that can make an input illegal.
  bool StatesFacts = false;
};

} // namespace gpurace::runtime
