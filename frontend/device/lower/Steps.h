// Walks a kernel in order, and records its accesses, syncs and facts.
#pragma once

#include "frontend/device/lower/Collectives.h"
#include "frontend/device/lower/Memory.h"

#include "frontend/device/lower/Resumed.h"
#include "frontend/device/lower/Statements.h"
#include "frontend/device/lower/TensorMaps.h"
#include "frontend/device/vocabulary/ChildGrids.h"

namespace gpurace::frontend {

class StepEmitter {
public:
  StepEmitter(const KernelInfo &Info, LoadClasses &Classes, Inputs &Given, ValueCache &Values,
              GuardBuilder &Guards, ResumedLoops &Resumed, MemoryValues &Memory,
              CollectiveValues &Collectives, Statements &Stated, TensorMaps &Maps, ir::Kernel &Out)
      : C(Info.C), Info(Info), Classes(Classes), Given(Given), Values(Values), Guards(Guards),
        Resumed(Resumed), Memory(Memory), Collectives(Collectives), Stated(Stated), Maps(Maps),
        Out(Out) {}

  void emitKernel();
  /// Adds the steps that matter only once their instruction's value is needed.
  void emitDeferred();
  /// Sets `Access::Stored` and `Sync::Left`, which need all the steps.
  void addStoredValuesAndExits();
  /// Empty unless a check that is off by default runs.
  const StepIndex &visited() const { return Visited; }

private:
  void visit(const Frame &F, const ir::Loop *In);
  void visit(const llvm::Instruction &I, const ir::Step &Here, const Frame &F);
  void visitBranch(const llvm::BranchInst &Branch, const ir::Step &Here, const Frame &F);
  void visitAtomic(const llvm::Instruction &I, const ir::Step &Here, const Frame &F);
  std::optional<ir::Absorption> absorptionOf(const llvm::AtomicRMWInst &Atomic, const Frame &F);
  void visitOperation(const llvm::CallInst &Call, const ir::Step &Here, const Frame &F);
  void addAccess(ir::Access New, const llvm::Value *Pointer, const Frame &F, ir::Expr Shift = {});
  void addAccessAt(ir::Access New, ir::Expr Address, const llvm::Value *Pointer, const Frame &F,
                   ir::Expr Shift = {});
  void addLocal(ir::Access New, const llvm::Value *Pointer, ir::Expr Offset);
  ir::Expr repeat(ir::Step &Each, ir::Expr Times);
  void addFact(const ir::Step &Here, ir::Expr Holds, bool Stated = true);
  void require(ir::Step Here, ir::Expr Holds, llvm::StringRef Otherwise);

  // SyncSteps.cpp
  void visitSync(const llvm::CallInst &Call, const ir::Step &Here, const Frame &F);
  void addMBarrierSync(ir::Sync New, const llvm::CallInst &Call, const Frame &F,
                       unsigned Operand = 0);
  void addFence(const ir::Sync &Fence);
  bool isAdjacent(const ir::Sync &Earlier, const ir::Step &Here) const;
  ir::Expr leftBefore(const llvm::Instruction &Barrier, const Frame &F);

  // PipelineSteps.cpp
  void visitGroupCopy(const llvm::CallInst &Call, const ir::Step &Here, const Frame &F);
  void visitBulkCopy(const llvm::CallInst &Call, const ir::Step &Here, const Frame &F);
  void visitTensorCopy(const llvm::CallInst &Call, const ir::Step &Here, const Frame &F);
  void visitMatrixOperand(const llvm::CallInst &Call, const ir::Step &Here, const Frame &F);
  void addTransfer(const llvm::CallInst &Call, const ir::Step &Here, ir::Expr Bytes,
                   const Frame &F);

  ir::Context &C;
  const KernelInfo &Info;
  LoadClasses &Classes;
  Inputs &Given;
  ValueCache &Values;
  GuardBuilder &Guards;
  ResumedLoops &Resumed;
  MemoryValues &Memory;
  CollectiveValues &Collectives;
  Statements &Stated;
  TensorMaps &Maps;
  ir::Kernel &Out;
  const Frame Body;
  const llvm::DenseSet<const llvm::BasicBlock *> ChildBlocks = vocabulary::childBlocks(Info.Source);
  unsigned Position = 0;
  /// The frame is null once the step is emitted.
  std::vector<std::pair<ir::Step, const Frame *>> Deferred;
  llvm::DenseMap<ir::SiteId, const Frame *> SyncFrames;
  StepIndex Visited;
};

} // namespace gpurace::frontend
