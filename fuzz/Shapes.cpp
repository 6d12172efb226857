#include "fuzz/Shapes.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace gpurace::fuzz {
namespace {

struct Shape {
  StringRef Name;
  void (*Write)(Draft &);
  /// Makes about half of its kernels racy.
  unsigned SlipRate;
};
constexpr Shape Shapes[] = {
    {"wrap", wrappedGuard, 2},
    {"subscript", guardedSubscript, 2},
    {"axes", launchAxes, 2},
    {"shared-sync", sharedSyncObject, 2},
    {"collective", conditionalCollective, 2},
    {"matrix", matrixRows, 2},
    {"return", earlyReturn, 2},
    {"non-coherent", nonCoherentLoad, 2},
    {"cluster", peerMemory, 3},
    {"grid-sync", gridSync, 3},
    {"scan", prefixSum, 9},
    {"read-back", readBack, 8},
    {"winner", absorbingUpdate, 3},
    {"warps-agree", warpsAgree, 3},
    {"power", openPower, 5},
    {"magic", magicDivision, 3},
    {"permutation", permutedIndex, 3},
    {"merge", linkedVariables, 3},
    {"switch", wideSwitch, 2},
};
constexpr Shape LimitShapes[] = {
    {"bounds", arrayEdge, 3},
    {"overflow", wideOffset, 2},
    {"uninitialised", partlyStored, 2},
    {"launch", largeLaunch, 2},
};

Program written(Choices &Choose, const Shape &Chosen) {
  Choose.SlipRate = Chosen.SlipRate;
  Draft D(Choose);
  Chosen.Write(D);
  D.Kernel.Body = text(D.Body);
  D.Kernel.Shape = Chosen.Name;
  D.Kernel.IsRaceFree = !Choose.HasSlipped && !D.Kernel.ProbeMiss;
  return D.Kernel;
}

} // namespace

std::string Draft::expand(StringRef Text) const {
  std::string Whole;
  for (size_t At = 0; At < Text.size(); ++At)
    Whole += Text[At] == '$' ? Values.at(Text[++At]) : std::string(1, Text[At]);
  return Whole;
}

bool Draft::probes(const Twine &Value) {
  if (!Choose.oneIn(4))
    return false;
  Kernel.ProbeMiss = 0;
  const ir::Dim3 &Block = Kernel.Block.Axes;
  add("if (b == 0 && t == " + Twine(Choose.below(size_t{Block[0]} * Block[1])) + ") probe[" +
      Value + "] = 1;\nif (b == 1 && t == 4) probe[p] = 2;");
  return true;
}

std::vector<StringRef> shapeNames(bool AllChecks) {
  std::vector<StringRef> Names = {Phases};
  for (const Shape &Each :
       concat<const Shape>(Shapes, ArrayRef(LimitShapes).take_front(AllChecks ? SIZE_MAX : 0)))
    Names.push_back(Each.Name);
  Names.push_back(Pipeline);
  return Names;
}

Program anyShape(Choices &Choose) {
  return written(Choose, Shapes[Choose.below(std::size(Shapes))]);
}

Program anyLimitShape(uint64_t Seed) {
  Choices Choose(Seed);
  Program P = written(Choose, LimitShapes[Choose.among({0, 0, 0, 0, 1, 1, 2, 2, 2, 3})]);
  P.IsFaultless = P.IsRaceFree;
  return P;
}

} // namespace gpurace::fuzz
