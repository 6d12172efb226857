// The rule for flags: `while (atomicAdd(flag, 0) != 2) {}`.
//
// A value that is not the cell's first came from some write. The rule lists each write, by any
// thread, that could have stored the value, and needs every one of them to release the origin.
#pragma once

#include "analysis/happens-before/ReleaseAcquire.h"

namespace gpurace::analysis {

class Flags : public ReadsFromRule {
public:
  using ReadsFromRule::ReadsFromRule;

private:
  /// The writes that a read may have observed, each with the condition that it did.
  struct Sources {
    /// That the value came from a write at all.
    ir::Expr Written;
    llvm::SmallVector<GuardedEvent, 2> Writes;
  };

  bool isAbout(const ir::Access &Read) override;
  ir::Expr observes(PathSearch &From, const Observation &Seen) override {
    return followsSource(From, Seen, {Seen.When, Seen.Read});
  }
  ir::Expr followsSource(PathSearch &From, const Observation &Seen, const GuardedEvent &Read);
  ir::Expr continuesRelease(PathSearch &From, const Observation &Seen, const Event &Write);
  const Sources &sourcesOf(const GuardedEvent &Read);

  std::map<Event::Key, Sources> Traced;
};

} // namespace gpurace::analysis
