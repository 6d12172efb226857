// What the functions of the C, C++, CUDA and PyTorch libraries mean for a launch. Any function that
// has no row here changes what it is given, and returns an opaque value.
#include "frontend/host/Interpreter.h"

#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace gpurace::frontend::launch {

/// Fields of `cudaDeviceProp`, with their `cudaDeviceAttr`, and what they are on today's cards.
constexpr std::tuple<StringRef, int64_t, Bounds> DeviceProperties[] = {
    {"maxThreadsPerBlock", 1, {ir::Nvptx.Limits.BlockThreads, ir::Nvptx.Limits.BlockThreads}},
    {"warpSize", 10, {ir::Nvptx.WarpSize, ir::Nvptx.WarpSize}},
    {"multiProcessorCount", 16, {1, 4096}},
    {"maxThreadsPerMultiProcessor", 39, {1024, 2048}}};

/// One call. A handler that returns nothing leaves the call to the general rule.
class Library {
public:
  using Result = std::optional<Value>;

  Library(Interpreter &Run, const Call &Made)
      : Run(Run), Host(Run.Host), Pool(Run.Pool), Made(Made), Count(Made.Arguments.size()) {}

  Result call();

  // C and C++

  Result input() { return Run.skip(Made, Filling::Input); }
  Result random() { return Value{Pool.symbol(Op::Free, {0, INT32_MAX}, Host.Here)}; }
  Result nothing() { return Value{}; }
  Result first() { return Count >= 1 ? Result(argument(0)) : std::nullopt; }
  Result moved() { return Count == 1 ? first() : std::nullopt; }
  Result stop() { return Host.leave(), Value{}; }
  Result assume() { return Host.assume(Run.truth(argument(0))), Value{}; }
  Result allocate() {
    Value Address = Host.create(Filling::Opaque);
    Host.object(Address.Base->Min).NonNull = Pool.symbol(Op::Opaque, Truth, Host.Here);
    return Address;
  }

  template <Op Kind> Result extreme() {
    QualType Type = Made.Site->getType();
    if (Count != 2 || !Type->isIntegerType() || !isInteger(0) || !isInteger(1))
      return std::nullopt;
    Term A = Run.unwrapped(scalar(0, Type).Number, Type),
         B = Run.unwrapped(scalar(1, Type).Number, Type);
    Result Extreme = returned({Pool.make(Kind, A, B)});
    // A reference is to one of the two, which may change later.
    for (const Argument &Given : Made.Arguments)
      Host.derive(*Extreme, Given.Held);
    return Extreme;
  }

  Result absolute() {
    if (!isInteger(0))
      return std::nullopt;
    Term Number = argument(0).Number;
    return Value{Pool.make(Op::Max, Number, Pool.make(Op::Sub, Pool.constant(0), Number))};
  }

  template <bool Up> Result round() {
    Value Of = argument(0);
    if (Count != 1 || !Of.Number)
      return std::nullopt;
    if (!Of.Divisor || Of.Divisor->is(1))
      return Value{Of.Number, nullptr, Pool.constant(1)};
    // Division truncates, which already rounds a negative quotient up and a positive one down.
    Term Step = Pool.make(Op::Sub, Of.Divisor, 1), Zero = Pool.constant(0);
    Term Away = Pool.make(Op::Div, Pool.make(Up ? Op::Add : Op::Sub, Of.Number, Step), Of.Divisor);
    Term Rounded =
        Pool.make(Op::Select,
                  Up ? Pool.make(Op::Less, Of.Number, Zero) : Pool.make(Op::Less, Zero, Of.Number),
                  Pool.make(Op::Div, Of.Number, Of.Divisor), Away);
    return Value{Pool.make(Op::Select, Pool.make(Op::Less, Zero, Of.Divisor), Rounded,
                           Pool.symbol(Op::Opaque, {}, Host.Here)),
                 nullptr, Pool.constant(1)};
  }

