#include "frontend/host/Code.h"

#include "support/Budgets.h"
#include "support/Serialise.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gpurace::frontend::host {
namespace {

/// The slots of the functions that are not virtual: without the stubs of kernels, and with them.
constexpr int64_t NoSlot = -1, AnySlot = -2;

std::string owned(char *Text) {
  return Text ? std::unique_ptr<char, decltype(&free)>(Text, free).get() : "";
}

void setName(Routine &Named) {
  const std::string Symbol = Named.Code->getName().ltrim('\1').str();
  ItaniumPartialDemangler Parts;
  if (!Symbol.starts_with("_Z") || Parts.partialDemangle(Symbol.c_str()) || !Parts.isFunction()) {
    StringRef Name = Symbol;
    Name.consume_front("__isoc99_") || Name.consume_front("__isoc23_");
    for (const char *Suffix : {"_ptds", "_ptsz", "_v2", "_v3"})
      Name.consume_back(Suffix);
    Named.Name = Name;
    return;
  }
  Named.Name = owned(Parts.getFunctionBaseName(nullptr, nullptr));
  int Depth = 0;
  for (const char C : owned(Parts.getFunctionDeclContextName(nullptr, nullptr))) {
    Depth += (C == '<') - (C == '>');
    if (Depth == 0 && C != '>')
      Named.Scope += C;
  }
}

/// Whether an address is only loaded from.
bool isOnlyRead(const Value &Address) {
  return all_of(Address.uses(), [](const Use &Each) {
    const User *By = Each.getUser();
    if (const auto *Call = dyn_cast<CallBase>(By)) {
      if (const auto *Local = dyn_cast<IntrinsicInst>(Call);
          Local && Local->getIntrinsicID() == Intrinsic::threadlocal_address)
        return isOnlyRead(*Call);
      return Call->isArgOperand(&Each) && Call->onlyReadsMemory(Call->getArgOperandNo(&Each)) &&
             (isa<MemTransferInst>(Call) || Call->isByValArgument(Call->getArgOperandNo(&Each)) ||
              !Call->getCalledFunction() || Call->getCalledFunction()->isDeclaration());
    }
    return isa<LoadInst>(By) || (isa<GEPOperator>(By) && isOnlyRead(*By));
  });
}

/// Only `<<<>>>` can call a kernel's stub.
bool hasChevrons(const Function &Caller) {
  return any_of(Caller,
                [](const BasicBlock &Block) { return Block.getName().starts_with("kcall."); });
}

/// Clang tests the table of a virtual call against its class: see `-fwhole-program-vtables`.
std::pair<const void *, int64_t> targetKeyOf(const CallBase &Call) {
  if (const auto *Entry = dyn_cast<LoadInst>(Call.getCalledOperand())) {
    APInt Slot(64, 0);
    const Value *Table = Entry->getPointerOperand()->stripAndAccumulateConstantOffsets(
        Call.getDataLayout(), Slot, /*AllowNonInbounds=*/true);
    for (const User *By : isa<LoadInst>(Table) ? Table->users() : Call.users())
      if (const auto *Test = dyn_cast<IntrinsicInst>(By);
          Test &&
          is_contained({Intrinsic::type_test, Intrinsic::public_type_test}, Test->getIntrinsicID()))
        return {cast<MetadataAsValue>(Test->getArgOperand(1))->getMetadata(), Slot.getSExtValue()};
  }
  return {Call.getFunctionType(), hasChevrons(*Call.getFunction()) ? AnySlot : NoSlot};
}

bool looksUpDriver(const Function &Used) {
  return Used.getName().starts_with("cudaGetDriverEntryPoint") ||
         Used.getName().starts_with("cuGetProcAddress");
}

bool isLocal(const Value *Address) { return isa<AllocaInst>(getUnderlyingObject(Address)); }

} // namespace

Flow::Flow(Function &Body) {
  Loops.analyze(DominatorTree(Body));
  ReversePostOrderTraversal<const Function *> Blocks(&Body);
  IsIrreducible = containsIrreducibleCFG<const BasicBlock *>(Blocks, Loops);
  for (const BasicBlock *Block : Blocks) {
    const Loop *In = Loops.getLoopFor(Block);
    Order[In].push_back(Block);
    if (In && In->getHeader() == Block)
      Order[In->getParentLoop()].push_back(Block);
  }
}

