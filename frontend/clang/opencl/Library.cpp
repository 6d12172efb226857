#include "frontend/clang/opencl/Library.h"

#include "frontend/clang/Emit.h"
#include "frontend/clang/opencl/Builtins.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

/// Clang describes no variable that is only declared, and a witness names these two.
void describe(GlobalVariable &Variable, unsigned Bits) {
  DIBuilder Describe(*Variable.getParent());
  DIType *Type = Describe.createBasicType("unsigned", Bits, dwarf::DW_ATE_unsigned);
  if (Variable.getValueType()->isArrayTy())
    Type = Describe.createArrayType(3 * Bits, 0, Type,
                                    Describe.getOrCreateArray(Describe.getOrCreateSubrange(0, 3)));
  Variable.addDebugInfo(Describe.createGlobalVariableExpression(nullptr, Variable.getName(), "",
                                                                nullptr, 0, Type, true));
}

/// Where `Given` is null, the host may set it to anything.
void setLaunchValue(GlobalVariable &Variable, Constant *Given, unsigned Bits) {
  Variable.setInitializer(Given ? Given : Constant::getNullValue(Variable.getValueType()));
  Variable.setConstant(Given != nullptr);
  Variable.setExternallyInitialized(!Given);
  describe(Variable, Bits);
}

class Library {
public:
  Library(Module &Whole, const OpenClOptions &Options)
      : Whole(Whole), Options(Options), B(Whole.getContext()) {}

  void run() {
    Constant *Given = nullptr;
    if (const std::optional<ir::Dim3> &Axes = Options.GlobalOffset)
      Given =
          ConstantDataArray::get(B.getContext(), ArrayRef<uint64_t>(to_vector_of<uint64_t>(*Axes)));
    if (Offset)
      setLaunchValue(*Offset, Given, 64);
    if (GlobalVariable *Axes = Whole.getNamedGlobal("work_dim"); Axes && Axes->isDeclaration())
      setLaunchValue(*Axes, Options.WorkDim ? B.getInt32(Options.WorkDim) : nullptr, 32);
    for (Function *Each : to_vector(make_pointer_range(Whole)))
      if (Each->isDeclaration() && !Each->isIntrinsic() && !Each->getName().starts_with("gpurace."))
        define(*Each);
  }

private:
  void define(Function &Declared) {
    const std::string Plain = demangle(Declared.getName());
    const StringRef Name = StringRef(Plain).split('(').first;
    if (Name == "printf")
      return Declared.setName("fresh.printf");
    if (Name.starts_with("__gpurace_")) {
      B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", &Declared));
      B.CreateRet(valueOf(Name, Declared.getArg(0), Declared.getReturnType()));
    } else if (!defineBuiltin(Declared) && Declared.getName().starts_with("_Z")) {
      markUnsupported(Declared, ("the built-in function '" + Name + "'").str());
    }
  }

  Value *valueOf(StringRef Name, Value *Operand, Type *Result) {
    if (Name == "__gpurace_offset")
      return offsetAlong(Operand);
    if (Name == "__gpurace_scratch")
      return scratchFor(Operand);
    // The rest only change the type.
    return Result->isPointerTy() && Operand->getType()->isPointerTy()
               ? B.CreateAddrSpaceCast(Operand, Result)
               : B.CreateBitOrPointerCast(Operand, Result);
  }

  /// A program that never asks for the offset is not started with one.
  Value *offsetAlong(Value *Axis) {
    if (Offset)
      return B.CreateLoad(B.getInt64Ty(), B.CreateInBoundsGEP(B.getInt64Ty(), Offset, Axis));
    Value *Chosen = B.getInt64(0);
    for (const auto [Index, Start] : enumerate(Options.GlobalOffset.value_or(ir::Dim3{})))
      Chosen = B.CreateSelect(B.CreateICmpEQ(Axis, B.getInt32(Index)), B.getInt64(Start), Chosen);
    return Chosen;
  }

  /// A value is followed through an array only if all its accesses have one size.
  Value *scratchFor(Value *Bytes) {
    Value *Chosen = nullptr;
    for (const unsigned Size : {1U, 2U, 4U, 8U}) {
      Type *Cells = ArrayType::get(B.getIntNTy(8 * Size), ir::Nvptx.Limits.BlockThreads);
      auto *Array =
          new GlobalVariable(Whole, Cells, false, GlobalValue::InternalLinkage,
                             UndefValue::get(Cells), vocabulary::ScratchPrefix + Twine(Size),
                             nullptr, GlobalValue::NotThreadLocal, ir::Nvptx.Spaces.Shared);
      Array->setAlignment(Align(Size));
      Chosen =
          Chosen ? B.CreateSelect(B.CreateICmpEQ(Bytes, B.getInt32(Size)), Array, Chosen) : Array;
    }
    return Chosen;
  }

  Module &Whole;
  const OpenClOptions &Options;
  IRBuilder<> B;
  /// Null unless the program reads it.
  GlobalVariable *Offset = Whole.getNamedGlobal("global_offset");
};

} // namespace

void defineLibrary(Module &Module, const OpenClOptions &Options) { Library(Module, Options).run(); }

} // namespace gpurace::frontend::opencl
