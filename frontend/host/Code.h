// The host code of a program, and what its text shows before any of it is followed. Modules are not
// linked: one project can hold several programs, whose symbols clash.
#pragma once

#include "frontend/host/Unit.h"
#include "ir/Source.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

#include <deque>
#include <map>

namespace gpurace::frontend::host {

/// A unit that looks up the driver's functions by name gets a declaration of this one.
constexpr llvm::StringLiteral EncodeTensorMap = "cuTensorMapEncodeTiled";

/// The order in which a function's blocks are run.
struct Flow {
  explicit Flow(llvm::Function &Body);

  llvm::LoopInfo Loops;
  /// For a loop, or for null: its own blocks and the headers of its inner loops, each after those
  /// that lead to it.
  llvm::DenseMap<const llvm::Loop *, std::vector<const llvm::BasicBlock *>> Order;
  /// A `goto` enters some loop in its middle.
  bool IsIrreducible = false;
};

/// A function, with or without a body.
struct Routine {
  const llvm::Function *Code = nullptr;
  /// Such as `std::vector` and `size`, without template arguments or a suffix such as `_v2`.
  std::string Scope, Name;
  bool IsLibrary = false;
  std::optional<KernelSignature> Kernel;
  /// Once it has been looked up. Null if it has none.
  std::optional<const struct LibraryRow *> Row;
  /// Those that it may call, also through a pointer.
  llvm::SmallSetVector<Routine *, 4> Callees;
  /// The variables that it names, and the functions whose addresses it takes.
  llvm::SmallSetVector<const llvm::GlobalObject *, 4> Named;
  bool IsCalled = false, IsAddressTaken = false;
  /// These hold also if they do of a callee.
  bool MayLaunch = false, StoresPointers = false, CallsUnknownCode = false, MakesTensorMap = false;
  /// It is the user's, or a kernel that may run the user's code, or takes the address of either.
  bool InvolvesUser = false;

  /// A report may speak of its lines and variables.
  bool isUsers() const { return !IsLibrary && !Kernel; }
  bool hasBody() const { return !Code->isDeclaration(); }
  /// Of the C, C++ or CUDA runtime, which starts no kernel unless its name says so.
  bool isStandard() const;
  /// A library's own business, such as making and freeing its containers.
  bool isHousekeeping() const { return !InvolvesUser && !isStandard(); }
  /// It walks the nodes of a standard container, which is much work and shows nothing.
  bool walksNodes() const;

private:
  friend class Code;
  std::unique_ptr<Flow> Blocks;
  std::optional<uint64_t> Size;
  std::optional<std::vector<const llvm::GlobalObject *>> AllNamed;
};

class Code {
public:
  explicit Code(llvm::ArrayRef<const Unit *> Units);

  /// The definition that a use of a symbol leads to, or else a declaration.
  Routine &routine(const llvm::Function &Used);
  const llvm::GlobalVariable &variable(const llvm::GlobalVariable &Used) const;
  /// Null for a call through a pointer.
  Routine *callee(const llvm::CallBase &Call);
  /// The functions in sight that a call through a pointer may reach.
  llvm::ArrayRef<Routine *> candidates(const llvm::CallBase &Call);
  const Flow &flowOf(Routine &Body);
  /// With no loop, and only a few instructions in it and its callees.
  bool isSmall(Routine &Body);
  /// `Routine::Named` for it and all that it may call.
  llvm::ArrayRef<const llvm::GlobalObject *> allNamed(Routine &Body);
  bool isWritten(const llvm::GlobalVariable &Variable) const { return Written.contains(&Variable); }
  /// Whether any unit calls a function whose name starts so.
  bool mentions(llvm::StringRef Prefix) const;

  const Unit &unitOf(const llvm::GlobalValue &Defined) const {
    return *Owners.at(Defined.getParent());
  }
  /// The same for a kernel or a device variable in all units that can name it.
  std::string keyOf(const llvm::GlobalObject &Defined, llvm::StringRef Name) const;
  ir::Frame frameOf(const llvm::Instruction &At);

  llvm::LLVMContext Context;
  std::vector<std::unique_ptr<llvm::Module>> Modules;
  /// In the order of the source.
  std::deque<Routine> Routines;
  std::vector<const llvm::GlobalVariable *> DeviceVariables;

private:
  const llvm::GlobalObject *definitionOf(const llvm::GlobalObject &Used) const;
  void scan(Routine &Body);
  void addNamed(Routine &Body, const llvm::Constant &Used, bool InTable);
  void propagate();
  uint64_t sizeOf(Routine &Body);

  llvm::DenseMap<const llvm::Module *, const Unit *> Owners;
  llvm::StringMap<llvm::SmallVector<const llvm::GlobalObject *, 1>> Exported;
  llvm::DenseMap<const llvm::Function *, Routine *> Known;
  llvm::DenseSet<const llvm::GlobalVariable *> Written;
  /// By a function's type, and by the class and the slot of a virtual one.
  llvm::DenseMap<std::pair<const void *, int64_t>, llvm::SmallSetVector<Routine *, 2>> Targets;
};

} // namespace gpurace::frontend::host
