#include "verify/DescribePrecondition.h"

#include "analysis/Sizes.h"
#include "frontend/device/vocabulary/Names.h"

#include "ir/Explanations.h"
#include "ir/Polynomial.h"
#include "ir/Rewrite.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace gpurace {
using namespace ir;

namespace {

constexpr const char *Assume = "// gpurace: assume ";

std::string nameOf(const llvm::Function &Source, const IndexArray &Array) {
  return vocabulary::nameObject(Source, *Array.At.buffer());
}

/// Turns `2 * (n / 2)` into `n`, wherever `n` is known to be even.
Expr rejoined(Expr A) { return recombine(mapOperands(A, rejoined)); }

/// `n <= 8` and `gridDim.y == 1`, where the formula has the constant on the left.
std::string subjectFirst(Expr Holds) {
  const Polynomial Sum(Holds.is(ExprKind::Ge0) ? Holds.operand(0) : Holds.context().constant(0));
  if (Sum.Terms.size() != 1 || Sum.Terms[0].Coefficient != -1 ||
      !Sum.Terms[0].Monomial.isVariable())
    return toString(Holds);
  const Expr Subject = Sum.Terms[0].Monomial;
  return toString(Subject) + (Subject.range().Lo == Sum.Constant ? " == " : " <= ") +
         toString(Sum.Constant);
}

/// The bytes of what a pointer points to, or 0 if that is no scalar.
unsigned elementSizeOf(const llvm::Function &Source, const ObjectRef &Buffer) {
  for (const unsigned Size : {1, 2, 4, 8})
    if (const vocabulary::Named First = vocabulary::nameCell(Source, Buffer, 0, Size);
        First.Holds != vocabulary::Named::Type::Other &&
        First.Name == vocabulary::nameObject(Source, Buffer) + "[0]")
      return Size;
  return 0;
}

/// Writes expressions in the names that are in scope at the top of a kernel.
class Speller {
public:
  /// With `IsCode`, unsigned values are cast, so that C++ computes what the formula means.
  Speller(const llvm::Function &Source, const Kernel &K, bool IsCode)
      : Source(Source), K(K), C(K.Shape.Rank.context()), IsCode(IsCode) {
    const Geometry &Shape = K.Shape;
    for (const Expr Each :
         llvm::concat<const Expr>(Shape.BlockDim, Shape.GridDim, Shape.ThreadIdx, Shape.BlockIdx))
      if (Each.isVariable())
        name(Each, Each.symbol().Name, /*IsUnsigned=*/true);
    for (const Parameter &Each : K.Parameters)
      if (!Each.IsPointer)
        name(Each.Value, Each.Name, isUnsigned(Each));
    for (const SharedBuffer &Link : K.SharedBuffers)
      nameDistance(Link);
  }

  /// Missing if it needs a name that only the host code has.
  std::optional<std::string> spell(Expr Value) {
    Substitution Elements;
    walk(Value, [&](Expr Part) {
      if (!analysis::isNameable(K, Part))
        return true;
      const IndexArray &Array = *K.unknown(Part)->ElementOf;
      if (const auto Subscript =
              Speller(Source, K, false).spell(div(Part.operands().back(), Array.ElementSize)))
        Elements.set(Part, variable(nameOf(Source, Array) + "[" + *Subscript + "]", Part.range(),
                                    Array.Unsigned));
      return false;
    });
    const Expr Plain = rejoined(Back(Elements(Value)));
    bool Foreign = false;
    walk(Plain, [&](Expr Part) {
      Foreign |= Part.is(ExprKind::Apply) && !Named.contains(Part);
      return !Foreign;
    });
    return Foreign ? std::nullopt : std::optional(subjectFirst(Plain));
  }

private:
  bool isUnsigned(const Parameter &Each) const {
    return (Each.InMemory ? vocabulary::nameCell(Source, Each.Of, Each.Offset, Each.Size)
                          : vocabulary::nameParameter(Source, Each.Of.Parameter))
               .Holds == vocabulary::Named::Type::Unsigned;
  }

  Expr variable(const std::string &Name, Range Bounds, bool IsUnsigned, Int Multiple = 1) {
    const char *Cast = K.Shape.Machine.Speaks == Dialect::OpenCl ? "(long)" : "(long long)";
    const Expr New = C.variable({.Name = (IsCode && IsUnsigned ? Cast : "") + Name,
                                 .Bounds = Bounds,
                                 .Multiple = Multiple});
    Named.insert(New);
    return New;
  }