  Result swap() {
    if (Count != 2 || !Run.sizeOf(typeOf(0)))
      return std::nullopt;
    Value Spare = Run.variable(typeOf(0));
    int64_t Bytes = Run.sizeOf(typeOf(0));
    if (Run.shapeOf(typeOf(0))) {
      Value Old = Run.get(argument(0), typeOf(0));
      Run.put(argument(0), typeOf(0), Run.get(argument(1), typeOf(0)));
      Run.put(argument(1), typeOf(0), Old);
      return Value{};
    }
    Host.copy(Spare, argument(0), Bytes);
    Host.copy(argument(0), argument(1), Bytes);
    Host.copy(argument(1), Spare, Bytes);
    return Value{};
  }

  Result copyBytes() {
    if (Count != 3 || !isLength(2))
      return std::nullopt;
    Host.copy(argument(0), argument(1), argument(2).Number->Min);
    return argument(0);
  }

  Result setBytes() {
    if (Count != 3 || !isLength(2) || !argument(1).Number->is(0))
      return std::nullopt;
    Host.fill(argument(0), argument(2).Number->Min, Filling::Zero);
    return argument(0);
  }

  // CUDA

  Result allocateInto() {
    Host.store(argument(0), PointerShape, Host.create(Filling::Opaque));
    for (const Argument &Other : llvm::drop_begin(Made.Arguments))
      Run.hand(Other, Filling::Opaque, /*IsRetained=*/false);
    return Value{};
  }

  /// The first argument gets another address of the memory that the second is in.
  Result sameMemory() { return Host.store(argument(0), PointerShape, argument(1)), Value{}; }

  /// Pointers keep their buffers. All else is opaque, as kernels may change it.
  template <bool ToSymbol> Result transfer() {
    if (Count < 4)
      return std::nullopt;
    auto Pointers =
        Host.pointersAt(argument(1), isLength(2) ? argument(2).Number->Min : WholeObject);
    Value To = ToSymbol ? Run.advance(argument(0), argument(3).Number, 1) : argument(0);
    Value Status = Run.skip(Made);
    for (auto [Offset, Pointer] : Pointers) {
      if (!llvm::is_contained(Run.OnDevice, Pointer))
        Run.OnDevice.push_back(Pointer);
      if (isLength(2) && Offset >= 0)
        Host.store(Host.offset(To, Offset), PointerShape, held(Host.offset(argument(1), Offset)));
    }
    return Status;
  }

  /// A question about a kernel, or a setting of it.
  Result inspectKernel() {
    Call Rest = Made;
    llvm::erase_if(Rest.Arguments, [&](const Argument &Given) {
      return llvm::any_of(Host.targets(Given.Held), [](const Object *Target) {
        return Target->Function && isKernel(Target->Function);
      });
    });
    return Run.skip(Rest);
  }

  /// The best block is made of whole warps, unless the caller or the kernel sets another limit.
  Result bestBlockSize() {
    constexpr int64_t Warp = ir::Nvptx.WarpSize;
    Result Status = inspectKernel();
    auto Kernels = Host.targets(argument(2));
    if (Count < 5 || Kernels.size() != 1 || !Kernels[0]->Function ||
        describeKernel(*Kernels[0]->Function).Declared.MaxThreads.value_or(0) % Warp != 0 ||
        !Pool.make(Op::Rem, argument(4).Number, Warp)->is(0))
      return Status;
    Term Warps = Pool.symbol(Op::Opaque, {1, ir::Nvptx.Limits.BlockThreads / Warp}, Host.Here);
    Run.put(argument(1), Run.Context.IntTy, {Pool.make(Op::Mul, Warps, Warp)});
    return Status;
  }

  Result deviceProperties() {
    Value Status = Run.skip(Made);
    for (auto [Name, Attribute, Range] : DeviceProperties)
      Run.put(field(argument(0), typeOf(0)->getPointeeType(), Name), Run.Context.IntTy,
              {Pool.symbol(Op::Free, Range, {Name, Host.Here.Where})});
    return Status;
  }

