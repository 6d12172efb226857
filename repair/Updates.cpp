#include "repair/Candidates.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace {
namespace {

constexpr std::pair<StringRef, StringRef> Atomics[] = {
    {"+=", "atomicAdd"}, {"-=", "atomicSub"}, {"|=", "atomicOr"}, {"&=", "atomicAnd"},
    {"^=", "atomicXor"}, {"++", "atomicAdd"}, {"--", "atomicSub"}};

/// An atomic converts the value to the cell's type first, while `+=` computes in the wider of the
/// two types. The results agree for these. Any other class has operators of its own.
constexpr const char *SameArithmetic =
    "(__is_integral(gpurace_value) || __is_enum(gpurace_value)) ? __is_arithmetic(gpurace_cell) : "
    "__is_floating_point(gpurace_value) ? "
    "__is_floating_point(gpurace_cell) && sizeof(gpurace_value) <= sizeof(gpurace_cell) : "
    "__is_same(gpurace_cell, gpurace_value) && "
    "(__is_same(gpurace_cell, struct __half) || __is_same(gpurace_cell, struct __half2) || "
    "__is_same(gpurace_cell, struct __nv_bfloat16) || "
    "__is_same(gpurace_cell, struct __nv_bfloat162))";

struct Update {
  StringRef Atomic;
  /// `Value` is empty for a step by 1.
  Tokens Cell, Value;
};

/// Nothing unless the update is all of `Code`, so that nothing uses its result.
std::optional<Update> parseUpdate(Tokens Code) {
  std::optional<Update> Found;
  int Depth = 0;
  for (auto [I, Token] : enumerate(Code)) {
    Depth += nesting(Token);
    if (Depth != 0)
      continue;
    if (Token.Text == "," || (!Found && is_contained({"=", "?", "return"}, Token.Text)))
      return std::nullopt;
    const auto *Row = find_if(Atomics, [&](auto &R) { return R.first == Token.Text; });
    if (Found || Row == std::end(Atomics))
      continue;
    bool Steps = !Token.Text.ends_with("=");
    Tokens Before = Code.take_front(I), After = Code.drop_front(I + 1);
    // `*p++` steps the pointer.
    if (Steps != (Before.empty() || After.empty()) || (After.empty() && Before.front().Text == "*"))
      return std::nullopt;
    Found = {Row->second, Before.empty() ? After : Before, Steps ? Tokens() : After};
  }
  return Found;
}

/// It holds a store, or what may be a call.
bool mayHaveEffect(Tokens Code) {
  for (auto [I, Token] : enumerate(Code))
    if (isStore(Token.Text) ||
        (Token.Text == "(" && I != 0 &&
         (isWord(Code[I - 1]) || is_contained({")", "]", ">"}, Code[I - 1].Text))))
      return true;
  return false;
}

} // namespace

std::optional<Candidate> atomicUpdate(const Statement &S, Editor &Source) {
  if (S.Is != Statement::Kind::Simple || S.All.size() <= 2 || S.All.back().Text != ";" ||
      holdsDirective(S.All))
    return std::nullopt;
  std::optional<Update> Old = parseUpdate(S.All.drop_back());
  if (!Old)
    return std::nullopt;
  StringRef Cell = textOf(Old->Cell), Value = Old->Value.empty() ? "1" : textOf(Old->Value);
  std::string Address = Cell.consume_front("*") ? Cell.str() : "&" + Cell.str();
  // `+=` evaluates its right side first, while a call's arguments have no order.
  bool NeedsOrder =
      mayHaveEffect(Old->Value) || (mayHaveEffect(Old->Cell) && any_of(Old->Value, isWord));
  std::string Name = "value";
  while (any_of(S.All, [&](const TextToken &T) { return T.Text == Name; }))
    Name += '_';
  auto CodeFor = [&](StringRef At) {
    return NeedsOrder
               ? formatv("{{ auto {0} = {1}; {2}({3}, {0})", Name, Value, Old->Atomic, At).str()
               : formatv("{0}({1}, {2})", Old->Atomic, At, Value).str();
  };
  auto EditsFor = [&](StringRef At) {
    std::vector<report::Edit> Edits = {Source.replace(textOf(S.All.drop_back()), CodeFor(At))};
    if (NeedsOrder)
      Edits.push_back(Source.replace(S.All.back().Text.take_back(0), " }"));
    return Edits;
  };
  std::string Code = CodeFor(Address) + (NeedsOrder ? "; }" : "");
  std::string Types = formatv("using gpurace_cell = {0}; using gpurace_value = {1}; ",
                              typeOf(Old->Cell), Old->Value.empty() ? "int" : typeOf(Old->Value));
  return Candidate{
      {Source.start(S), formatv("Use '{0}'", Old->Atomic),
       formatv("writing this as '{0}' removes the race", Code), EditsFor(Address)},
      {assertDeviceOnly(S, Source), compileBefore(S, Types + staticAssert(SameArithmetic), Source)},
      /*DependsOnCallers=*/true,
      EditsFor(unlessPrivate(Address))};
}

} // namespace gpurace
