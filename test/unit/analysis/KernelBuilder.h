// Builds a small kernel of `int` accesses and syncs directly in the IR.
#pragma once

#include "analysis/happens-before/HappensBefore.h"

namespace gpurace::test {

class KernelBuilder {
public:
  using Kind = ir::Sync::Kind;

  KernelBuilder(unsigned Threads, unsigned Blocks);

  const ir::Object &object(ir::Space Where);

  /// Each step is under this guard, until it is set again.
  void when(ir::Expr Condition) { Guard = Condition; }
  void always() { Guard = C.truth(true); }
  /// These two return the access's number, for `orders`.
  size_t read(const ir::Object &In, ir::Expr Index);
  size_t write(const ir::Object &In, ir::Expr Index, bool Async = false);
  /// A relaxed atomic on the first element. Returns its result.
  ir::Expr atomic(const ir::Object &In, ir::Update Does, ir::Expr Operand = {},
                  ir::Expr Expected = {});
  /// The reference lasts until the next sync is added.
  ir::Sync &sync(Kind Is, ir::Expr Operand = {}, ir::Expr Count = {});
  void fence(ir::Scope Reach = ir::Scope::Device) { sync(Kind::Fence).Reach = Reach; }
  ir::Sync &mbarrier(Kind Is, const ir::Object &In, ir::Int Operand, ir::Int Count = 1);
  ir::Expr number(ir::Int Value) { return C.constant(Value); }

  /// Whether happens-before orders the two accesses wherever threads so placed make them on one
  /// element.
  bool orders(size_t First, size_t Second, analysis::Relation Placed);

  ir::Context C;
  const ir::Expr Tid, Bid;

private:
  ir::Step step();
  ir::Place place(const ir::Object &In, ir::Expr Index);
  ir::Access &access(const ir::Object &In, ir::Expr Index);

  ir::Kernel K;
  ir::Expr Guard;
  unsigned Steps = 0;
  std::map<const ir::Object *, ir::Expr> Bases;
};

} // namespace gpurace::test
