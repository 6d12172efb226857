#include "analysis/Contents.h"

#include "analysis/Sizes.h"
#include "ir/Polynomial.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = ContentsFact::Kind;

namespace {

Expr offsetOf(Expr Element) { return Element.operands().back(); }

/// A statement on `p + n` says nothing of the elements before, nor of those of other threads.
bool isBehind(const IndexArray &Array, Expr Element) {
  const Expr Start = Array.At.Offset;
  return !Start || Start.isConst(0) ||
         (!Start.has(Varying) && (offsetOf(Element) - Start).range().Lo >= 0);
}

/// The bytes from the pointer that a statement names.
Expr placeIn(const IndexArray &Array, Expr Element) {
  return Array.At.Offset ? offsetOf(Element) - Array.At.Offset : offsetOf(Element);
}

/// A load is a signed number.
Expr valueOf(const IndexArray &Array, Expr Element) {
  return Array.Unsigned && !Array.Fits
             ? ite(ge0(Element), Element, Element + power2(8 * Array.ElementSize))
             : Element;
}

Expr segmentsApart(const Kernel &K, const ContentsFact &Stated, Expr Formula) {
  struct Segment {
    Expr Offset, Begin, End;
  };
  const IndexArray &Starts = Stated.Of, &Lengths = *Stated.Lengths;
  llvm::SmallVector<Segment, 4> Segments;
  Expr Holds = Formula.context().truth(true);
  for (const Expr Length : elementsIn(K, Lengths, Formula)) {
    Holds &= Lengths.Fits ? ge0(Length) : Holds;
    for (const Expr Start : elementsIn(K, Starts, Formula))
      if (placeIn(Starts, Start) * Lengths.ElementSize ==
          placeIn(Lengths, Length) * Starts.ElementSize)
        Segments.push_back({offsetOf(Start), valueOf(Starts, Start),
                            valueOf(Starts, Start) + valueOf(Lengths, Length)});
  }
  for (const auto [Index, A] : llvm::enumerate(Segments))
    for (const Segment &B : llvm::ArrayRef(Segments).take_front(Index))
      Holds &= eq(A.Offset, B.Offset) | le(A.End, B.Begin) | le(B.End, A.Begin) |
               le(A.End, A.Begin) | le(B.End, B.Begin);
  return Holds;
}

/// An access's index along each strided axis, and that it lies inside the tensor.
struct Indices {
  llvm::SmallVector<Expr, 4> Along;
  /// What is left of the offset, in bytes.
  Expr InRow;
  /// The bytes in a step of 1.
  Int Unit = 0;
};

/// Any way to write the offset as a sum of strides times indices will do.
std::optional<Indices> indicesOf(const LayoutFact &Stated, Expr Offset) {
  Indices Found{.InRow = Offset};
  for (const LayoutFact::Axis &Each : llvm::drop_begin(Stated.Axes)) {
    const Polynomial Stride(unwrapped(Each.Stride));
    if (Stride.Terms.size() != 1 || Stride.Constant != 0)
      return std::nullopt;
    const Expr Bytes = dividePolynomial(Found.InRow, Stride.Terms[0].Monomial).first;
    if (knownMultiple(Bytes) % Stride.Terms[0].Coefficient != 0)
      return std::nullopt;
    Found.Along.push_back(div(Bytes, Stride.Terms[0].Coefficient));
    Found.InRow = Found.InRow - Found.Along.back() * unwrapped(Each.Stride);
    Found.Unit = gcd(Found.Unit, gcd(Polynomial(Found.Along.back()).content(),
                                     Polynomial(Found.Along.back()).Constant));
  }
  return Found;
}

} // namespace