  /// The lowering writes a parameter that is stated to be a multiple or a power of two in terms of
  /// its quotient or logarithm. This puts the parameter back.
  void name(Expr Value, const std::string &Name, bool IsUnsigned) {
    const Polynomial Sum(Value);
    if (Sum.Terms.size() != 1 || !Replaced.insert(Sum.Terms[0].Monomial).second)
      return;
    const auto [Monomial, Coefficient] = Sum.Terms[0];
    Back.set(Monomial,
             div(variable(Name, Value.range(), IsUnsigned, magnitude(Coefficient)) - Sum.Constant,
                 Coefficient));
  }

  /// The host's `n` in `k<<<g, b>>>(v, v + n)` is the distance between two parameters.
  void nameDistance(const SharedBuffer &Link) {
    const unsigned Size = elementSizeOf(Source, Link.Target);
    const bool IsTyped = Size != 0 && Size == elementSizeOf(Source, Link.Pointer) &&
                         knownMultiple(Link.Offset) % Size == 0;
    const std::string Cast = IsTyped ? "" : "(char *)";
    const Expr Bytes = analysis::unwrapped(Link.Offset);
    name(IsTyped ? div(Bytes, Size) : Bytes,
         "(" + Cast + vocabulary::nameObject(Source, Link.Pointer) + " - " + Cast +
             vocabulary::nameObject(Source, Link.Target) + ")",
         /*IsUnsigned=*/false);
  }

