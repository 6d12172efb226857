#include "frontend/device/normalise/Calls.h"

#include "frontend/device/normalise/DeviceRuntime.h"
#include "frontend/device/normalise/Intrinsics.h"
#include "frontend/device/normalise/Matrix.h"
#include "frontend/device/normalise/Memory.h"
#include "frontend/device/normalise/NarrowAtomics.h"
#include "frontend/device/normalise/WideTiles.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

using vocabulary::Op;
using vocabulary::ValueCall;

/// A libdevice function that stores results, and the pure function for each: `sincos(x, s, c)` is
/// `*s = sin(x); *c = cos(x);`. An empty name leaves the value undefined.
struct StoringRow {
  StringRef Name;
  StringRef Returned;
  std::array<StringRef, 2> Stored;
};
constexpr StoringRow StoringFunctions[] = {
    {"__nv_sincos", "", {"__nv_sin", "__nv_cos"}},
    {"__nv_sincosf", "", {"__nv_sinf", "__nv_cosf"}},
    {"__nv_sincospi", "", {"__nv_sinpi", "__nv_cospi"}},
    {"__nv_sincospif", "", {"__nv_sinpif", "__nv_cospif"}},
    {"__nv_fast_sincosf", "", {"__nv_fast_sinf", "__nv_fast_cosf"}},
    {"__nv_modf", "", {"__nv_trunc"}},
    {"__nv_modff", "", {"__nv_truncf"}},
    {"__nv_frexp", "", {""}},
    {"__nv_frexpf", "", {""}},
    {"__nv_remquo", "__nv_remainder", {""}},
    {"__nv_remquof", "__nv_remainderf", {""}},
};

/// What the device runtime's `<<<>>>` ends in, by the start of the name.
constexpr StringRef DeviceLaunches[] = {"__cudaCDP2LaunchDevice", "__cudaCDP2GetParameterBuffer",
                                        "cudaLaunchDevice", "cudaGetParameterBuffer"};

void rewriteStoring(CallInst &Call, const StoringRow &Row) {
  IRBuilder<> Builder(&Call);
  SmallVector<Value *> Inputs, Results;
  for (Value *Argument : Call.args())
    (Argument->getType()->isPointerTy() ? Results : Inputs).push_back(Argument);
  Type *Real = Inputs.front()->getType();
  auto Compute = [&](StringRef Name, Type *Open) -> Value * {
    if (Name.empty())
      return undefinedValue(Builder, Open);
    auto *Type = FunctionType::get(Real, SmallVector<llvm::Type *>(Inputs.size(), Real), false);
    CallInst *Part = Builder.CreateCall(Call.getModule()->getOrInsertFunction(Name, Type), Inputs);
    vocabulary::markValueCall(*Part, ValueCall::Pure);
    return Part;
  };
  for (auto [Pointer, Name] : zip(Results, Row.Stored))
    Builder.CreateStore(Compute(Name, Builder.getInt32Ty()), Pointer);
  replaceCall(Call, Call.use_empty() ? nullptr : Compute(Row.Returned, Real));
}

/// Takes a bodiless function to have no effect, but keeps the read of each struct passed by value.
void assumePure(CallInst &Call) {
  IRBuilder<> Builder(&Call);
  for (Use &Argument : Call.args())
    if (Type *Held = Call.getParamByValType(Argument.getOperandNo())) {
      auto *Copy = new AllocaInst(Held, 0, "", Call.getFunction()->getEntryBlock().begin());
      Builder.CreateMemCpy(Copy, {}, Argument, {}, Call.getDataLayout().getTypeAllocSize(Held));
      Argument.set(Constant::getNullValue(Argument->getType()));
    }
  vocabulary::markValueCall(Call, ValueCall::Assumed);
}

/// LLVM's own hints and markers. False for any other call.
bool rewriteHint(CallInst &Call) {
  IRBuilder<> Builder(&Call);
  Value *Result = nullptr;
  switch (Call.getIntrinsicID()) {
  case Intrinsic::assume:
    if (!Call.hasOperandBundles())
      vocabulary::emit(Builder, Op::Assume, Call.getArgOperand(0));
    break;
  case Intrinsic::expect:
  case Intrinsic::expect_with_probability:
  case Intrinsic::launder_invariant_group:
  case Intrinsic::ptr_annotation:
    Result = Call.getArgOperand(0);
    break;
  case Intrinsic::is_constant:
    Result = Builder.getFalse();
    break;
  case Intrinsic::objectsize:
    Result = Builder.CreateSExt(Builder.CreateNot(Call.getArgOperand(1)), Call.getType());
    break;
  case Intrinsic::invariant_start:
    Result = Constant::getNullValue(Call.getType());
    break;
  case Intrinsic::invariant_end:
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
  case Intrinsic::var_annotation:
  case Intrinsic::prefetch:
  case Intrinsic::donothing:
    break;
  default:
    return false;
  }
  replaceCall(Call, Result);
  return true;
}

} // namespace