  Result deviceAttribute() {
    Value Status = Run.skip(Made);
    for (auto [Name, Attribute, Range] : DeviceProperties)
      if (argument(1).Number->is(Attribute))
        Run.put(argument(0), Run.Context.IntTy,
                {Pool.symbol(Op::Free, Range, {Name, Host.Here.Where})});
    return Status;
  }

  Result launchFromArray() {
    if (Count < 4)
      return std::nullopt;
    return launchWith(scalar(0, typeOf(0)), Run.sizesAt(argument(1), argument(2)), argument(3));
  }

  Result launchConfiguredFromArray() {
    return launchWith(argument(1), configuredSizes(), argument(2));
  }

  Result launchConfigured() {
    Run.launch(argument(1), *Made.Site, configuredSizes(), [&](unsigned Index, QualType Type) {
      if (Index + 2 >= Count)
        return Value{};
      if (Run.shapeOf(Type))
        return scalar(Index + 2, Type);
      return Run.Context.hasSameUnqualifiedType(Type, typeOf(Index + 2)) ? argument(Index + 2)
                                                                         : Value{};
    });
    return Value{};
  }

  Result launchNode() {
    auto Part = [&](StringRef Name) {
      return field(argument(Count - 1), typeOf(Count - 1)->getPointeeType(), Name);
    };
    for (const Argument &Other : llvm::drop_end(Made.Arguments))
      Run.hand(Other, Filling::Opaque, /*IsRetained=*/false);
    return launchWith(Host.load(Part("func"), PointerShape),
                      Run.sizesAt(Part("gridDim"), Part("blockDim")),
                      Host.load(Part("kernelParams"), PointerShape));
  }

  // A vector is its first element's address and its length. A smart pointer or an iterator is just
  // an address.

