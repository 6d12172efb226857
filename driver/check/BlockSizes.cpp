#include "driver/check/BlockSizes.h"

#include "ir/Polynomial.h"
#include "ir/Rewrite.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

namespace gpurace::driver {
using namespace ir;

namespace {

constexpr size_t MaxSuggestions = 5;
constexpr uint64_t LeastSide = 4;

/// The lengths of an array, innermost first. One that is padded by an element counts without.
llvm::SmallVector<uint64_t, 3> dimensionsOf(const llvm::Type *Type) {
  llvm::SmallVector<uint64_t, 3> Lengths;
  for (; Type->isArrayTy(); Type = Type->getArrayElementType())
    Lengths.insert(Lengths.begin(), Type->getArrayNumElements() & ~uint64_t{1});
  return Lengths;
}

llvm::SmallVector<uint64_t, 4> templateArguments(const llvm::Function &Kernel) {
  llvm::SmallVector<uint64_t, 4> Values;
  if (const llvm::DISubprogram *Source = Kernel.getSubprogram())
    for (const llvm::DITemplateParameter *Each : Source->getTemplateParams())
      if (const auto *Parameter = llvm::dyn_cast<llvm::DITemplateValueParameter>(Each))
        if (const auto *Value =
                llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(Parameter->getValue()))
          Values.push_back(Value->getLimitedValue());
  return Values;
}

} // namespace

std::vector<Dim3> suggestedBlockSizes(const llvm::Function &Kernel, const ir::Kernel &Lowered,
                                      const Launch &Launch) {
  const Geometry &Shape = Lowered.Shape;
  const bool Flat = Shape.ThreadIdx[1].isConst();
  std::vector<Dim3> Sizes;
  const auto Add = [&](uint64_t Across, uint64_t Down = 1) {
    const Dim3 Size{static_cast<uint32_t>(Across), static_cast<uint32_t>(Down), 1};
    if (Across >= LeastSide && Down >= 1 && Across <= MaxBlockThreads &&
        Across * Down <= Launch.MaxThreads.value_or(MaxBlockThreads) &&
        Shape.BlockDim[0].range().contains(Across) && Shape.BlockDim[1].range().contains(Down) &&
        !llvm::is_contained(Sizes, Size))
      Sizes.push_back(Size);
  };

  llvm::SmallVector<uint64_t, 8> Lengths;
  for (const Access &A : Lowered.Accesses) {
    const llvm::GlobalVariable *Array = Kernel.getParent()->getNamedGlobal(A.At.In->Root.Symbol);
    if (A.At.In->Where != Space::Shared || !Array || !mentions(A.At.Offset, Shape.ThreadIdx[0]))
      continue;
    const llvm::SmallVector<uint64_t, 3> Sides = dimensionsOf(Array->getValueType());
    if (Sides.empty())
      continue;
    if (!Flat && Sides.size() > 1 && mentions(A.At.Offset, Shape.ThreadIdx[1])) {
      Add(Sides[0], Sides[1]);
      Add(Sides[1], Sides[0]);
    } else if (llvm::any_of(Polynomial(A.At.Offset).Terms, [&](const Summand &Term) {
                 return Term.Monomial == Shape.ThreadIdx[0];
               })) {
      llvm::append_range(Lengths, Sides);
      Lengths.push_back(Sides[0] / 2);
    } else if (mentions(A.At.Offset, Shape.warp())) {
      Lengths.push_back(Sides[0] * WarpSize);
    }
  }
  if (Launch.MaxThreads)
    Lengths.insert(Lengths.begin(), *Launch.MaxThreads);
  // A small template argument is a count of items for each thread.
  llvm::copy_if(templateArguments(Kernel), std::back_inserter(Lengths),
                [Flat](uint64_t Value) { return !Flat || Value >= WarpSize; });
  for (const uint64_t Length : Lengths) {
    if (!Flat && Length < WarpSize)
      Add(Length, Length);
    if (Length >= WarpSize || Flat)
      Add(Length);
  }
  if (Sizes.size() > MaxSuggestions)
    Sizes.resize(MaxSuggestions);
  return Sizes;
}

bool suitsArray(const llvm::Function &Kernel, analysis::Prover &Proof, SiteId Site) {
  return llvm::all_of(Proof.questions().K.Accesses, [&](const Access &A) {
    if (A.Site != Site || A.At.In->Where != Space::Shared)
      return true;
    const llvm::GlobalVariable *Array = Kernel.getParent()->getNamedGlobal(A.At.In->Root.Symbol);
    return !Array ||
           Proof.fillsMost(*A.At.In,
                           Kernel.getDataLayout().getTypeAllocSize(Array->getValueType()).getFixedValue());
  });
}

} // namespace gpurace::driver
