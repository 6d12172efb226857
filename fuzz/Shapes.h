// Small kernels around one rule each, where an assumption or a rule of PTX draws a fine line.
// Each is race-free unless a choice slips, and no slip is one that an assumption excuses.
#pragma once

#include "fuzz/Choices.h"

#include "llvm/ADT/Twine.h"

#include <map>

namespace gpurace::fuzz {

/// A kernel that is being written. In its text, `$` and a capital stand for what `let` gave it.
class Draft {
public:
  explicit Draft(Choices &Choose) : Choose(Choose) {}

  void let(char Name, const llvm::Twine &Text) { Values[Name] = expand(Text.str()); }
  void let(char Name, int64_t Number) { let(Name, llvm::Twine(Number)); }
  void add(const llvm::Twine &Lines) { Body += expand(Lines.str()) + "\n"; }
  /// Now and then adds a probe of this value, and says whether it did. See `Program::ProbeMiss`.
  bool probes(const llvm::Twine &Value);

  Choices &Choose;
  Program Kernel;
  std::string Body;

private:
  std::string expand(llvm::StringRef Text) const;

  std::map<char, std::string> Values;
};

/// On what the assumptions cover.
void wrappedGuard(Draft &D);
void guardedSubscript(Draft &D);
void launchAxes(Draft &D);

/// On syncs and the memory model.
void sharedSyncObject(Draft &D);
void conditionalCollective(Draft &D);
void matrixRows(Draft &D);
void earlyReturn(Draft &D);
void nonCoherentLoad(Draft &D);
void peerMemory(Draft &D);
void gridSync(Draft &D);

/// On values that come from other threads.
void prefixSum(Draft &D);
void readBack(Draft &D);
void absorbingUpdate(Draft &D);
void warpsAgree(Draft &D);

/// On the arithmetic of indices.
void openPower(Draft &D);
void magicDivision(Draft &D);
void permutedIndex(Draft &D);
void linkedVariables(Draft &D);
void wideSwitch(Draft &D);

/// One of the above.
Program anyShape(Choices &Choose);

/// For the checks that are off by default. Unless it slips, each is free of all faults.
void arrayEdge(Draft &D);
void wideOffset(Draft &D);
void partlyStored(Draft &D);
void largeLaunch(Draft &D);
/// One of those four.
Program anyLimitShape(uint64_t Seed);

/// With `Phases` first.
std::vector<llvm::StringRef> shapeNames(bool AllChecks);

} // namespace gpurace::fuzz
