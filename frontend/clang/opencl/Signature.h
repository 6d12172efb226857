// What a built-in's mangled name tells beyond its LLVM type: signedness, and the kind of an image.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace llvm {
class Function;
class FunctionType;
} // namespace llvm

namespace gpurace::frontend::opencl {

struct Signature {
  std::string Name;
  /// As the demangler spells them: `unsigned int vector[4]`, `ocl_image2d_ro`.
  llvm::SmallVector<std::string, 4> Parameters;
};

/// None for a function that cannot be a built-in, such as one that is not overloadable.
std::optional<Signature> signatureOf(const llvm::Function &F);

/// A program may overload a built-in's name, so the types are checked too. `Shape` has a letter for
/// the result, a colon, and a letter for each parameter: `ldexp` is "f:fn".
///
///     i, j  an integer     n  an `int`       p  a pointer
///     f, g  a real         z  a `size_t`     v  void
///     x, y  either
///
/// A letter stands for one type throughout, or for vectors of it. A capital allows no vector.
bool hasShape(const llvm::FunctionType &Declared, llvm::StringRef Shape);

} // namespace gpurace::frontend::opencl
