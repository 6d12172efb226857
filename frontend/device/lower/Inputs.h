// The values that a kernel is started with: sizes, arguments and the addresses of its buffers.
#pragma once

#include "frontend/device/lower/Frame.h"
#include "frontend/device/vocabulary/Names.h"

#include "ir/Rewrite.h"

namespace gpurace::frontend {

/// The variables for what the host supplies. They outlive a pass over the kernel, so that after
/// `assert(n == 64)` the next pass has 64 for `n`.
class HostValues {
public:
  explicit HostValues(ir::Context &C) : C(C) {}

  /// The same variable for the same key, or what it has been refined to.
  ir::Expr variable(const std::string &Key, ir::Symbol New);
  /// Narrows or replaces variables by formulas that always hold. False if none changed.
  bool refine(llvm::ArrayRef<ir::Expr> Facts);

private:
  bool replace(ir::Expr Variable, ir::Expr Value);
  bool refineBy(ir::Expr Literal);
  bool refineQuotient(ir::Expr Fact, llvm::ArrayRef<ir::Expr> Known);

  ir::Context &C;
  std::map<std::string, ir::Expr> Values;
};

/// Whether the offset is a constant, as is that of each pointer on the way.
bool isFixed(const ir::Place &At);

struct PointerTarget {
  ir::Expr When;
  ir::Place At;
};

/// Fills in a kernel's geometry, parameters and objects, as the lowering asks for them.
class Inputs {
public:
  Inputs(const KernelInfo &Info, HostValues &Host, ir::Kernel &Out);

  Number argument(const llvm::Argument &Parameter);
  ir::Expr addressOf(const llvm::GlobalVariable &Variable);
  /// Each variable has a range of its own within private memory.
  ir::Expr addressOf(const llvm::AllocaInst &Variable);
  /// An offset in private memory, as one in this variable. Without one, the object has no size.
  ir::Place inLocal(const llvm::AllocaInst *Variable, ir::Expr Offset);
  /// A value that the host computes.
  ir::Expr term(const ir::Term &Of);
  /// A scalar at a fixed place in memory that the kernel never writes.
  Number field(const ir::Place &At, unsigned Width, const llvm::Value &Load);
  /// A pointer in such memory, at any place.
  ir::Expr pointerAt(const ir::Place &At);
  /// The memory behind a surface's handle, or null when the host did not supply the handle.
  ir::Expr surface(ir::Expr Handle);
  /// Added to a shared address, it names another block of the cluster.
  ir::Expr inBlock(ir::Expr Rank);

  /// Where an address points. That is `Object::Untraced` unless it is an offset from one buffer.
  ir::Place placeOf(ir::Expr Address);
  /// The same for each arm of an address such as `c ? p : q`.
  llvm::SmallVector<PointerTarget, 1> targets(ir::Expr Address);
  /// Null for any other object than a variable.
  const llvm::GlobalVariable *variableOf(const ir::Object *Of) const { return Globals.lookup(Of); }

  // HostMemory.cpp

  struct Table {
    /// The value holds where this does.
    ir::Expr Covers, Value;
  };
  /// The signed integers that the host has stored at a place which is no constant.
  std::optional<Table> tableAt(const ir::Place &At, unsigned Size);
  bool holdsInitialiser(const ir::Object &Variable) const;
  /// Adds to the finished kernel the sizes, contents and possible links of its buffers.
  void describeMemory();
  /// After that, adds the extents of the buffers whose sizes are known.
  void addExtents();

private:
  ir::BufferState::Holds restOf(const ir::ObjectRef &Buffer) const;
  ir::Term storedAt(const ir::ObjectRef &Buffer, int64_t Offset, unsigned Size) const;
  static std::optional<Table> tableOf(ir::Expr Index, const std::map<ir::Int, ir::Expr> &Entries);
  ir::Expr linkedPointerAt(const ir::Place &At, ir::Expr Own);
  std::optional<ir::Int> startOf(const ir::Access &Flag);

  /// The start of the buffer that an atom is the address of.
  std::optional<ir::Place> bufferAt(ir::Expr Atom) const;
  ir::Expr privateAddress();
  ir::Place untraced(ir::Expr Address);
  void makeGeometry();
  ir::Expr size(const ir::LaunchSize &From, unsigned Axis, bool Read, ir::Symbol Open);

  Number scalar(ir::Parameter Input, const vocabulary::Named &Called, unsigned Width, bool IsSize,
                bool IsExtent);
  ir::Expr hostPointer(ir::Parameter Input, llvm::function_ref<ir::Expr()> Own);
  ir::Expr addressOf(const ir::ObjectRef &Buffer);
  ir::Expr sizeOf(llvm::Type *Type) const;
  ir::Expr newBuffer(ir::Object New, ir::Symbol Address);
  ir::Term launchValue(const ir::Parameter &Input) const;
  static ir::Range rangeOf(const ir::TermNode &Leaf);
  bool isUntested(const ir::TermNode &Value) const;
  bool isPassedOn(const ir::LaunchSize &From, unsigned Axis) const;
  unsigned opacity(const ir::Term &Of) const;

  const llvm::Function &Source;
  const ir::Launch &Launch;
  const vocabulary::Sites &Ids;
  const Uses &Roles;
  HostValues &Host;
  ir::Context &C;
  ir::Kernel &Out;
  llvm::DenseMap<const ir::TermNode *, ir::Expr> Terms;
  std::map<ir::ObjectRef, ir::Expr> Addresses;
  std::map<std::string, Number> Scalars;
  llvm::DenseMap<const ir::Symbol *, const ir::Object *> Buffers;
  llvm::DenseMap<const ir::Object *, const ir::Symbol *> Pointees;
  llvm::DenseMap<const ir::Object *, const llvm::GlobalVariable *> Globals;
  llvm::DenseMap<ir::Expr, ir::ObjectRef> Surfaces;
  llvm::DenseMap<const llvm::AllocaInst *, const ir::Object *> Locals;
  const ir::Symbol *BlockMark = nullptr;
  const ir::Object *Anywhere = nullptr;
  ir::Expr Private;
  const ir::Term Zero = ir::constantTerm(0);
};

} // namespace gpurace::frontend
