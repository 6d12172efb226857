// Integer expressions. Each `int` comes with an interval, and is reduced before it could overflow.
#include "fuzz/host/generator/Builder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

struct Number {
  std::string Text;
  Interval Values;
  int64_t magnitude() const { return std::max(-Values.Lo, Values.Hi); }
};

constexpr Interval AnyInt = {INT32_MIN, INT32_MAX}, Summand = {-(1 << 29), 1 << 29},
                   Factor = {-(1 << 15), 1 << 15};

Number anyNumber(Builder &B, int Depth);

Number constant(int64_t Value) {
  return {Value < 0 ? "(" + itostr(Value) + ")" : itostr(Value), {Value, Value}};
}

Number reduced(Builder &B, Number N, Interval Within) {
  if (N.Values.within(Within))
    return N;
  if (N.Values.Lo == N.Values.Hi)
    return constant(N.magnitude() % (Within.Hi + 1));
  const int64_t Most = std::min<int64_t>(Within.Hi, B.Random.among({6, 255, 999}));
  const std::vector<std::string> Pieces = {N.Text, itostr(Most), itostr(Most + 1)};
  if (isPowerOf2_64(Most + 1) && !B.Random.oneIn(3))
    return {fill("($0 & $1)", Pieces), {0, Most}};
  if (N.Values.Lo >= 0 || Within.Lo < 0)
    return {fill("($0 % $2)", Pieces), {N.Values.Lo >= 0 ? 0 : -Most, Most}};
  return {fill(B.has(Narrow) && B.Random.oneIn(2) ? "(int)((unsigned)$0 % $2)"
                                                  : "(($0 % $2 + $2) % $2)",
               Pieces),
          {0, Most}};
}

Number within(Builder &B, Interval Within, int Depth) {
  return reduced(B, anyNumber(B, Depth), Within);
}

/// An `unsigned` or a `size_t`, which may wrap as it likes. One that is divided or multiplied is a
/// size, which gpurace takes to fit the signed range, so no negative input goes into it.
std::string wrapping(Builder &B, int Depth, bool IsSize = false) {
  if (Depth > 0) {
    const std::string Pattern =
        B.Random.word({"($0 + $1)", "($0 - $1)", "($0 - $1)", "($0 * $1)", "($0 - 1u)",
                       "($0 * 2654435761u)", "($0 >> 3)", "($0 << 30)", "($0 / 5)", "($0 % 7)",
                       "($0 ^ $1)", "(~$0)", "(0u - $0)", "(($0 + 31) / 32)"});
    IsSize |= StringRef(Pattern).contains(" / ") || StringRef(Pattern).contains(" >> ") ||
              StringRef(Pattern).contains("* $1");
    return fill(Pattern, {wrapping(B, Depth - 1, IsSize), wrapping(B, 0, IsSize)});
  }
  const Type *Of = B.pick(B.Known.All);
  if (Of->Is == Type::Kind::Wrapping && Of->Values.Hi > INT32_MAX && !IsSize)
    if (const std::optional<std::string> Held = place(B, Of))
      return *Held;
  return fill(B.Random.word({"(unsigned)$0", "(unsigned)$0", "(size_t)$0"}),
              {IsSize ? within(B, {0, Summand.Hi}, 0).Text : anyNumber(B, 0).Text});
}

/// `Depth` is below zero within a subscript, which then reads only a variable.
Number leaf(Builder &B, int Depth) {
  std::vector<Variable> Plain;
  for (const Variable &Each : B.Here.Scope)
    if (Each.Of == B.Known.Int)
      Plain.insert(Plain.end(), Each.Fixed ? 2 : 1, Each);
  if (Depth >= 0 && B.Random.oneIn(2))
    if (const std::optional<Variable> Held = anyPlace(B); Held && Held->Of->isInteger())
      return Held->Of->Values.within(AnyInt) ? Number{Held->Text, Held->Of->Values}
                                             : Number{"(int)" + Held->Text, AnyInt};
  if (Plain.empty() || B.Random.oneIn(5))
    return constant(B.Random.among({0, 1, 1, 2, 2, 3, 4, 5, 7, 16, 32, 100, 256, -1, -3}));
  const Variable &Chosen = B.pick(Plain);
  return {Chosen.Text, Chosen.Fixed.value_or(IntValues)};
}

Number product(const Number &L, const Number &R) {
  const auto [Lo, Hi] = std::minmax({L.Values.Lo * R.Values.Lo, L.Values.Lo * R.Values.Hi,
                                     L.Values.Hi * R.Values.Lo, L.Values.Hi * R.Values.Hi});
  return {fill("($0 * $1)", {L.Text, R.Text}), {Lo, Hi}};
}