  Result makeVector() {
    constexpr int64_t MaxCopies = 32;
    const CXXRecordDecl *From = Count >= 1 ? typeOf(0)->getAsCXXRecordDecl() : nullptr;
    bool IsList = From && From->getName() == "initializer_list";
    if (Count >= 1 && !IsList && !isInteger(0))
      return std::nullopt;
    Value Length = IsList       ? Host.load(Host.offset(argument(0), PointerShape.Bytes), SizeShape)
                   : Count == 0 ? Value{Pool.constant(0)}
                                : argument(0);
    for (const Argument &Other : llvm::drop_begin(Made.Arguments, Count >= 1))
      Run.hand(Other, Filling::Opaque, /*IsRetained=*/false);
    Value Elements = Host.create(Filling::Opaque);
    if (IsList && Length.Number->isConstant())
      Host.copy(Elements, Host.load(argument(0), PointerShape), Length.Number->Min * elementSize());
    if (!IsList && Count >= 2 && isLength(0) && Length.Number->Min <= MaxCopies &&
        Run.shapeOf(elementType()) && Run.Context.hasSameUnqualifiedType(typeOf(1), elementType()))
      for (int64_t Index = 0; Index < Length.Number->Min; ++Index)
        Run.put(Host.offset(Elements, Index * elementSize()), elementType(),
                scalar(1, elementType()));
    Host.store(Made.This, PointerShape, Elements);
    Host.store(lengthAddress(), SizeShape, Length);
    return Value{};
  }
  Result adopt() {
    if (Count == 0 || !typeOf(0)->isPointerType())
      return std::nullopt;
    Value Pointer = scalar(0, typeOf(0));
    for (const Argument &Deleter : llvm::drop_begin(Made.Arguments))
      Run.hand(Deleter, Filling::Opaque, /*IsRetained=*/true);
    Host.store(Made.This, PointerShape, Pointer);
    return Value{};
  }
  Result length() { return Host.load(lengthAddress(), SizeShape); }
  Result isEmpty() { return Value{Pool.negate(Run.truth(*length()))}; }
  Result begin() { return returned(held(Made.This)); }
  Result end() { return returned(Run.advance(held(Made.This), length()->Number, elementSize())); }
  Result element() {
    if (Count != 1 || !isInteger(0) || !Made.Site->isGLValue())
      return std::nullopt;
    return Run.advance(held(Made.This), argument(0).Number, Run.sizeOf(Made.Site->getType()));
  }
  Result append() {
    if (Count != 1 || !Run.Context.hasSameUnqualifiedType(typeOf(0), elementType()) ||
        !elementType().isTriviallyCopyableType(Run.Context) || elementType()->isBooleanType())
      return std::nullopt;
    Term Old = length()->Number;
    Value Last = Run.advance(held(Made.This), Old, elementSize());
    Run.put(Last, elementType(), Run.get(argument(0), elementType()));
    Host.store(lengthAddress(), SizeShape, {Pool.make(Op::Add, Old, 1)});
    return Last;
  }
  Result pointee() { return Made.Site->isGLValue() ? Result(held(Made.This)) : std::nullopt; }
  Result increment() {
    if (Count != 0)
      return std::nullopt;
    Host.store(Made.This, PointerShape,
               Host.offset(held(Made.This), Run.sizeOf(elementType()->getPointeeType())));
    return Made.This;
  }
  template <BinaryOperatorKind Operator> Result compareIterators() {
    const CXXRecordDecl *Class = Count == 2 ? typeOf(0)->getAsCXXRecordDecl() : nullptr;
    if (!Class || Class->getName() != "__normal_iterator")
      return std::nullopt;
    return Run.compute(Operator, held(argument(0)), held(argument(1)), Run.Context.VoidPtrTy,
                       Run.Context.VoidPtrTy);
  }
  Result castPointer() {
    return Count == 1 ? returned(Run.shapeOf(typeOf(0)) ? scalar(0, typeOf(0)) : held(argument(0)))
                      : std::nullopt;
  }
  Result copyHandle() {
    const auto *Constructor = dyn_cast<CXXConstructorDecl>(Made.Callee);
    if (Constructor ? !Constructor->isCopyOrMoveConstructor()
                    : !Run.Context.hasSameUnqualifiedType(typeOf(0), Made.Site->getType()))
      return std::nullopt;
    Host.copy(Made.This, argument(0), PointerShape.Bytes);
    return Made.This;
  }

  // A `std::function` is the address of a function, then that of a copy of the object to call it
  // on.

  Result makeFunction() {
    if (Count != 1)
      return std::nullopt;
    const CXXRecordDecl *Class = typeOf(0)->getAsCXXRecordDecl();
    if (Class && (!Class->isLambda() || Class->isGenericLambda() || !Class->isTriviallyCopyable()))
      return std::nullopt;
    Value Closure = Host.create(Filling::Opaque);
    if (Class)
      Run.put(Closure, typeOf(0), argument(0));
    Host.store(Made.This, PointerShape,
               Class ? Run.addressOf(*Class->getLambdaCallOperator()) : scalar(0, typeOf(0)));
    Host.store(lengthAddress(), PointerShape, Closure);
    return Value{};
  }
  Result callFunction() {
    return Run.forEachCallee(held(Made.This).Base, [&](const FunctionDecl *Callee) {
      auto Same = [&](const ParmVarDecl *A, const ParmVarDecl *B) {
        return Run.Context.hasSameUnqualifiedType(A->getType(), B->getType());
      };
      if (!Callee || !std::ranges::equal(Callee->parameters(), Made.Callee->parameters(), Same) ||
          !Run.Context.hasSameType(Callee->getReturnType(), Made.Callee->getReturnType()))
        return Run.skip(Made);
      return Run.invoke({Made.Site, Callee, held(lengthAddress()), Made.Arguments});
    });
  }

  // PyTorch. A tensor is the address of a record with a place for each of its properties.

