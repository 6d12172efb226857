// The kernel's address space, and what it holds at launch. An address is only ever a key: it names
// a region and an offset, and never any memory of the host.
#pragma once

#include "frontend/device/vocabulary/Vocabulary.h"
#include "ir/Source.h"
#include "ir/Witness.h"
#include "runtime-check/cpu/Scalar.h"
#include "runtime-check/detect/Contents.h"

#include "llvm/IR/DataLayout.h"

#include <deque>
#include <map>

namespace llvm {
class Argument;
class Constant;
class Function;
class GlobalVariable;
} // namespace llvm

namespace gpurace::runtime {

/// A range of addresses. Each block has its own bytes behind a shared region, and each thread
/// behind a private one.
struct Region {
  uint32_t Id = 0;
  ir::ObjectRef Object;
  ir::Space In = ir::Space::Global;
  uint64_t Base = 0;
  const llvm::GlobalVariable *Variable = nullptr;
  /// For shared memory seen through a cluster: the block's rank, and the block's own region.
  std::optional<unsigned> Rank;
  uint32_t Home = 0;
  /// For private memory: where it lies among the thread's bytes.
  uint64_t Start = 0;
  /// Zero unless the kernel declares it.
  uint64_t Size = 0;
  /// What a sync must order to order its accesses. Empty for memory that no check looks at.
  ir::SpaceSet Spaces = 0;
};

/// The bytes behind a region.
struct Store {
  const Region *Of = nullptr;
  Contents Now;
  ir::Fill Rest = ir::Fill::Zero;
  /// A constant, which the host cannot set.
  bool Fixed = false;
  /// A skipped loop may have written any byte, so none still has its value from the launch.
  bool Forgotten = false;
  /// How many cells in a row a `memcpy` has found to be no pointer.
  unsigned Misses = 0;
  /// An `assume distinct(a)` or `sorted(a)`, with the elements that have a value so far.
  struct Statement {
    vocabulary::Contents Says;
    unsigned Size;
    std::map<int64_t, int64_t> Elements;
    int64_t Largest = -1;
  };
  std::optional<Statement> Stated;
};

/// What a region held at launch, as far as a run has needed it. All blocks start alike.
struct Supplied {
  Contents Bytes;
  std::map<int64_t, Datum> Pointers;
};

/// The value that a fill gives the cell with this index.
uint64_t filled(ir::Fill With, Scalar Type, int64_t Index, uint64_t Salt);

class Memory {
public:
  Memory(const llvm::Function &Kernel, const ir::Witness &Inputs, bool KeepLaunch);

  const llvm::DataLayout &layout() const { return Layout; }
  const std::deque<Region> &regions() const { return Regions; }

  /// Empty unless the launch is kept.
  const Supplied &atLaunch(const Region &Of) { return Launch[Of.Id]; }

  /// The scalars of a constant or of a parameter.
  llvm::SmallVector<Datum, 1> evaluate(const llvm::Constant &Value);
  llvm::SmallVector<Datum, 1> argument(const llvm::Argument &Parameter, const Scalars &Parts);
  Datum hostPointer(const ir::ObjectRef &Pointer);
  Datum allocatePrivate(ir::SiteId Variable, uint64_t Size);
  /// The same place in the block with that rank.
  Datum inBlock(const Region &Shared, uint64_t Address, unsigned Rank);

  /// The shared memory at an address of 18 bits, as a matrix descriptor holds it.
  Datum inWindow(uint32_t Address);

  /// Null for an address that lies in nothing.
  const Region *regionOf(Datum Pointer) const {
    return Pointer.Origin ? ById[Pointer.Origin] : regionAt(Pointer.Bits);
  }

  /// Applies the initialiser and the seeds, for memory that is not private.
  void prepare(Store &Fresh, const Region &Of);
  Datum read(Store &From, int64_t Offset, Scalar Type) {
    Datum Value;
    if (!From.Now.read(Offset, Type.bytes(), Value))
      Value = supply(From, Offset, Type);
    Value.Bits = truncated(Value.Bits, Type.Width);
    return Value;
  }
  /// A flag, lock or counter starts at its initialiser or at zero, whatever the fill.
  void startClear(Store &In, int64_t Offset, unsigned Size);
  /// Gives values to a range that is about to be copied, and so has no type.
  void supplyRange(Store &From, int64_t Offset, uint64_t Size);
  /// Makes the array's other elements fit the statement. False if the seeds break it.
  bool state(Store &Array, int64_t Offset, vocabulary::Contents Says, unsigned Size,
             bool IsUnsigned);

private:
  Region &addRegion(ir::Space In);
  const Region *regionAt(uint64_t Address) const;
  const Region &regionFor(const ir::ObjectRef &Object);
  Datum address(const llvm::Constant &Value);
  Datum supply(Store &From, int64_t Offset, Scalar Type);
  bool holdsPointer(Store &In, int64_t Offset);
  void provide(Store &Into, int64_t Offset, unsigned Size, Datum Value);

  const llvm::Function &Kernel;
  const ir::Witness &Inputs;
  bool KeepLaunch;
  /// A copy, because a layout caches what it is asked and the module is only read.
  llvm::DataLayout Layout;
  std::deque<Region> Regions;
  std::vector<const Region *> ById = {nullptr}, SharedSlots = {nullptr};
  std::map<ir::ObjectRef, const Region *> ByObject;
  std::map<std::pair<uint32_t, unsigned>, const Region *> ByRank;
  std::map<uint32_t, Supplied> Launch;
  uint64_t PrivateBytes = 0;
  /// The shared variables, by where each starts in the low 18 bits of its address.
  std::map<uint64_t, const llvm::GlobalVariable *> Window;
};

} // namespace gpurace::runtime
