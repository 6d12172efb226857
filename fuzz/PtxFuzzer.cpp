// A libFuzzer target: any text is either refused, or becomes a well-formed function.
#include "frontend/device/normalise/ptx/Translate.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  LLVMContext Context;
  Module M("fuzz", Context);
  auto Bits = [&](unsigned Count) { return Type::getIntNTy(Context, Count); };
  FunctionType *Operands =
      FunctionType::get(StructType::get(Bits(32), Type::getFloatTy(Context)),
                        {Bits(32), Bits(64), Bits(16), Bits(1), PointerType::get(Context, 0),
                         Type::getDoubleTy(Context)},
                        false);
  gpurace::frontend::PtxMeaning Meaning =
      gpurace::frontend::translatePtx(M, {Data, Size}, *Operands);
  if (Meaning.Unsupported.empty() != (Meaning.Body != nullptr) || verifyModule(M, &errs()))
    abort();
  return 0;
}
