#include "verify/Causes.h"

#include "frontend/device/vocabulary/Names.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace {
using namespace ir;

/// The one load in an offset that differs between threads. Null if there are none or several.
static Expr loadedIndex(const Kernel &Lowered, Expr Offset) {
  llvm::SmallVector<Expr, 2> Loads;
  walk(Offset, [&](Expr Part) {
    const Unknown *Is = Lowered.unknown(Part);
    if (Is && Is->From && !Is->From->Untraced && Part.has(Varying))
      Loads.push_back(Part);
    return !Is;
  });
  return Loads.size() == 1 ? Loads.front() : Expr();
}

/// The buffer behind `Root` in which the witness has one value twice, or null.
static const ObjectRef *repeatsIn(const Witness &Launch, const ObjectRef &Root) {
  for (const Seed &A : Launch.Seeds)
    if (A.Object.Root == Root.Root && A.Object.Parameter == Root.Parameter &&
        A.Object.Symbol == Root.Symbol && llvm::any_of(Launch.Seeds, [&](const Seed &B) {
          return A.Object == B.Object && A.Offset != B.Offset && A.Value == B.Value;
        }))
      return &A.Object;
  return nullptr;
}

void addCause(const llvm::Function &Kernel, const ir::Kernel &Lowered,
              const analysis::Candidate &Found, Finding &Made) {
  if (!isAccess(Found.Does[0]))
    return;
  const auto &A = Found.Events.front().as<Access>();
  Made.InSharedMemory = A.At.In->Where == Space::Shared;
  if (!isRace(Found.Kind) || !isAccess(Found.Does[1]) || !Found.Explanation.empty())
    return;
  const auto &B = Found.Events.back().as<Access>();
  const bool IsOneOffset = A.At.Offset == B.At.Offset;
  if (const Expr Index = IsOneOffset ? loadedIndex(Lowered, A.At.Offset) : Expr()) {
    const Unknown &Load = *Lowered.unknown(Index);
    if (const ObjectRef *Array = repeatsIn(Made.Replay, Load.From->Root);
        Array && Array->Path.size() == Load.PathLength)
      Made.Because = {Cause::Kind::RepeatedIndex, vocabulary::nameObject(Kernel, *Array),
                      toString(Index)};
    return;
  }
  // Lanes that update one cell, as in `s[0] += x`, collide in lock-step too.
  const bool IsOneUpdate = IsOneOffset && userLocation(Made.Sites.front().Frames).Line ==
                                              userLocation(Made.Sites.back().Frames).Line;
  if (Found.WithinWarp && !IsOneUpdate && !A.Async && !B.Async)
    Made.Because.Is = Cause::Kind::LockStep;
}

} // namespace gpurace