bool Routine::isStandard() const {
  return IsLibrary && (Scope.starts_with("std") || Scope.starts_with("__gnu_cxx") ||
                       (Scope.empty() && !StringRef(Name).contains_insensitive("launch") &&
                        !StringRef(Name).contains("Graph")));
}

bool Routine::walksNodes() const {
  return !MayLaunch && is_contained({"std::_Rb_tree", "std::_Hashtable", "std::__detail::_Map_base",
                                     "std::__detail::_Insert_base", "std::__cxx11::_List_base",
                                     "std::_Fwd_list_base"},
                                    Scope);
}

Code::Code(ArrayRef<const Unit *> Units) {
  for (const Unit *Each : Units) {
    Modules.push_back(cantFail(parseBitcodeFile({Each->Bitcode, Each->File}, Context)));
    Owners[Modules.back().get()] = Each;
    if (any_of(*Modules.back(), looksUpDriver))
      cast<Function>(Modules.back()
                         ->getOrInsertFunction(EncodeTensorMap, Type::getInt32Ty(Context))
                         .getCallee())
          ->addFnAttr(attribute::Library);
    for (const GlobalObject &Symbol : Modules.back()->global_objects())
      if (!Symbol.hasLocalLinkage())
        Exported[Symbol.getName()].push_back(&Symbol);
  }
  for (const std::unique_ptr<Module> &Each : Modules) {
    for (const Function &Defined : *Each)
      routine(Defined);
    for (const GlobalVariable &Used : Each->globals()) {
      if (Used.hasAttribute(attribute::Device) && &variable(Used) == &Used)
        DeviceVariables.push_back(&Used);
      if (!Used.isConstant() && (!isOnlyRead(Used) || Used.hasAttribute(attribute::Hidden)))
        Written.insert(&variable(Used));
      if (Routine Scratch; Used.hasInitializer() && !Used.getName().starts_with("llvm."))
        addNamed(Scratch, *Used.getInitializer(), Used.hasMetadata(LLVMContext::MD_type));
      SmallVector<MDNode *> Classes;
      Used.getMetadata(LLVMContext::MD_type, Classes);
      for (const MDNode *Class : Used.hasInitializer() ? Classes : decltype(Classes)()) {
        const int64_t Start = mdconst::extract<ConstantInt>(Class->getOperand(0))->getSExtValue();
        int64_t At = 0;
        for (const Value *Part : Used.getInitializer()->operands())
          for (const Value *Entry : cast<User>(Part)->operands()) {
            if (const auto *Method = dyn_cast<Function>(Entry->stripPointerCastsAndAliases());
                Method && At >= Start)
              Targets[{Class->getOperand(1).get(), At - Start}].insert(&routine(*Method));
            At += sizeof(int64_t);
          }
      }
    }
  }
  for (Routine &Each : Routines)
    scan(Each);
  for (Routine &Each : Routines)
    for (const Instruction &Step : instructions(*Each.Code))
      if (const auto *Call = dyn_cast<CallBase>(&Step); Call && Call->isIndirectCall())
        Each.Callees.insert_range(candidates(*Call));
  propagate();
}

const GlobalObject *Code::definitionOf(const GlobalObject &Used) const {
  // Each unit has a copy of an inline function, but all share its static variables.
  if (Used.hasLocalLinkage() ||
      (!Used.isDeclaration() && (isa<Function>(Used) || !Used.isWeakForLinker())))
    return &Used;
  auto Namesakes = filter_to_vector(Exported.at(Used.getName()), [&](const GlobalObject *Each) {
    return Each->getValueID() == Used.getValueID();
  });
  const auto Defined =
      filter_to_vector(Namesakes, [](auto *Each) { return !Each->isDeclaration(); });
  auto Strong = filter_to_vector(Defined, [](auto *Each) { return !Each->isWeakForLinker(); });
  if (Strong.size() > 1)
    erase_if(Strong, [&](auto *Each) { return unitOf(*Each).Target != unitOf(Used).Target; });
  if (Strong.size() == 1)
    return Strong.front();
  if (Defined.empty() && isa<GlobalVariable>(Used))
    return Namesakes.front();
  return !Defined.empty() && Defined.front()->isWeakForLinker() ? Defined.front() : &Used;
}

const GlobalVariable &Code::variable(const GlobalVariable &Used) const {
  return cast<GlobalVariable>(*definitionOf(Used));
}

