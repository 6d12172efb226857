// What the tensor maps of a kernel describe. That comes from the host's `cuTensorMapEncodeTiled`,
// or from a statement. Of any other map only the size of its box matters, which is guessed from the
// bytes that the barrier expects, and then becomes a condition.
#pragma once

#include "frontend/device/lower/Inputs.h"

namespace gpurace::frontend {

struct Tensor {
  struct Axis {
    /// The stride is in bytes.
    ir::Expr Stride, Extent, Box;
  };
  ir::Expr Address;
  /// Of the box. Null when the copy is not supported.
  ir::Expr Bytes;
  /// Innermost first. Empty for an open map.
  llvm::SmallVector<Axis, 3> Axes;
};

/// A map, by the memory that holds it and its offset there.
using MapKey = std::pair<ir::ObjectRef, int64_t>;
/// The bytes of each open box. They outlive a pass, and are 0 where no size fits.
using BoxGuesses = std::map<MapKey, ir::Int>;

class TensorMaps {
public:
  TensorMaps(const KernelInfo &Info, Inputs &Given, BoxGuesses &Guesses, ir::Kernel &Out)
      : Info(Info), Given(Given), Guesses(Guesses), Out(Out) {}

  Tensor describe(const ir::Place &Map, const ir::Step &Copy, bool Loads);
  void state(const ir::Place &Map, ir::Expr Bytes);
  /// Makes the copies unsupported whose maps the kernel may write.
  void refuseWritten();
  /// Guesses the boxes that this pass had no size for. False if there were none.
  bool guessBoxes();

private:
  Tensor refuse(const ir::Step &Copy, llvm::StringRef Reason);
  Tensor encoded(const MapKey &Key, const ir::TensorMap &By, const ir::Step &Copy);
  void store(const MapKey &Key, size_t Offset, unsigned Size, ir::Expr Value);
  ir::Int roomFor(ir::Expr Bytes) const;

  const KernelInfo &Info;
  Inputs &Given;
  BoxGuesses &Guesses;
  ir::Kernel &Out;
  std::map<MapKey, ir::Expr> Stated, Open;
  std::vector<std::pair<ir::Step, ir::Place>> Used;
};

} // namespace gpurace::frontend
