#include "frontend/clang/UserCode.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/Mangle.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

class Collector : public DynamicRecursiveASTVisitor {
public:
  explicit Collector(UserCode &Code) : Code(Code) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  bool TraverseDecl(Decl *D) override {
    const SourceManager &Sources = Code.Context.getSourceManager();
    if (!D || !Sources.isInSystemHeader(D->getLocation()))
      return DynamicRecursiveASTVisitor::TraverseDecl(D);
    if (auto *Kernel = dyn_cast<FunctionDecl>(D);
        Kernel && isKernel(Kernel) &&
        Kernel->getTemplateSpecializationKind() == TSK_ExplicitInstantiationDefinition &&
        !Sources.isInSystemHeader(Kernel->getPointOfInstantiation()))
      VisitFunctionDecl(Kernel);
    return true;
  }

  bool VisitFunctionDecl(FunctionDecl *Function) override {
    Code.Declarations.insert(Function);
    if (Function->doesThisDeclarationHaveABody() && Function->getBody())
      (Function->isTemplated() ? Code.Patterns : Code.Functions).insert(Function);
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr *Use) override {
    if (auto *Named = dyn_cast<FunctionDecl>(Use->getDecl()); Named && isKernel(Named))
      if (FunctionDecl *Kernel = Named->getDefinition(); Kernel && isInLibrary(*Kernel))
        VisitFunctionDecl(Kernel);
    return true;
  }

  bool VisitVarDecl(VarDecl *Variable) override {
    if (Variable->hasGlobalStorage() && !Variable->isTemplated())
      Code.Globals.insert(Variable);
    if (Variable->getType().isConstQualified() && !isa<ParmVarDecl>(Variable))
      Code.Constants.insert(Variable);
    return true;
  }

  bool VisitBinaryOperator(BinaryOperator *Operation) override {
    if (llvm::is_contained({BO_Or, BO_OrAssign, BO_And, BO_AndAssign}, Operation->getOpcode()))
      noteFlags(*Operation);
    return true;
  }

  bool VisitCXXOperatorCallExpr(CXXOperatorCallExpr *Call) override {
    if (llvm::is_contained({OO_Pipe, OO_PipeEqual, OO_Amp, OO_AmpEqual}, Call->getOperator()) &&
        Call->getNumArgs() == 2)
      noteFlags(*Call);
    return true;
  }

private:
  /// An enum that is tested with `&` is combined somewhere, if only in another file.
  void noteFlags(const Stmt &Operation) {
    for (const Stmt *Each : Operation.children()) {
      const auto *Operand = dyn_cast_or_null<Expr>(Each);
      if (!Operand || Operand->getType().isNull() || Operand->getType()->isBooleanType())
        continue;
      // In C, and inside its own enum, an enumerator is an `int`.
      const auto *Named = dyn_cast<DeclRefExpr>(Operand);
      if (Named && isa<EnumConstantDecl>(Named->getDecl()))
        Code.FlagEnums.insert(cast<EnumDecl>(Named->getDecl()->getDeclContext()));
      else if (const EnumDecl *Type = Operand->getType()->getAsEnumDecl())
        Code.FlagEnums.insert(Type);
      else
        noteFlags(*Operand);
    }
  }

  UserCode &Code;
};

/// Clang does not order the places of two precompiled headers. The earlier one has the higher IDs.
bool isBefore(const SourceManager &Sources, SourceLocation A, SourceLocation B) {
  if (Sources.isLoadedSourceLocation(A) && Sources.isLoadedSourceLocation(B))
    if (FileID OfA = Sources.getUniqueLoadedASTFileID(A), OfB = Sources.getUniqueLoadedASTFileID(B);
        OfA != OfB)
      return OfB < OfA;
  return Sources.isBeforeInTranslationUnit(A, B);
}

unsigned constantOr(const Expr *E, unsigned Default, const ASTContext &Context) {
  std::optional<llvm::APSInt> Value = E ? E->getIntegerConstantExpr(Context) : std::nullopt;
  return Value && Value->isStrictlyPositive() ? Value->getLimitedValue(UINT32_MAX) : Default;
}

} // namespace

UserCode::UserCode(ASTContext &Context, ArrayRef<Decl *> TopLevel) : Context(Context) {
  Collector Walk(*this);
  for (Decl *D : TopLevel)
    Walk.TraverseDecl(D);
  llvm::copy_if(Functions, std::back_inserter(Kernels), isKernel);
  llvm::stable_sort(Kernels, [&](const FunctionDecl *A, const FunctionDecl *B) {
    return isBefore(Context.getSourceManager(), definedAt(*A), definedAt(*B));
  });
}

SourceLocation definedAt(const FunctionDecl &Function) {
  const FunctionDecl *Pattern = Function.getTemplateInstantiationPattern();
  return (Pattern ? Pattern : &Function)->getLocation();
}

bool isKernel(const Decl *D) {
  const Decl *Latest = D->getMostRecentDecl();
  return Latest->hasAttr<CUDAGlobalAttr>() || Latest->hasAttr<DeviceKernelAttr>();
}