  Result exportFunctions() {
    for (size_t Index = 0; Index < Count; ++Index) {
      QualType Type = typeOf(Index);
      Term Base = Type->isFunctionType() || Type->isFunctionPointerType() ? scalar(Index, Type).Base
                                                                          : nullptr;
      const FunctionDecl *Bound =
          Base && Base->isConstant() && !Base->is(0) ? Host.object(Base->Min).Function : nullptr;
      if (Bound && Bound->doesThisDeclarationHaveABody())
        Run.Bindings.insert(Bound);
      else
        Run.hand(Made.Arguments[Index], Filling::Opaque, /*IsRetained=*/true);
    }
    return Made.This;
  }
  Result tensorData() { return Host.load(held(Made.This), PointerShape); }
  template <int64_t Place> Result tensorProperty() {
    int64_t Axis = 0;
    if (Count == 1 && argument(0).Number->isConstant() && argument(0).Number->within({-16, 15}))
      Axis = argument(0).Number->Min;
    else if (Count != 0)
      return std::nullopt;
    return Host.load(Host.offset(held(Made.This), (32 * Place + Axis) * SizeShape.Bytes),
                     SizeShape);
  }

private:
  Value argument(size_t Index) const {
    return Index < Count ? Made.Arguments[Index].Held : Value{};
  }
  QualType typeOf(size_t Index) const { return Made.Arguments[Index].Written->getType(); }
  bool isInteger(size_t Index) const { return Index < Count && typeOf(Index)->isIntegerType(); }
  bool isLength(size_t Index) const {
    return argument(Index).Number->isConstant() && argument(Index).Number->within({1, INT32_MAX});
  }
  Value held(Value Wrapper) { return Host.load(Wrapper, PointerShape); }
  Value lengthAddress() { return Host.offset(Made.This, PointerShape.Bytes); }
  QualType elementType() const {
    return cast<ClassTemplateSpecializationDecl>(Made.Callee->getParent())
        ->getTemplateArgs()[0]
        .getAsType();
  }
  int64_t elementSize() const { return Run.sizeOf(elementType()); }

  /// The value of an argument that may have been passed by reference.
  Value scalar(size_t Index, QualType As) {
    if (typeOf(Index)->isFunctionType() || typeOf(Index)->isArrayType())
      return argument(Index);
    bool ByReference = Made.Arguments[Index].Written->isGLValue();
    return Run.convert(ByReference ? Run.get(argument(Index), typeOf(Index)) : argument(Index),
                       typeOf(Index), As);
  }

  /// A scalar as the call returns it: plain, by reference, or as the one field of a class.
  Result returned(Value Scalar) {
    QualType Type = Made.Site->getType();
    if (Made.Site->isPRValue() && Run.shapeOf(Type))
      return Scalar;
    Value Address = Run.variable(Type, Filling::Opaque);
    Host.store(Address, Run.shapeOf(Type).value_or(PointerShape), Scalar);
    return Address;
  }

  Value field(Value Struct, QualType Type, StringRef Name) {
    const auto *Field =
        Type->getAsRecordDecl()->lookup(&Run.Context.Idents.get(Name)).find_first<FieldDecl>();
    return Host.offset(Struct, Run.offsetOf(*Field));
  }

  Result launchWith(Value Kernel, const std::array<Term, 9> &Sizes, Value Addresses) {
    Run.launch(Kernel, *Made.Site, Sizes, [&](unsigned Index, QualType Type) {
      return Run.get(held(Host.offset(Addresses, Index * PointerShape.Bytes)), Type);
    });
    return Value{};
  }