Number binary(Builder &B, int Depth) {
  const Number L = within(B, Summand, Depth - 1), R = within(B, Summand, 0);
  auto Spell = [&](const std::string &Pattern) { return fill(Pattern, {L.Text, R.Text}); };
  const Interval Either = {std::min(L.Values.Lo, R.Values.Lo), std::max(L.Values.Hi, R.Values.Hi)};
  const int64_t Bits = NextPowerOf2(std::max(L.magnitude(), R.magnitude()));
  switch (B.Random.below(7)) {
  case 0:
  case 1:
    return {Spell("($0 + $1)"), {L.Values.Lo + R.Values.Lo, L.Values.Hi + R.Values.Hi}};
  case 2:
    return {Spell("($0 - $1)"), {L.Values.Lo - R.Values.Hi, L.Values.Hi - R.Values.Lo}};
  case 3:
    if (L.magnitude() * R.magnitude() <= 2 * Summand.Hi)
      return product(L, R);
    return product(reduced(B, L, Factor), reduced(B, R, Factor));
  case 4:
    return {Spell(B.Random.word({"($0 & $1)", "($0 | $1)", "($0 ^ $1)"})),
            {Either.Lo < 0 ? -Bits : 0, Bits - 1}};
  case 5:
    if (!B.Here.OnDevice)
      return {Spell(B.Random.word({"std::min<int>($0, $1)", "std::max<int>($0, $1)"})), Either};
    [[fallthrough]];
  default:
    return {"(" + condition(B, 0) + Spell(" ? $0 : $1)"), Either};
  }
}

Number anyNumber(Builder &B, int Depth) {
  if (Depth <= 0 || B.Random.oneIn(3))
    return leaf(B, Depth);
  if (B.has(Narrow) && B.Random.oneIn(4)) {
    const auto [Cast, Values] = B.Random.among<std::pair<const char *, Interval>>(
        {{"(int)", AnyInt}, {"(signed char)", {-128, 127}}, {"(unsigned short)", {0, 65535}}});
    return {Cast + wrapping(B, Depth - 1), Values};
  }
  if (!B.Random.oneIn(3))
    return binary(B, Depth);
  if (B.Random.oneIn(5))
    return {fill("(1 << $0)", {integer(B, {0, 7}, 0)}), {1, 128}};
  const Number N = within(B, Summand, Depth - 1);
  return {fill(B.Random.word({"($0 / 2)", "($0 >> 1)", "($0 % 3)", "(($0 + 3) / 4)", "($0 & ~3)",
                              "($0 / ($1 + 1))", "($0 % ($1 + 1))"}),
               {N.Text, integer(B, {0, 3}, 0)}),
          {N.Values.Lo < 0 ? N.Values.Lo - 3 : 0, std::max<int64_t>(N.Values.Hi, 1)}};
}

} // namespace

std::string integer(Builder &B, Interval Within, int Depth) {
  if (Within.Lo == 0 && Within.Hi < 8 && B.Random.oneIn(2))
    return itostr(B.Random.below(Within.Hi + 1));
  return within(B, Within, Within.Hi == 2 && Depth == 0 ? -1 : Depth).Text;
}

std::string integerOf(Builder &B, const Type *Of, int Depth) {
  if (Of->Is == Type::Kind::Int)
    return integer(B, IntValues, Depth);
  if (const std::optional<std::string> Held = place(B, Of); Held && B.Random.oneIn(2))
    return *Held;
  if (Of->Values.Lo == INT64_MIN && B.Random.oneIn(2))
    return fill("((long)$0 * $1)", {anyNumber(B, Depth - 1).Text, anyNumber(B, 0).Text});
  return fill("($0)$1", {Of->Name, B.has(Narrow) && B.Random.oneIn(2) ? wrapping(B, Depth)
                                                                      : anyNumber(B, Depth).Text});
}

std::string condition(Builder &B, int Depth) {
  if (Depth > 0 && B.Random.oneIn(4))
    return fill(B.Random.word({"($0 && $1)", "($0 || $1)", "(!($0) && $1)"}),
                {condition(B, Depth - 1), condition(B, 0)});
  const std::string Order = B.Random.word({"<", "<=", ">", "==", "!="});
  if (const std::optional<std::string> Held = Depth > 0 ? place(B, B.Known.Buffer) : std::nullopt;
      Held && B.Random.oneIn(8))
    return fill(B.Random.word({"$0 == $1", "$0 != $1"}), {*Held, *place(B, B.Known.Buffer)});
  if (Depth > 0 && B.has(Narrow) && B.Random.oneIn(4))
    return fill("$0 $1 $2", {wrapping(B, 1), Order, wrapping(B, 0)});
  // Two constants would leave one arm dead.
  Number Left = anyNumber(B, Depth);
  for (int Tries = 0; Tries < 3 && Left.Values.Lo == Left.Values.Hi; ++Tries)
    Left = anyNumber(B, Depth);
  const std::string Right =
      B.Random.oneIn(4) ? anyNumber(B, 0).Text : itostr(1 + B.Random.below(2));
  return fill("$0 $1 $2", {Left.Text, Order, Right});
}

} // namespace gpurace::fuzz::host
