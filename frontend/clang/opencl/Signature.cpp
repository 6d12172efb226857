#include "frontend/clang/opencl/Signature.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

/// Takes over a string of the demangler's.
std::string owned(char *Text) {
  std::unique_ptr<char, FreeDeleter> Owner(Text);
  return Text ? Text : "";
}

bool fitsLetter(const Type &Element, char Letter) {
  bool IsInteger =
      Element.isIntegerTy() && is_contained({8U, 16U, 32U, 64U}, Element.getIntegerBitWidth());
  bool IsReal = Element.isHalfTy() || Element.isFloatTy() || Element.isDoubleTy();
  switch (Letter) {
  case 'i':
  case 'j':
    return IsInteger;
  case 'f':
  case 'g':
    return IsReal;
  case 'x':
  case 'y':
    return IsInteger || IsReal;
  case 'n':
    return Element.isIntegerTy(32);
  case 'z':
    return Element.isIntegerTy(64);
  case 'p':
    return Element.isPointerTy();
  case 'v':
    return Element.isVoidTy();
  default:
    llvm_unreachable("every letter is listed");
  }
}

} // namespace

std::optional<Signature> signatureOf(const Function &F) {
  std::string Symbol = F.getName().str();
  // Clang makes this call itself, and does not mangle it.
  if (Symbol == "__translate_sampler_initializer")
    return Signature{Symbol, {"int"}};
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Symbol.c_str()) || !Demangler.isFunction())
    return std::nullopt;
  Signature Result{owned(Demangler.getFunctionName(nullptr, nullptr))};
  std::string List = owned(Demangler.getFunctionParameters(nullptr, nullptr));
  for (StringRef Parameter : split(StringRef(List).trim("()"), ", "))
    Result.Parameters.push_back(Parameter.str());
  // A struct that is passed by value looks like a pointer.
  if (Result.Parameters.size() != F.arg_size() ||
      any_of(F.args(), [](const Argument &A) { return A.hasPointeeInMemoryValueAttr(); }))
    return std::nullopt;
  return Result;
}

bool hasShape(const FunctionType &Declared, StringRef Shape) {
  SmallDenseMap<char, Type *> Bound;
  auto Fits = [&](Type *Whole, char Written) {
    char Letter = toLower(Written);
    Type *Element = Whole->getScalarType();
    if (!fitsLetter(*Element, Letter) || (isUpper(Written) && Whole != Element))
      return false;
    // Pointers may differ in their address spaces.
    return Letter == 'p' || Bound.try_emplace(Letter, Element).first->second == Element;
  };
  return Fits(Declared.getReturnType(), Shape.front()) &&
         equal(Declared.params(), Shape.drop_front(2), Fits);
}

} // namespace gpurace::frontend::opencl
