// A recorded launch, looked at by the names that an `ir::Launch` has for memory.
#pragma once

#include "fuzz/host/Record.h"
#include "ir/Launch.h"

#include <set>

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::fuzz::host {

class Recorded {
public:
  /// A pointer is known by where it is stored, since several paths may lead there. The address of a
  /// variable is stored nowhere, and has the offset `OwnAddress`.
  using Pointer = Address;
  static constexpr int64_t OwnAddress = -1;

  /// The kernel gives the types of the parameters, and says which variables count.
  Recorded(const Record &Seen, const llvm::Function &Kernel);

  /// Nothing where the way leads through a null pointer, or through something else.
  std::optional<Pointer> pointerAt(const ir::ObjectRef &Ref) const;
  /// Also for a struct that is passed by value, to which no pointer leads.
  std::optional<Address> bufferAt(const ir::ObjectRef &Ref) const;
  Address targetOf(Pointer Stored) const;
  /// Those that lie in an object, and in all that it leads to.
  std::set<Pointer> pointersBehind(size_t Object) const;

  /// Nothing for bytes outside the object.
  std::optional<uint64_t> load(Address From, unsigned Bytes) const;
  struct Scalar {
    uint64_t Bits = 0;
    unsigned Bytes = 0;
    bool IsPointer = false;
  };
  std::optional<Scalar> argument(unsigned Parameter, int64_t Offset) const;

  const Record &Seen;
  /// All that the kernel can reach, each with one way to it.
  std::map<Pointer, ir::ObjectRef> Pointers;

private:
  bool isStruct(unsigned Parameter) const;

  const llvm::Function &Kernel;
};

} // namespace gpurace::fuzz::host