Routine &Code::routine(const Function &Used) {
  if (Routine *Found = Known.lookup(&Used))
    return *Found;
  if (const auto &Defined = cast<Function>(*definitionOf(Used)); &Defined != &Used) {
    Routine &Found = routine(Defined);
    return *(Known[&Used] = &Found);
  }
  Routine &New = Routines.emplace_back();
  New.Code = &Used;
  New.IsLibrary = Used.hasFnAttribute(attribute::Library) || Used.isIntrinsic() ||
                  Used.getName() == "__clang_call_terminate";
  setName(New);
  if (const Attribute Signature = Used.getFnAttribute(attribute::Kernel); Signature.isValid())
    New.Kernel = unpacked<KernelSignature>(fromHex(Signature.getValueAsString()));
  return *(Known[&Used] = &New);
}

Routine *Code::callee(const CallBase &Call) {
  const auto *Named = dyn_cast<Function>(Call.getCalledOperand()->stripPointerCastsAndAliases());
  return Named ? &routine(*Named) : nullptr;
}

ArrayRef<Routine *> Code::candidates(const CallBase &Call) {
  const auto Found = Targets.find(targetKeyOf(Call));
  return Found == Targets.end() ? ArrayRef<Routine *>() : Found->second.getArrayRef();
}

void Code::addNamed(Routine &Body, const Constant &Used, bool InTable) {
  if (const auto *Variable = dyn_cast<GlobalVariable>(&Used)) {
    Body.Named.insert(&variable(*Variable));
  } else if (const auto *Named = dyn_cast<Function>(&Used)) {
    Routine &Target = routine(*Named);
    if (&Target == &Body && Body.Kernel)
      return;
    Target.IsAddressTaken = true;
    Body.Named.insert(Target.Code);
    if (!InTable)
      Targets[{Named->getFunctionType(), AnySlot}].insert(&Target);
    if (!InTable && !Target.Kernel)
      Targets[{Named->getFunctionType(), NoSlot}].insert(&Target);
  } else if (!isa<BlockAddress>(Used)) {
    for (const Value *Part : Used.operands())
      addNamed(Body, *cast<Constant>(Part), InTable);
  }
}

void Code::scan(Routine &Body) {
  Body.MayLaunch =
      Body.Kernel || (!Body.hasBody() && Body.IsLibrary && Body.Name.starts_with("cu") &&
                      (Body.Name.find("Launch") != std::string::npos ||
                       Body.Name.find("Node") != std::string::npos));
  Body.StoresPointers |= Body.Kernel && any_of(Body.Kernel->Parameters,
                                               std::mem_fn(&KernelParameter::MayStorePointers));
  Body.MakesTensorMap = Body.Name == EncodeTensorMap || looksUpDriver(*Body.Code);
  Body.CallsUnknownCode = !Body.hasBody() && !Body.IsLibrary && !Body.Kernel;
  for (const Instruction &Step : instructions(*Body.Code)) {
    const auto *Call = dyn_cast<CallBase>(&Step);
    for (const Use &Operand : Step.operands())
      if (const auto *Used = dyn_cast<Constant>(Operand);
          Used && !(Call && Call->isCallee(&Operand)))
        addNamed(Body, *Used, /*InTable=*/false);
    if (const auto *Store = dyn_cast<StoreInst>(&Step))
      Body.StoresPointers |= !isLocal(Store->getPointerOperand()) &&
                             !isa<ConstantData>(Store->getValueOperand()) &&
                             Store->getValueOperand()->getType()->isPointerTy();
    if (const auto *Copy = dyn_cast<MemTransferInst>(&Step))
      Body.StoresPointers |= !isLocal(Copy->getDest());
    // An address may be kept as an integer, which the distance between two is not.
    if (isa<PtrToIntInst>(Step) && !Body.IsLibrary)
      Body.StoresPointers |= any_of(Step.users(), [](const User *By) {
        return cast<Instruction>(By)->getOpcode() != Instruction::Sub;
      });
    if (!Call || isa<IntrinsicInst>(Call))
      continue;
    Routine *Target = callee(*Call);
    Body.CallsUnknownCode |= !Target;
    if (!Target)
      continue;
    Target->IsCalled |= Target != &Body;
    Body.Callees.insert(Target);
    Body.StoresPointers |= Target->Name.starts_with("cudaMemcpyToSymbol");
    if (!Target->hasBody() && !Body.Kernel)
      Body.StoresPointers |= any_of(seq(Call->arg_size()), [&](unsigned I) {
        const Value *Given = Call->getArgOperand(I);
        return Given->getType()->isPointerTy() && !isa<ConstantData>(Given) && !isLocal(Given) &&
               !Call->onlyReadsMemory(I) && !Target->Name.ends_with("printf");
      });
  }
}

