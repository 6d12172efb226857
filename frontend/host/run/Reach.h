// What some code can get at through the pointers that it is given.
#pragma once

#include "frontend/host/memory/Memory.h"

#include "llvm/ADT/MapVector.h"

#include <set>

namespace gpurace::frontend::host {

class Paths;

class Reach {
public:
  struct Part {
    Span Bytes;
    bool IsReadOnly = false;
    /// It was handed over, or the checked code stored a pointer to it, as opposed to finding one.
    bool IsShown = false;
    /// One way to it is both shown and writable.
    bool IsOffered = false;
    bool HoldsStored = false;
  };

  explicit Reach(Memory &Host) : Host(Host) {}

  /// Takes a pointer, or some bytes that may hold pointers. Only `Bytes` of its target count.
  void add(Value Given, Part How);
  /// A pointer into a vague object with all these as its sources, or nothing if there are none.
  /// With `OnlyShown`, those that were merely found are left out.
  Value pool(bool OnlyShown, llvm::ArrayRef<const Object *> Loud = {});

  llvm::MapVector<Object *, Part> Found;

private:
  Memory &Host;
  std::set<std::pair<const Object *, bool>> Pools;
};

/// Calls `Visit` for each pointer in some bytes of an object. One with a known offset is as a load
/// gives it.
void forEachPointer(Memory &Host, Object &Holder, llvm::function_ref<void(const Sighting &)> Visit);

/// Links the paths that lead to pointers which may overlap. True if any two do. With `OnlyOwn`,
/// what code with no body may have stored is left out, as it enters the checked code separately.
bool linkPaths(Memory &Host, Paths &Links, llvm::ArrayRef<std::pair<Path *, Value>> Roots,
               bool OnlyOwn = false);

} // namespace gpurace::frontend::host
