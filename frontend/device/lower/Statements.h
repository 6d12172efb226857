// What a kernel's comments state of its arrays, layouts and pointers.
#pragma once

#include "frontend/device/lower/Inputs.h"
#include "frontend/device/lower/Values.h"

namespace gpurace::frontend {

/// The array as a statement on it would see it. Missing unless its elements are integers of that
/// size. `Pointer` points into it.
std::optional<ir::IndexArray> indexArrayAt(const KernelInfo &Info, const ir::Place &At,
                                           const llvm::Value &Pointer, unsigned Size);

class Statements {
public:
  Statements(const KernelInfo &Info, Inputs &Given, ValueCache &Values, ir::Kernel &Out)
      : Info(Info), Given(Given), Values(Values), Out(Out) {}

  /// For a statement that every thread reaches.
  void add(const llvm::CallInst &Call, const Frame &F);
  void addExtent(const llvm::CallInst &Call, const Frame &F);
  void addSeparate(const llvm::CallInst &Call, ir::Expr Guard, const Frame &F);
  /// Removes the possible overlaps that are stated not to occur.
  void dropSeparated();

private:
  void addContents(const llvm::CallInst &Call, const Frame &F);
  void addAxis(const llvm::CallInst &Call, const Frame &F);

  const KernelInfo &Info;
  Inputs &Given;
  ValueCache &Values;
  ir::Kernel &Out;
  struct Separation {
    std::vector<ir::ObjectRef> Named;
    bool OfAll = false;
    /// Null while its pointers are being read.
    ir::Expr Guard;
  };
  std::vector<Separation> Separations;
};

} // namespace gpurace::frontend
