#include "frontend/clang/opencl/Builtins.h"

#include "frontend/clang/opencl/BodyBuilder.h"
#include "frontend/clang/opencl/Families.h"

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

constexpr bool (*Families[])(BodyBuilder &) = {
    defineInteger,          defineRelational, defineMath,        defineGeometric,  defineConversion,
    defineVectorAccess,     defineShuffle,    defineImageAccess, defineImageQuery, defineSampler,
    defineVendorArithmetic,
};

} // namespace

bool defineBuiltin(Function &Declared) {
  if (!Declared.isDeclaration() || Declared.isIntrinsic() || Declared.isVarArg())
    return false;
  std::optional<Signature> Source = signatureOf(Declared);
  if (!Source)
    return false;
  BasicBlock *Entry = BasicBlock::Create(Declared.getContext(), "", &Declared);
  BodyBuilder Builder(*Entry, std::move(*Source));
  if (none_of(Families, [&](auto Define) { return Define(Builder); })) {
    Entry->eraseFromParent();
    return false;
  }
  // Clang calls an image read pure, which a fresh value is not.
  Declared.removeFnAttr(Attribute::Memory);
  Declared.setSubprogram(nullptr);
  return true;
}

} // namespace gpurace::frontend::opencl