std::string sourceName(const Function &F) {
  std::string Symbol = F.getName().str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Symbol.c_str()) || !Demangler.isFunction())
    return Symbol;
  std::unique_ptr<char, FreeDeleter> Name(Demangler.getFunctionName(nullptr, nullptr));
  return Name.get();
}

unsigned architectureOf(const Function &F) {
  StringRef Card = F.getFnAttribute("target-cpu").getValueAsString();
  unsigned Number = 0;
  return Card.consume_front("sm_") && !Card.consumeInteger(10, Number) ? Number : 0;
}

void replaceCall(CallInst &Call, Value *Result) {
  if (!Call.use_empty())
    Call.replaceAllUsesWith(Result);
  Call.eraseFromParent();
}

/// LLVM's inliner folds constant arguments by its own rules for poison, so it gets to see none.
bool inlineCall(CallInst &Call, Function &Body) {
  SmallVector<Instruction *> Hidden;
  for (Use &Argument : Call.args())
    if (isa<Constant>(Argument))
      Argument.set(Hidden.emplace_back(new FreezeInst(Argument, "", Call.getIterator())));
  Call.setCalledFunction(&Body);
  Call.setAttributes({});
  InlineFunctionInfo Info;
  bool Inlined = InlineFunction(Call, Info, false, nullptr, /*InsertLifetime=*/false).isSuccess();
  for (Instruction *Freeze : Hidden) {
    Freeze->replaceAllUsesWith(Freeze->getOperand(0));
    Freeze->eraseFromParent();
  }
  return Inlined;
}

void replaceWithUnsupported(CallInst &Call, const Twine &Reason) {
  IRBuilder<> Builder(&Call);
  vocabulary::emitUnsupported(Builder, Reason.str());
  replaceCall(Call, Call.use_empty() ? nullptr : undefinedValue(Builder, Call.getType()));
}

void trapAt(Instruction &I) {
  BasicBlock *Block = I.getParent();
  Block->splitBasicBlock(&I);
  Block->getTerminator()->eraseFromParent();
  IRBuilder<> Builder(Block);
  Builder.SetCurrentDebugLocation(I.getDebugLoc());
  vocabulary::emit(Builder, Op::Trap);
  Builder.CreateUnreachable();
}

const PtxMeaning *CallRewriter::meaningOf(CallInst &Call) {
  auto [Entry, IsNew] = Meanings.try_emplace(Call.getCalledOperand());
  if (IsNew) {
    Module &M = *Call.getModule();
    if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
      Entry->second = translatePtx(M, *Asm);
    else if (std::optional<std::string> Text = ptxFor(sourceName(*Call.getCalledFunction())))
      Entry->second = translatePtx(M, *Text, *Call.getFunctionType());
  }
  return Entry->second ? &*Entry->second : nullptr;
}

void CallRewriter::rewriteBodiless(CallInst &Call) const {
  const Function &Callee = *Call.getCalledFunction();
  StringRef Name = Callee.getName();
  if (const auto *Row = find_if(StoringFunctions, [&](auto &R) { return R.Name == Name; });
      Row != std::end(StoringFunctions))
    return rewriteStoring(Call, *Row);
  bool TakesPointer = any_of(Call.args(), [&](const Use &U) {
    return U->getType()->isPointerTy() && !Call.isByValArgument(U.getOperandNo()) &&
           U->getType()->getPointerAddressSpace() != ir::Nvptx.Spaces.Constant;
  });
  if (std::optional<ValueCall> Kind = listedValueCall(Callee, TakesPointer);
      Kind && emitMatrixFootprint(Call))
    return vocabulary::markValueCall(Call, *Kind);
  if (Callee.isIntrinsic())
    return replaceWithUnsupported(Call, "the intrinsic '" + Name + "'");
  if (any_of(DeviceLaunches, [&](StringRef Start) { return Name.starts_with(Start); }))
    return replaceWithUnsupported(Call, "a launch from the device that is not followed");
  if (Name.consume_front("__cudaCDP2"))
    return replaceWithUnsupported(Call, "the device runtime's 'cuda" + Name + "'");
  if (Options.BodilessIsPure && !TakesPointer)
    return assumePure(Call);
  replaceWithUnsupported(Call, "a call of '" + sourceName(Callee) + "', which has no body here");
}

Function *CallRewriter::rewrite(CallInst &Call, bool HasBody) {
  if (rewriteHint(Call) || rewriteNarrowAtomic(Call) || rewriteWideTile(Call) ||
      rewriteDeviceRuntime(Call))
    return nullptr;
  const PtxMeaning *Meaning = meaningOf(Call);
  if (!Meaning && HasBody)
    return Call.getCalledFunction();
  if (!Meaning)
    rewriteBodiless(Call);
  else if (!Meaning->Unsupported.empty())
    replaceWithUnsupported(Call, Meaning->Unsupported);
  else if (Meaning->OnlyValue && !HasBody)
    vocabulary::markValueCall(Call, *Meaning->OnlyValue);
  else
    return Meaning->Body;
  return nullptr;
}

} // namespace gpurace::frontend