  std::array<Term, 9> configuredSizes() {
    // The layout of `cudaLaunchAttribute`, and the id of the one that sizes a cluster.
    constexpr int64_t AttributeBytes = 72, ValueOffset = 8, ClusterDimension = 4, MaxAttributes = 8;
    auto Part = [&](StringRef Name) {
      return field(argument(0), typeOf(0)->getPointeeType(), Name);
    };
    auto Word = [&](Value Base, int64_t Offset) {
      return Run.get(Host.offset(Base, Offset), Run.Context.UnsignedIntTy).Number;
    };
    std::array<Term, 9> Sizes = Run.sizesAt(Part("gridDim"), Part("blockDim"));
    Term Attributes = Word(Part("numAttrs"), 0);
    for (int64_t Index = 0; Index < std::min(Attributes->Max, MaxAttributes); ++Index) {
      Value Attribute = Host.offset(held(Part("attrs")), Index * AttributeBytes);
      Term Sets = Pool.make(Op::And, Pool.make(Op::Less, Pool.constant(Index), Attributes),
                            Pool.make(Op::Equal, Word(Attribute, 0), ClusterDimension));
      for (int64_t Axis = 0; Axis < 3; ++Axis)
        Sizes[6 + Axis] =
            Pool.make(Op::Select, Sets, Word(Attribute, ValueOffset + 4 * Axis), Sizes[6 + Axis]);
    }
    return Sizes;
  }

  Interpreter &Run;
  Memory &Host;
  Terms &Pool;
  const Call &Made;
  size_t Count;
};

namespace {

struct Row {
  /// Both are lists of words. A function that is no member has the class `-`, a constructor has the
  /// name `new`, and an operator its sign.
  StringRef Classes, Names;
  Library::Result (Library::*Handle)();
};

constexpr Row Rows[] = {
    {"-",
     "atoi atol atoll strtol strtoll strtoul strtoull stoi stol stoll stoul stoull scanf fscanf "
     "sscanf fread read getenv getopt strcmp strncmp strcasecmp strncasecmp strlen",
     &Library::input},
    {"-", "rand random lrand48", &Library::random},
    {"basic_istream", ">> read", &Library::input},
    {"-", "free cudaFree cudaFreeHost cudaFreeAsync printf fprintf puts", &Library::nothing},
    {"-", "__builtin_expect __builtin_launder", &Library::first},
    {"-", "move forward addressof __addressof __builtin_addressof as_const", &Library::moved},
    {"-", "__assert_fail __trap", &Library::stop},
    {"-", "__builtin_assume __gpurace_assume", &Library::assume},
    {"-", "malloc calloc aligned_alloc", &Library::allocate},
    {"-", "min umin llmin", &Library::extreme<Op::Min>},
    {"-", "max umax llmax", &Library::extreme<Op::Max>},
    {"-", "abs labs llabs", &Library::absolute},
    {"-", "ceil ceilf", &Library::round<true>},
    {"-", "floor floorf", &Library::round<false>},
    {"-", "swap", &Library::swap},
    {"-", "memcpy memmove __builtin_memcpy", &Library::copyBytes},
    {"-", "memset", &Library::setBytes},

    {"-",
     "cudaMalloc cudaMallocManaged cudaMallocHost cudaHostAlloc cudaMallocPitch cudaMallocAsync "
     "cudaMallocFromPoolAsync",
     &Library::allocateInto},
    {"-", "cudaMemcpy cudaMemcpyAsync", &Library::transfer<false>},
    {"-", "cudaMemcpyToSymbol cudaMemcpyToSymbolAsync", &Library::transfer<true>},
    {"-", "cudaGetSymbolAddress cudaHostGetDevicePointer", &Library::sameMemory},
    {"-",
     "cudaFuncSetAttribute cudaFuncGetAttributes cudaFuncSetCacheConfig cudaFuncSetSharedMemConfig "
     "cudaFuncGetName cudaOccupancyMaxActiveBlocksPerMultiprocessor "
     "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags "
     "cudaOccupancyAvailableDynamicSMemPerBlock cudaOccupancyMaxActiveClusters "
     "cudaOccupancyMaxPotentialClusterSize",
     &Library::inspectKernel},
    {"-",
     "cudaOccupancyMaxPotentialBlockSize cudaOccupancyMaxPotentialBlockSizeWithFlags "
     "cudaOccupancyMaxPotentialBlockSizeVariableSMem",
     &Library::bestBlockSize},
    {"-", "cudaGetDeviceProperties cudaGetDeviceProperties_v2", &Library::deviceProperties},
    {"-", "cudaDeviceGetAttribute", &Library::deviceAttribute},
    {"-", "cudaLaunchKernel cudaLaunchCooperativeKernel", &Library::launchFromArray},
    {"-", "cudaLaunchKernelExC", &Library::launchConfiguredFromArray},
    {"-", "cudaLaunchKernelEx", &Library::launchConfigured},
    {"-", "cudaGraphAddKernelNode cudaGraphKernelNodeSetParams cudaGraphExecKernelNodeSetParams",
     &Library::launchNode},

    {"vector device_vector host_vector", "new", &Library::makeVector},
    {"vector vector_base", "size", &Library::length},
    {"vector vector_base", "empty", &Library::isEmpty},
    {"vector vector_base", "data", &Library::begin},
    {"vector", "begin cbegin", &Library::begin},
    {"vector", "end cend", &Library::end},
    {"vector unique_ptr", "[] at", &Library::element},
    {"vector", "push_back emplace_back", &Library::append},
    {"unique_ptr shared_ptr __shared_ptr", "new reset", &Library::adopt},
    {"unique_ptr __shared_ptr __shared_ptr_access pointer", "get ->", &Library::begin},
    {"unique_ptr __shared_ptr_access __normal_iterator", "*", &Library::pointee},
    {"__normal_iterator", "++", &Library::increment},
    {"-", "==", &Library::compareIterators<BO_EQ>},
    {"-", "!=", &Library::compareIterators<BO_NE>},
    {"-", "raw_pointer_cast device_pointer_cast", &Library::castPointer},
    {"function", "new", &Library::makeFunction},
    {"function", "()", &Library::callFunction},

    {"__gpurace_module", "def impl", &Library::exportFunctions},
    {"Tensor TensorBase", "new =", &Library::copyHandle},
    {"Tensor TensorBase", "data data_ptr const_data_ptr mutable_data_ptr", &Library::tensorData},
    {"Tensor TensorBase", "size", &Library::tensorProperty<1>},
    {"Tensor TensorBase", "numel", &Library::tensorProperty<2>},
};

bool lists(StringRef Words, StringRef Wanted) {
  return llvm::is_contained(llvm::split(Words, ' '), Wanted);
}

} // namespace