llvm::SmallVector<Expr, 4> elementsIn(const Kernel &K, const IndexArray &Array, Expr Formula,
                                      bool AnySize) {
  llvm::SmallVector<Expr, 4> Elements;
  walk(Formula, [&](Expr Part) {
    const Unknown *Is = K.unknown(Part);
    if (Is && Is->Is == Unknown::Role::Input && Is->From == Array.At.In && !Is->From->Untraced &&
        (AnySize || Is->Size == Array.ElementSize) &&
        llvm::equal(Part.operands().drop_back(), Array.At.Path) && isBehind(Array, Part))
      Elements.push_back(Part);
    return Part.has(NotFollowed);
  });
  return Elements;
}

Expr contentsIn(const Kernel &K, const ContentsFact &Stated, Expr Formula) {
  Expr Holds = Stated.Lengths ? segmentsApart(K, Stated, Formula) : Formula.context().truth(true);
  const auto Elements = elementsIn(K, Stated.Of, Formula);
  for (const Expr A : Elements)
    for (const Expr B : Elements) {
      if (Stated.Of.Fits && A == B && (Stated.Says == Kind::Sorted || Stated.Lengths))
        Holds &= ge0(A);
      if (Stated.Says == Kind::Bounded && A == B && !Stated.Count.has(Varying))
        Holds &= le(valueOf(Stated.Of, A), Stated.Count);
      if (Stated.Says == Kind::Sorted)
        Holds &=
            implies(le(offsetOf(A), offsetOf(B)), le(valueOf(Stated.Of, A), valueOf(Stated.Of, B)));
      else if (Stated.Says == Kind::Distinct && older(A, B))
        Holds &= implies(eq(A, B), eq(offsetOf(A), offsetOf(B)));
    }
  return Holds;
}

Expr asLoaded(const Kernel &K, Expr Offset) {
  Substitution Copied;
  for (const Summand &Term : Polynomial(unwrapped(Offset)).Terms) {
    // A 64-bit element that is narrowed to an `int` still picks the place.
    if (const Expr Cut = Term.Monomial;
        Cut.is(ExprKind::Mod) && Cut.operand(1).isConst(power2(32)) &&
        llvm::any_of(Polynomial(Cut.operand(0)).Terms, [&](const Summand &Inner) {
          const Unknown *Wide = K.unknown(Inner.Monomial);
          return Wide && Wide->Size == sizeof(int64_t) && Inner.Coefficient == 1;
        }))
      Copied.set(Cut, Cut.operand(0));
    const Unknown *Is = K.unknown(Term.Monomial);
    if (!Is || Is->Is != Unknown::Role::Load || !Is->Holds || Is->Pattern != Term.Monomial)
      continue;
    Expr Sum = Offset * 0;
    llvm::SmallPtrSet<const Object *, 2> Arrays;
    bool IsSum = true;
    walk(Is->Holds, [&](Expr Part) {
      if (const Unknown *Loaded = K.unknown(Part); Loaded && Loaded->ElementOf) {
        IsSum &= Arrays.insert(Loaded->From).second;
        Sum = Sum + Part;
      }
      return Part.has(NotFollowed);
    });
    if (IsSum && !Arrays.empty())
      Copied.set(Is->Pattern, Sum);
  }
  return Copied(unwrapped(Offset));
}

Expr startIn(const Kernel &K, const IndexArray &Array, Expr Offset) {
  const Expr Plain = asLoaded(K, Offset);
  const auto Elements = elementsIn(K, Array, Plain, /*AnySize=*/true);
  if (Elements.size() != 1)
    return {};
  const auto [Scale, Rest] = dividePolynomial(Plain, Elements.front());
  return Scale.isConst(0) || Scale.has(Varying) || mentions(Rest, Elements.front())
             ? Expr()
             : Elements.front();
}

