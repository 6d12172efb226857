#include "frontend/clang/LambdaSides.h"

#include "frontend/clang/UserCode.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"

using namespace clang;

namespace gpurace::frontend {

void LambdaSides::CompletedTagDefinition(const TagDecl *Tag) {
  auto *Closure = const_cast<CXXRecordDecl *>(dyn_cast<CXXRecordDecl>(Tag));
  const CXXMethodDecl *Call =
      Closure && Closure->isLambda() ? Closure->getLambdaCallOperator() : nullptr;
  const auto *Around =
      Call ? dyn_cast_or_null<FunctionDecl>(Closure->getParentFunctionOrMethod()) : nullptr;
  if (!Around || !isMarkedDevice(*Call) || !runsOnHost(*Around) || Closure->isDependentContext())
    return;
  const auto *Host = Call->getAttr<CUDAHostAttr>();
  const bool SaysResult = !Call->getDeclaredReturnType()->getContainedAutoType();
  const unsigned Side = Host && !Host->isImplicit() ? 2 : SaysResult ? 3 : 1;
  ASTContext &Context = Closure->getASTContext();
  const QualType Sized = Context.getConstantArrayType(Context.CharTy, llvm::APInt(32, Side),
                                                      nullptr, ArraySizeModifier::Normal, 0);
  TypedefDecl *Member =
      TypedefDecl::Create(Context, Closure, {}, {}, &Context.Idents.get("__gpurace_side"),
                          Context.getTrivialTypeSourceInfo(Sized));
  Member->setAccess(AS_public);
  Member->setImplicit();
  Closure->addDecl(Member);
}

} // namespace gpurace::frontend