Library::Result Library::call() {
  const FunctionDecl &Callee = *Made.Callee;
  const auto *Class = dyn_cast<CXXRecordDecl>(Callee.getParent());
  // PyTorch's headers are seldom included as a system's.
  const auto *Space = dyn_cast<NamespaceDecl>(Callee.getEnclosingNamespaceContext());
  if (!Made.Site || (Class && !Made.This.Base) ||
      !(Run.isLibrary(Callee) || Callee.getBuiltinID() || (Space && Space->getName() == "at")))
    return std::nullopt;
  auto [Known, IsNew] = Run.LibraryRows.try_emplace(&Callee);
  if (IsNew) {
    StringRef Name = isa<CXXConstructorDecl>(Callee) ? "new"
                     : Callee.isOverloadedOperator()
                         ? getOperatorSpelling(Callee.getOverloadedOperator())
                     : Callee.getIdentifier() ? Callee.getName()
                                              : "?";
    Known->second = llvm::find_if(Rows,
                                  [&](const Row &R) {
                                    return lists(R.Classes, Class ? Class->getName() : "-") &&
                                           lists(R.Names, Name);
                                  }) -
                    Rows;
  }
  if (Known->second == std::size(Rows))
    return std::nullopt;
  Result (Library::*Handle)() = Rows[Known->second].Handle;
  Run.name(*Made.Site);
  return (this->*Handle)();
}

std::optional<Value> callLibrary(Interpreter &Run, const Call &Made) {
  return Library(Run, Made).call();
}

} // namespace gpurace::frontend::launch