bool isInLibrary(const Decl &D) {
  return D.getASTContext().getSourceManager().isInSystemHeader(D.getLocation());
}

bool onlyInstantiates(const VarDecl &Variable) {
  return Variable.getIdentifier() && Variable.getName().starts_with(InstancePrefix);
}

bool runsOnDevice(const Decl &D) {
  // Clang copies any constant to the device.
  const auto *Constant = D.getAttr<CUDAConstantAttr>();
  return D.getLangOpts().OpenCL || D.hasAttr<CUDAGlobalAttr>() || D.hasAttr<CUDADeviceAttr>() ||
         (Constant && !Constant->isImplicit()) || D.hasAttr<CUDASharedAttr>();
}

bool isMarkedDevice(const FunctionDecl &Function) {
  const auto *Mark = Function.getAttr<CUDADeviceAttr>();
  return Mark && !Mark->isImplicit();
}

bool runsOnHost(const FunctionDecl &Function) {
  if (runsOnDevice(Function) && !Function.hasAttr<CUDAHostAttr>())
    return false;
  const auto *Around = dyn_cast_or_null<FunctionDecl>(Function.getParentFunctionOrMethod());
  return !Around || runsOnHost(*Around);
}

bool isLibraryHostCode(const Decl &D) {
  const FunctionDecl *Function = D.getAsFunction();
  return Function && !runsOnDevice(*Function) && isInLibrary(D);
}

ir::Location locationOf(const SourceManager &Sources, SourceLocation Where) {
  PresumedLoc Place = Sources.getPresumedLoc(Sources.getFileLoc(Where));
  if (Place.isInvalid())
    return {};
  return {Place.getFilename(), Place.getLine(), Place.getColumn()};
}

std::string sourceName(const NamedDecl &Named) {
  PrintingPolicy Policy = Named.getASTContext().getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  Policy.AnonymousTagLocations = false;
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  Named.getNameForDiagnostic(Out, Policy, /*Qualified=*/true);
  return Name;
}

std::string mangledName(const FunctionDecl &Kernel) {
  const std::unique_ptr<MangleContext> Mangler(Kernel.getASTContext().createMangleContext());
  if (Kernel.getLangOpts().OpenCL || !Mangler->shouldMangleDeclName(&Kernel))
    return Kernel.getNameAsString();
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  Mangler->mangleName(GlobalDecl(&Kernel, KernelReferenceKind::Kernel), Out);
  return Name;
}

KernelInfo describeKernel(const FunctionDecl &Kernel) {
  const ASTContext &Context = Kernel.getASTContext();
  KernelInfo Info{.Name = sourceName(Kernel),
                  .Where = locationOf(Context.getSourceManager(), definedAt(Kernel))};
  if (const auto *Bounds = Kernel.getAttr<CUDALaunchBoundsAttr>())
    if (unsigned Threads = constantOr(Bounds->getMaxThreads(), 0, Context))
      Info.Declared.MaxThreads = Threads;
  if (const auto *Cluster = Kernel.getAttr<CUDAClusterDimsAttr>())
    Info.Declared.Cluster = {constantOr(Cluster->getX(), 1, Context),
                             constantOr(Cluster->getY(), 1, Context),
                             constantOr(Cluster->getZ(), 1, Context)};
  if (const auto *Required = Kernel.getAttr<ReqdWorkGroupSizeAttr>()) {
    const auto Axis = [&](const Expr *Size) {
      return ir::constantTerm(constantOr(Size, 1, Context));
    };
    Info.Declared.Block = {
        ir::SizeOrigin::Attribute,
        {Axis(Required->getXDim()), Axis(Required->getYDim()), Axis(Required->getZDim())}};
  }
  for (const auto *Note : Kernel.specific_attrs<AnnotateAttr>()) {
    if (Note->getAnnotation() != "block_size")
      continue;
    std::array<unsigned, 6> Sizes = {1, 1, 1, 1, 1, 1};
    for (auto [Size, Given] : llvm::zip(Sizes, Note->args()))
      Size = constantOr(Given, 1, Context);
    Info.Declared.Block = {
        ir::SizeOrigin::HostCode,
        {ir::constantTerm(Sizes[0]), ir::constantTerm(Sizes[1]), ir::constantTerm(Sizes[2])}};
    if (!Info.Declared.Cluster)
      Info.Declared.Cluster = {Sizes[3], Sizes[4], Sizes[5]};
  }
  return Info;
}

std::vector<ir::Note> uninstantiatedKernels(const UserCode &Code) {
  llvm::DenseSet<const FunctionDecl *> Instantiated;
  for (const FunctionDecl *Kernel : Code.Kernels)
    Instantiated.insert(Kernel->getTemplateInstantiationPattern());
  std::vector<ir::Note> Result;
  for (const FunctionDecl *Pattern : Code.Patterns)
    if (isKernel(Pattern) && !Instantiated.contains(Pattern))
      Result.push_back({locationOf(Code.Context.getSourceManager(), Pattern->getLocation()),
                        sourceName(*Pattern)});
  return Result;
}

} // namespace gpurace::frontend
