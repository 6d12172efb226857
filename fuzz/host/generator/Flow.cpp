// Branches, loops, jumps and exceptions.
#include "fuzz/host/generator/Builder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

using Written = std::optional<Statement>;

Written branch(Builder &B) {
  if (!B.mayNest())
    return std::nullopt;
  Statement Code{fill("if ($0) {", {condition(B)}), {}, "}"};
  addBlock(B, 3, Code.Children);
  if (B.Random.oneIn(3)) {
    Code.Children.push_back(pinned("} else {"));
    addBlock(B, 2, Code.Children);
  }
  return Code;
}

Written choose(Builder &B) {
  if (!B.mayNest())
    return std::nullopt;
  Statement Code{fill("switch ($0) { case 0: {", {integer(B, {0, 3}, 1)}), {}, "} }"};
  addBlock(B, 1, Code.Children);
  for (const char *Label : {"case 2", "default"}) {
    Code.Children.push_back(pinned(fill("} $0$1: {", {B.Random.word({"break; ", ""}), Label})));
    addBlock(B, 1, Code.Children);
  }
  return Code;
}

struct LoopForm {
  /// `$0` is the counter, and `$1` the number of iterations.
  const char *Head, *Close;
  /// The counter is an `int` from 0 to about that number.
  bool HasCounter = true;
};
constexpr LoopForm LoopForms[] = {
    {"for (int $0 = 0; $0 < $1; ++$0) {", "}"},
    {"for (int $0 = 0; $0 < $1; ++$0) {", "}"},
    {"for (int $0 = 0; $0 < $1; ++$0) {", "}"},
    {"for (int $0 = 1; $0 <= $1; $0 += 2) {", "}"},
    {"for (int $0 = $1; $0 > 0; --$0) {", "}"},
    {"for (int $0 = 1; $0 <= $1; $0 *= 2) {", "}"},
    {"for (int $0 = $1; $0 > 0; $0 >>= 1) {", "}"},
    {"for (int $0 = $1; $0-- > 0;) {", "}"},
    {"{ int $0 = 0; do {", "} while (++$0 < $1); }"},
    {"{ int $0 = 0; while (true) { if ($0++ >= $1) break;", "} }"},
    {"for (unsigned $0 = $1; $0 != 0u - 1; --$0) {", "}", false},
    {"for (unsigned char $0 = 254, e = 254 + $1; $0 != e; ++$0) {", "}", false},
};

/// The reader unrolls up to 16 iterations with a launch, and up to 256 without.
Written loop(Builder &B) {
  const int Most = B.Random.among({2, 3, 3, 3, 4, 7, 20, 23, 300});
  const int Repeats = B.Here.May.Repeats * Most;
  if (!B.mayNest() || Repeats > (Most > MostRepeats ? 4 * Most : MostRepeats))
    return std::nullopt;
  const LoopForm &Form = LoopForms[B.Random.below(std::size(LoopForms))];
  // A bound that is read again may change, but stays in its interval.
  std::string Bound = itostr(Most);
  if (B.Random.oneIn(2))
    Bound = Most > 7 ? fill("($0 + $1)", {itostr(Most - 3), integer(B, {0, 3}, 1)})
                     : "(" + integer(B, {0, Most}, 1) + ")";
  const std::string Counter = B.name("i");
  Statement Code{fill(Form.Head, {Counter, Bound}), {}, fill(Form.Close, {Counter, Bound})};
  const SaveAndRestore Outer(B.Here);
  B.Here.May.Repeats = Repeats;
  B.Here.InLoop = true;
  B.Here.Scope.push_back({Form.HasCounter ? Counter : "(int)" + Counter, B.Known.Int,
                          Interval{0, Most + 256 * !Form.HasCounter + 1}});
  addBlock(B, 4, Code.Children);
  return Code;
}

/// Over a copy, which the body cannot change.
Written loopOverList(Builder &B) {
  constexpr int Longest = 6;
  if (!B.mayNest() || B.Here.May.Repeats * Longest > MostRepeats)
    return std::nullopt;
  const Type *Element = B.Random.among({B.Known.Int, B.Known.Buffer});
  const std::string Name = B.name("e");
  std::string List =
      fill("{($0)$1, ($0)$2}", {Element->Name, value(B, Element, 1), value(B, Element, 1)});
  for (const Type *Each : B.Known.All)
    if (Each->Name == "std::vector<" + Element->Name + ">")
      if (const std::optional<std::string> Held = place(B, Each))
        List = fill("$0($1)", {Each->Name, *Held});
  Statement Code{fill("for ($0 : $1) {", {declarator({Element}, Name), List}), {}, "}"};
  const SaveAndRestore Outer(B.Here);
  B.Here.May.Repeats *= Longest;
  B.Here.InLoop = true;
  B.Here.Scope.push_back({Name, Element});
  addBlock(B, 3, Code.Children);
  return Code;
}

Written jump(Builder &B) {
  if (!B.Here.InLoop)
    return std::nullopt;
  return Statement{fill("if ($0) $1;", {condition(B), B.Random.word({"break", "continue"})})};
}

Written leave(Builder &B) {
  return Statement{fill("if ($0) return$1;",
                        {condition(B), B.Here.Result ? " " + value(B, B.Here.Result) : ""})};
}

Written raise(Builder &B) {
  if (!B.Here.May.Throws)
    return std::nullopt;
  return Statement{
      fill("if ($0) throw $1;",
           {condition(B), B.Random.oneIn(2) ? "(int)" + integer(B, IntValues, 1)
                                            : fill("View{$0, 1}", {value(B, B.Known.Buffer, 1)})})};
}

/// Where nothing further out catches, it catches both types that are thrown.
Written attempt(Builder &B) {
  if (!B.mayNest())
    return std::nullopt;
  Statement Code{"try {", {}, "}"};
  {
    const SaveAndRestore Caught(B.Here.May.Throws, true);
    addBlock(B, 4, Code.Children);
  }
  const bool TakesView = B.Random.oneIn(2);
  const std::string Name = B.name("e");
  Code.Children.push_back(
      pinned(fill(TakesView ? "} catch (View &$0) {" : "} catch (int $0) {", {Name})));
  {
    const SaveAndRestore Outer(B.Here);
    B.Here.Scope.push_back(TakesView ? Variable{Name + ".p", B.Known.Buffer}
                                     : Variable{Name, B.Known.Int});
    addBlock(B, 2, Code.Children);
  }
  if (B.Here.May.Throws && B.Random.oneIn(2))
    return Code;
  Code.Children.push_back(pinned("} catch (...) {"));
  addBlock(B, 1, Code.Children);
  if (B.Here.May.Throws)
    Code.Children.push_back({"throw;"});
  return Code;
}

constexpr Rule Rules[] = {
    {Always, 6, branch}, {Always, 1, choose}, {Always, 9, loop},       {Always, 1, loopOverList},
    {Always, 5, jump},   {Always, 1, leave},  {Exceptions, 14, raise}, {Exceptions, 6, attempt},
};

} // namespace

ArrayRef<Rule> flowRules() { return Rules; }

} // namespace gpurace::fuzz::host
