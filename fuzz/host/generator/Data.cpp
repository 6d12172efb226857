// Statements that make and change the host's state.
#include "fuzz/host/generator/Builder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

using Written = std::optional<Statement>;

Written local(Builder &B) { return declare(B, anyType(B)); }

/// Unseen code that kept a pointer and gave it back later would break assumption 1.
Written staticLocal(Builder &B) {
  return B.isUnseen() ? std::nullopt : declare(B, anyType(B), "static ");
}

Written assign(Builder &B) {
  const std::optional<Variable> To = anyPlace(B);
  return To ? Written({fill("$0 = $1;", {To->Text, value(B, To->Of)})}) : std::nullopt;
}

Written update(Builder &B) {
  const std::optional<Variable> To = anyPlace(B);
  if (!To)
    return std::nullopt;
  std::string Pattern;
  if (To->Of->Is == Type::Kind::Int)
    Pattern = B.Random.word({"++$0;", "--$0;", "$0 += $1;", "$0 -= $1;", "$0 += 4;", "$0 /= 2;",
                             "$0 ^= 1;", "$0 = 1 - $0;", "if ($0 > 0 && $0 < 512) $0 *= 2;"});
  else if (To->Of->Is == Type::Kind::Wrapping)
    Pattern = B.Random.word({"++$0;", "--$0;", "$0 += 100;", "$0 -= $1;", "$0 *= 3;", "$0 >>= 1;"});
  else if (To->Of->Is == Type::Kind::Buffer && B.Here.May.Repeats <= MostRepeats)
    Pattern = B.Random.word({"++$0;", "$0 += $1;"});
  else
    return std::nullopt;
  return Statement{fill(Pattern, {To->Text, integer(B, {0, 3}, 0)})};
}

Written exchange(Builder &B) {
  const std::optional<Variable> First = anyPlace(B);
  if (!First || StringRef(First->Of->Name).starts_with("std::array"))
    return std::nullopt;
  const std::string Second = *place(B, First->Of), Third = *place(B, First->Of);
  if (Second == First->Text)
    return std::nullopt;
  const char *Pattern = "std::swap($0, $1);";
  if (First->Of->IsCopyable)
    Pattern = B.Random.among({Pattern, "{ auto t = $0; $0 = $1; $1 = t; }",
                              "{ auto t = $0; $0 = $1; $1 = $2; $2 = t; }"});
  if (First->Of->IsPlain && B.Random.oneIn(6))
    Pattern = "memmove(&$0, &$1, sizeof($0));";
  return Statement{fill(Pattern, {First->Text, Second, Third})};
}

/// Each keeps at least three elements, and a map keeps its keys.
Written changeList(Builder &B) {
  std::vector<const Type *> Lists = B.Known.All;
  erase_if(Lists, [](const Type *Each) {
    return Each->Parts.size() != 3 || Each->Is != Type::Kind::Composite ||
           Each->holds(Type::Kind::FunctionPointer);
  });
  const Type *Of = Lists.empty() ? nullptr : B.pick(Lists);
  const std::optional<std::string> List = Of ? place(B, Of) : std::nullopt;
  if (!List)
    return std::nullopt;
  std::string Pattern = B.Random.word(
      {"std::rotate(&$0[0], &$0[0] + 1, &$0[0] + 3);", "std::reverse(&$0[0], &$0[0] + 3);",
       "std::fill(&$0[0], &$0[0] + 2, $2($1));", "for (int i = 0; i < 2; ++i) $0[i] = $0[i + 1];"});
  if (Of->Name.starts_with("std::map"))
    Pattern = B.Random.word({"$0.at(1) = $1;", "$0.begin()->second = $1;", "$0.emplace(2, $1);",
                             "for (auto &e : $0) e.second = $0.find(2)->second;"});
  else if (Of->Name.starts_with("std::vector") && !B.Random.oneIn(3))
    Pattern = B.Random.word({"if ($0.size() < 6) $0.push_back($1);", "$0.back() = $1;",
                             "if ($0.size() > 3) $0.pop_back();", "$0.resize(4, $2($1));",
                             "$0.push_back($1), $0.erase($0.begin());"});
  return Statement{
      fill(Pattern, {*List, value(B, Of->Parts[0], 1), "static_cast<" + Of->Parts[0]->Name + ">"})};
}

Written borrow(Builder &B) {
  const std::optional<Variable> First = anyPlace(B, {.IsStable = true});
  if (!First)
    return std::nullopt;
  const std::string Name = B.name("r"), Second = *place(B, First->Of, {.IsStable = true});
  const bool IsPointer = B.Random.oneIn(2);
  Statement Code{.Text = fill(IsPointer
                                  ? B.Random.word({"auto *$0 = &$1;", "auto *$0 = $3 ? &$1 : &$2;"})
                                  : B.Random.word({"auto &$0 = $1;", "auto &$0 = $3 ? $1 : $2;"}),
                              {Name, First->Text, Second, condition(B)}),
                 .Declares = Name};
  B.Here.Scope.push_back({IsPointer ? "(*" + Name + ")" : Name, First->Of});
  return Code;
}

/// Points a pointer to another variable that outlives it.
Written reseat(Builder &B) {
  const size_t Index = B.Random.below(B.Here.Scope.size() + 1);
  const auto Found =
      std::find_if(B.Here.Scope.begin() + Index, B.Here.Scope.end(),
                   [](const Variable &Each) { return Each.Text.starts_with("(*r"); });
  if (Found == B.Here.Scope.end())
    return std::nullopt;
  const auto [Text, Of] = std::pair(Found->Text, Found->Of);
  const SaveAndRestore Earlier(B.Here.Scope, {B.Here.Scope.begin(), Found});
  const std::optional<std::string> Target = place(B, Of, {.IsStable = true});
  if (!Target)
    return std::nullopt;
  return Statement{fill("$0 = &$1;", {StringRef(Text).trim("(*)").str(), *Target})};
}

constexpr Rule Rules[] = {
    {Always, 7, local},      {Always, 10, assign},    {Always, 6, update},
    {Always, 7, exchange},   {Always, 4, changeList}, {Globals, 2, staticLocal},
    {References, 5, borrow}, {References, 4, reseat},
};

} // namespace

ArrayRef<Rule> dataRules() { return Rules; }

Written declare(Builder &B, const Type *Of, const std::string &Prefix) {
  const std::string Name = B.name("v");
  const bool IsFresh =
      Of == B.Known.Buffer && !B.isUnseen() && B.Here.Depth == 0 && !B.Random.oneIn(4);
  Statement Code{.Text = fill("$0$1 = $2;", {Prefix, declarator({Of}, Name),
                                             IsFresh ? freshBuffer(B) : value(B, Of)}),
                 .Declares = Name};
  B.Here.Scope.push_back({Name, Of});
  return Code;
}

} // namespace gpurace::fuzz::host