  const llvm::Function &Source;
  const Kernel &K;
  Context &C;
  const bool IsCode;
  Substitution Back;
  llvm::SmallDenseSet<Expr, 16> Named, Replaced;
};

std::string textOf(const llvm::Function &Source, const Kernel &K, const ContentsFact &Fact) {
  static constexpr const char *Words[] = {"distinct", "sorted", "distinct_if_used",
                                          "disjoint", "within", "bounded"};
  return Words[static_cast<unsigned>(Fact.Says)] + ("(" + nameOf(Source, Fact.Of)) +
         (Fact.Lengths ? ", " + nameOf(Source, *Fact.Lengths) : "") +
         (Fact.Count
              ? ", " + Speller(Source, K, false).spell(Fact.Count).value_or(toString(Fact.Count))
              : "") +
         ")";
}

std::optional<std::string> textOf(Speller Names, const analysis::Precondition &Needed) {
  if (Needed.Layout) {
    std::vector<std::string> Parts;
    for (const LayoutFact::Axis &Each : Needed.Layout->Axes)
      for (const Expr Value : {Each.Stride, Each.Count})
        Parts.push_back(Names.spell(Value).value_or(""));
    if (llvm::is_contained(Parts, ""))
      return std::nullopt;
    return "nonoverlapping(" + llvm::join(llvm::drop_begin(Parts), ", ") + ")";
  }
  if (!Needed.Round || Needed.Unit != 0)
    return Names.spell(Needed.Holds);
  const std::optional<std::string> Size = Names.spell(Needed.Round);
  return Size ? std::optional(llvm::formatv("{0} > 0 && ({0} & ({0} - 1)) == 0", *Size).str())
              : Size;
}

std::string statementOn(const llvm::Function &Source, const PossibleOverlap &Link) {
  const auto IsNamed = [](const std::optional<Pointers> &Side) {
    return Side && !Side->IsTexture && Side->Buffer.Root == ObjectRef::Kind::Parameter;
  };
  // A handle has no pointer's type.
  const auto IsPointer = [&](const ObjectRef &Buffer) {
    return Buffer.Path.empty() && vocabulary::nameParameter(Source, Buffer.Parameter).Holds ==
                                      vocabulary::Named::Type::Pointer;
  };
  if (!IsNamed(Link.First) || !IsNamed(Link.Second) || !IsPointer(Link.First->Buffer) ||
      !IsPointer(Link.Second->Buffer))
    return "separate()";
  const std::string First = vocabulary::nameObject(Source, Link.First->Buffer),
                    Second = vocabulary::nameObject(Source, Link.Second->Buffer);
  return "separate(" + First + (First == Second ? "" : ", " + Second) + ")";
}

std::string subjectOf(const llvm::Function &Source, const PossibleOverlap &Link) {
  auto Name = [&](const Pointers &Side) {
    return (Side.Stored ? "the pointers in '" : "'") + vocabulary::nameObject(Source, Side.Buffer) +
           "'";
  };
  if (!Link.First)
    return "the kernel's pointers lead to ";
  if (Link.First == Link.Second)
    return Name(*Link.First) + " lead to ";
  const bool IsPlain = !Link.First->Stored && Link.Second && !Link.Second->Stored;
  return Name(*Link.First) + " and " +
         (Link.Second ? Name(*Link.Second) : "the kernel's other pointers") +
         (IsPlain ? " are " : " lead to ");
}

Condition conditionOf(const llvm::Function &Source, const Kernel &Lowered,
                      const analysis::Precondition &Needed, const Location &Where) {
  if (const Access *At = Needed.Unnamed)
    return {llvm::formatv(
                "the index of '{0}', {1}, {2}",
                At->At.In->Untraced ? "memory" : vocabulary::nameObject(Source, At->At.In->Root),
                explanation::FromData,
                Needed.Averts == FindingKind::IndexOverflow ? "fits 32 bits"
                : Needed.Averts == FindingKind::OutOfBounds ? "stays inside it"
                                                            : "stays among the written elements"),
            "", Where};
  // These values are the host's own, and have its names.
  if (Needed.Averts == FindingKind::InvalidLaunch)
    return {subjectFirst(analysis::unwrapped(Needed.Holds)), "", Where};
  if (Needed.Apart)
    return {subjectOf(Source, *Needed.Apart) + explanation::DifferentBuffers,
            Assume + statementOn(Source, *Needed.Apart), Where};
  if (const GuessedBox *Box = Needed.Box) {
    const std::string Cell = vocabulary::nameCell(Source, Box->In, Box->Offset, 8).Name;
    // The cell is the first word of the one field of a `CUtensorMap`.
    llvm::StringRef Map = llvm::StringRef(Cell).rsplit("opaque[").first;
    const llvm::StringRef Through = Map.consume_back("->") ? "*" : "";
    Map.consume_back(".");
    const std::string Text =
        llvm::formatv("box_bytes({0}{1}, {2})", Through, Map, toString(Box->Bytes));
    return {Text, Assume + Text, Where};
  }
  if (Needed.Contents) {
    const std::string Text = textOf(Source, Lowered, *Needed.Contents);
    return {Text, Assume + Text, Where};
  }
  const std::optional<std::string> Text = textOf({Source, Lowered, false}, Needed);
  if (!Text)
    return {(Needed.Holds ? toString(Needed.Holds) : "its rows do not overlap") +
                " in the host code",
            "", Where};
  // An assertion that loads would change what the kernel does, and one value needs no cast.
  if (Needed.Layout)
    return {*Text, Assume + *Text, Where};
  const bool IsSimple = variablesIn(Needed.Holds).size() == 1;
  const std::string Code = IsSimple ? *Text : *textOf({Source, Lowered, true}, Needed);
  return {*Text,
          Needed.Holds.has(NotFollowed) ? Assume + Code : statementOf(Code, Lowered.Shape.Machine),
          Where};
}

/// What `rows * cols <= 2^31` says, in the terms of the fault. Empty for any other condition.
std::string overflowPoint(const llvm::Function &Source, const Kernel &Lowered, Expr Holds) {
  if (!Holds || !Holds.is(ExprKind::Ge0))
    return "";
  const Int Most = Polynomial(Holds.operand(0)).Constant;
  const std::optional<std::string> Size =
      Speller(Source, Lowered, false).spell(-Holds.operand(0) + Most);
  if (!Size || Most < power2(10))
    return "";
  for (const auto &[Verb, Limit] : {std::pair("reaches", Most + 1), std::pair("passes", Most)})
    if ((Limit & (Limit - 1)) == 0)
      return llvm::formatv("has indices that overflow once {0} {1} 2^{2}", *Size, Verb,
                           bitLength(Limit) - 1);
  return llvm::formatv("has indices that overflow once {0} passes {1}", *Size, toString(Most));
}

} // namespace

Condition describePrecondition(const llvm::Function &Source, const Kernel &Lowered,
                               const analysis::Precondition &Needed, const Location &Where) {
  Condition Made = conditionOf(Source, Lowered, Needed, Where);
  if (Needed.Averts == FindingKind::OutOfBounds) {
    Made.Claim = "stays in bounds only if " + Made.Text;
  } else if (Needed.Averts == FindingKind::UninitialisedRead) {
    Made.Claim = "reads initialised memory only if " + Made.Text;
  } else if (Needed.Averts == FindingKind::InvalidLaunch) {
    Made.Claim = "can be launched only if " + Made.Text;
    Made.Where = Lowered.Requested.Site.empty() ? Where : userLocation(Lowered.Requested.Site);
  } else if (Needed.Averts == FindingKind::IndexOverflow) {
    const std::string Point = overflowPoint(Source, Lowered, Needed.Holds);
    Made.Claim = Point.empty() ? "is free of index overflow only if " + Made.Text : Point;
  }
  return Made;
}

std::string statementOf(const std::string &Condition, const Target &Machine) {
  return Machine.Speaks == Dialect::OpenCl ? "// gpurace: assume " + Condition
                                           : "assert(" + Condition + ");";
}

} // namespace gpurace
