#include "frontend/clang/Emit.h"
#include "frontend/clang/ErrorRecovery.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace gpurace::frontend {
namespace {

/// Calls a function of the prelude.
CallExpr *callMarker(ASTContext &Context, StringRef Name, ArrayRef<Expr *> Arguments,
                     SourceLocation Where) {
  auto *Marker = Context.getTranslationUnitDecl()
                     ->lookup(&Context.Idents.get(Name))
                     .find_first<FunctionDecl>();
  Expr *Callee =
      DeclRefExpr::Create(Context, {}, {}, Marker, false, Where, Marker->getType(), VK_LValue);
  Callee = ImplicitCastExpr::Create(Context, Context.getPointerType(Marker->getType()),
                                    CK_FunctionToPointerDecay, Callee, nullptr, VK_PRValue, {});
  return CallExpr::Create(Context, Callee, Arguments, Marker->getReturnType(), VK_PRValue, Where,
                          {});
}

/// Turns `return e;` into `{ e; marker(); return; }`. A `return` that ends the body is left alone:
/// it means no more than the closing brace.
void markReturns(ASTContext &Context, Stmt *Parent, const Stmt *Last) {
  for (Stmt *&Child : Parent->children()) {
    if (!Child || Child == Last || isa<LambdaExpr>(Child))
      continue;
    auto *Return = dyn_cast<ReturnStmt>(Child);
    if (!Return) {
      markReturns(Context, Child, Last);
      continue;
    }
    SourceLocation Where = Return->getReturnLoc();
    SmallVector<Stmt *> Steps;
    if (Return->getRetValue())
      Steps.push_back(Return->getRetValue());
    Steps.push_back(callMarker(Context, "__gpurace_return", {}, Where));
    Steps.push_back(ReturnStmt::Create(Context, Where, nullptr, nullptr));
    Child = CompoundStmt::Create(Context, Steps, {}, Where, Where);
  }
}

/// Clang drops a `__builtin_assume` whose condition calls anything, as `threadIdx.x` does.
void keepAssumptions(ASTContext &Context, Stmt &Code) {
  for (Stmt *Child : Code.children())
    if (Child)
      keepAssumptions(Context, *Child);
  if (auto *Call = dyn_cast<CallExpr>(&Code);
      Call && Call->getBuiltinCallee() == Builtin::BI__builtin_assume)
    Call->setCallee(callMarker(Context, "__gpurace_assume", {}, Call->getExprLoc())->getCallee());
}

/// The first and the last byte of the adjacent bit-fields that `Field` is one of.
std::pair<uint64_t, uint64_t> locationBytes(const FieldDecl &Field) {
  const ASTContext &Context = Field.getASTContext();
  auto Fields = llvm::to_vector(Field.getParent()->fields());
  auto Joins = [&](unsigned I) {
    return I < Fields.size() && Fields[I]->isBitField() && !Fields[I]->isZeroLengthBitField() &&
           !Field.getParent()->isUnion();
  };
  unsigned First = Field.getFieldIndex(), Last = First;
  while (Joins(First - 1))
    --First;
  while (Joins(Last + 1))
    ++Last;
  return {Context.getFieldOffset(Fields[First]) / 8,
          (Context.getFieldOffset(Fields[Last]) + Fields[Last]->getBitWidthValue() - 1) / 8};
}

/// Turns `s.field` into `marker(&s, offset, size)->field`.
void markBitFields(ASTContext &Context, Stmt &Code, llvm::DenseSet<const Stmt *> &Done) {
  for (Stmt *Child : Code.children())
    if (Child)
      markBitFields(Context, *Child, Done);
  auto *Access = dyn_cast<MemberExpr>(&Code);
  const auto *Field = Access ? dyn_cast<FieldDecl>(Access->getMemberDecl()) : nullptr;
  // Instantiations share the nodes that depend on no template parameter.
  if (!Field || !Field->isBitField() || !Access->isLValue() || Access->isValueDependent() ||
      !Done.insert(Access).second)
    return;
  SourceLocation Where = Access->getExprLoc();
  Expr *Base = Access->getBase();
  if (!Access->isArrow())
    Base = UnaryOperator::Create(Context, Base, UO_AddrOf, Context.getPointerType(Base->getType()),
                                 VK_PRValue, OK_Ordinary, Where, false, {});
  auto Cast = [&](Expr *Pointer, QualType To) {
    return ImplicitCastExpr::Create(Context, To, CK_BitCast, Pointer, nullptr, VK_PRValue, {});
  };
  auto Literal = [&](uint64_t Value) {
    return IntegerLiteral::Create(Context, llvm::APInt(32, Value), Context.IntTy, Where);
  };
  auto [First, Last] = locationBytes(*Field);
  Expr *Arguments[] = {Cast(Base, Context.VoidPtrTy), Literal(First), Literal(Last - First + 1)};
  Access->setBase(Cast(callMarker(Context, BitFieldMarker, Arguments, Where), Base->getType()));
  Access->setArrow(true);
}

} // namespace

void editTree(const UserCode &Code, const ErrorRecovery &Recovery) {
  llvm::DenseSet<const Stmt *> Done;
  for (FunctionDecl *Function : Code.Functions) {
    if (!runsOnDevice(*Function) || Function->isInvalidDecl() || Recovery.causeOf(*Function))
      continue;
    markBitFields(Code.Context, *Function->getBody(), Done);
    keepAssumptions(Code.Context, *Function->getBody());

    auto *Body = dyn_cast<CompoundStmt>(Function->getBody());
    if (Body && Function->hasAttr<CUDAGlobalAttr>())
      markReturns(Code.Context, Body, dyn_cast_or_null<ReturnStmt>(Body->body_back()));
  }
  // fix-its/Declarations.cpp hid `__shared__` from Clang behind this annotation.
  for (VarDecl *Variable : Code.Globals)
    if (llvm::any_of(Variable->attrs(), [](const Attr *Each) {
          const auto *Mark = dyn_cast<AnnotateAttr>(Each);
          return Mark && Mark->getAnnotation() == "shared";
        })) {
      Variable->dropAttr<AnnotateAttr>();
      Variable->addAttr(CUDASharedAttr::CreateImplicit(Code.Context));
    }
}

} // namespace gpurace::frontend