Expr ofPair(const Kernel &K, const ContentsFact &Stated, const Event &A, const Event &B) {
  const Expr X = A.as<Access>().At.Offset, Y = B.as<Access>().At.Offset;
  Expr Holds = X.context().truth(true);
  if (Stated.Says == Kind::DistinctIfUsed)
    for (const Expr Own : elementsIn(K, Stated.Of, X, /*AnySize=*/true))
      for (const Expr Other : elementsIn(K, Stated.Of, Y, /*AnySize=*/true))
        // The same field of two elements.
        if (const Expr Apart = A(offsetOf(Own)) - B(offsetOf(Other));
            &Own.symbol() == &Other.symbol() && knownMultiple(Apart) % Stated.Of.ElementSize == 0)
          Holds &= implies(eq(A(Own), B(Other)), eq0(Apart));
  if (Stated.Says == Kind::Within)
    for (const Event &Each : {A, B})
      for (const Expr Index :
           elementsIn(K, Stated.Of, Each.as<Access>().At.Offset, /*AnySize=*/true))
        if (!Stated.Count.has(Varying))
          Holds &=
              Each(ge0(valueOf(Stated.Of, Index)) & lt(valueOf(Stated.Of, Index), Stated.Count));
  if (Stated.Says == Kind::Disjoint && !Stated.Lengths)
    if (const Expr Own = startIn(K, Stated.Of, X), Other = startIn(K, Stated.Of, Y); Own && Other)
      Holds &= eq(div(A(offsetOf(Own)), Stated.Of.ElementSize),
                  div(B(offsetOf(Other)), Stated.Of.ElementSize));
  return Holds;
}

Expr ofPair(const LayoutFact &Stated, const Event &A, const Event &B, Queries *Q) {
  const Access &X = A.as<Access>(), &Y = B.as<Access>();
  Expr Inside = X.Size.context().truth(true), Same = Inside;
  const std::optional<Indices> Own = indicesOf(Stated, unwrapped(X.At.Offset)),
                               Other = indicesOf(Stated, unwrapped(Y.At.Offset));
  const Int Unit = Own && Other ? gcd(Own->Unit, Other->Unit) : 0;
  if (Unit == 0 || X.At.In->Untraced || Y.At.In->Untraced ||
      llvm::any_of(Stated.Axes, [](const LayoutFact::Axis &Each) {
        return Each.Stride.has(Varying) || Each.Count.has(Varying);
      }))
    return Inside;
  // An offset that both share only moves the tensor.
  Polynomial Shared(Own->InRow);
  Shared.Constant = 0;
  llvm::erase_if(Shared.Terms, [&](const Summand &Term) {
    return Term.Monomial.has(Varying) || mentions(Own->InRow - Other->InRow, Term.Monomial);
  });
  const auto Require = [&](const Event &At, Expr Holds) {
    for (const Expr Part : conjuncts(Holds))
      if (const Event Alone = Q ? Q->First.at(At.step()) : At;
          !Q || !Q->impossible(Alone.happens() & ~Part, Alone))
        Inside &= At(Part);
  };
  for (const auto &[At, Made] : {std::tie(A, *Own), std::tie(B, *Other)}) {
    const Access &Step = At.as<Access>();
    Expr InRow = Step.At.Offset - Shared.build(Inside.context());
    for (const auto [Axis, Bytes] : llvm::zip(llvm::drop_begin(Stated.Axes), Made.Along)) {
      Require(At, ge0(Bytes) & lt(div(Bytes, Unit), Axis.Count));
      InRow = InRow - Bytes * Axis.Stride;
    }
    Require(At, ge0(InRow) & le(InRow + Step.Size, Stated.Axes.front().Count * Unit));
  }
  for (const auto [Mine, Theirs] : llvm::zip(Own->Along, Other->Along))
    Same &= eq(A(Mine), B(Theirs));
  return implies(Inside, Same);
}

Expr statedOfPair(Queries &Q, const Event &A, const Event &B) {
  const Kernel &K = Q.K;
  Expr Holds = K.Shape.Rank.context().truth(true);
  for (const ContentsFact &Stated : K.Contents)
    Holds &= ofPair(K, Stated, A, B);
  for (const LayoutFact &Stated : K.Layouts)
    Holds &= ofPair(Stated, A, B, &Q);
  return Holds;
}

} // namespace gpurace::analysis