void Code::propagate() {
  DenseMap<Routine *, SmallVector<Routine *, 2>> Callers;
  for (Routine &Each : Routines)
    for (Routine *Callee : Each.Callees)
      Callers[Callee].push_back(&Each);
  auto IsUsers = [](const Routine &Each) {
    return !Each.IsLibrary || (Each.Kernel && Each.Kernel->HasFunctor);
  };
  for (Routine &Each : Routines)
    Each.InvolvesUser = IsUsers(Each) || any_of(Each.Named, [&](const GlobalObject *Named) {
                          return isa<Function>(Named) && IsUsers(routine(*cast<Function>(Named)));
                        });
  for (bool Routine::*Trait :
       {&Routine::MayLaunch, &Routine::StoresPointers, &Routine::CallsUnknownCode,
        &Routine::InvolvesUser, &Routine::MakesTensorMap}) {
    auto Work =
        filter_to_vector(make_pointer_range(Routines), [&](Routine *R) { return R->*Trait; });
    while (!Work.empty())
      for (Routine *Caller : Callers.lookup(Work.pop_back_val()))
        if (!std::exchange(Caller->*Trait, true))
          Work.push_back(Caller);
  }
}

const Flow &Code::flowOf(Routine &Body) {
  if (!Body.Blocks)
    Body.Blocks = std::make_unique<Flow>(const_cast<Function &>(*Body.Code));
  return *Body.Blocks;
}

uint64_t Code::sizeOf(Routine &Body) {
  constexpr uint64_t Large = budget::HostSmallFunction + 1;
  if (Body.Size || !Body.hasBody())
    return Body.Size.value_or(0);
  // A recursive call finds this.
  Body.Size = Large;
  uint64_t Size = Body.Code->getInstructionCount();
  if (Size >= Large || !flowOf(Body).Loops.empty())
    return Large;
  for (const Instruction &Step : instructions(*Body.Code))
    if (const auto *Call = dyn_cast<CallBase>(&Step); Call && Size < Large)
      Size += callee(*Call) ? sizeOf(*callee(*Call)) : Large;
  return *(Body.Size = std::min(Size, Large));
}

bool Code::isSmall(Routine &Body) {
  return Body.Kernel || sizeOf(Body) <= budget::HostSmallFunction;
}

ArrayRef<const GlobalObject *> Code::allNamed(Routine &Body) {
  if (!Body.AllNamed) {
    SetVector<Routine *> Reached;
    SetVector<const GlobalObject *> Found;
    Reached.insert(&Body);
    for (size_t I = 0; I < Reached.size(); ++I) {
      Reached.insert_range(Reached[I]->Callees);
      for (const GlobalObject *Each : Reached[I]->Named)
        if (const auto *Variable = dyn_cast<GlobalVariable>(Each);
            !Variable || (Variable->isConstant() ? Variable->hasInitializer() &&
                                                       Variable->getInitializer()->needsRelocation()
                                                 : !Variable->hasAttribute(attribute::Library)))
          Found.insert(Each);
    }
    Body.AllNamed.emplace(Found.begin(), Found.end());
  }
  return *Body.AllNamed;
}

bool Code::mentions(StringRef Prefix) const {
  return any_of(Routines, [&](const Routine &Each) {
    return Each.IsCalled && Each.Name.starts_with(Prefix);
  });
}

std::string Code::keyOf(const GlobalObject &Defined, StringRef Name) const {
  return (Defined.hasLocalLinkage() ? unitOf(Defined).File : "") + "\n" + Name.str();
}

ir::Frame Code::frameOf(const Instruction &At) {
  const Routine &In = routine(*At.getFunction());
  ir::Frame Found{.Function = In.Name, .InLibrary = In.IsLibrary};
  if (const DILocation *Place = At.getDebugLoc()) {
    Found.Where = {Place->getFilename().str(), Place->getLine(), Place->getColumn()};
    if (At.getModule()->getModuleFlag(ShortenedFlag))
      Found.Where.File.insert(0, 1, ShortenedFile);
  }
  return Found;
}

} // namespace gpurace::frontend::host
