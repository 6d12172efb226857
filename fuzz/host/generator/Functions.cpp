// Functions and lambdas, and calls of them.
#include "fuzz/host/generator/Builder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

using Written = std::optional<Statement>;

constexpr int ActionRepeats = 8, RecursionDepth = 5;

/// With room to be called again from a short loop.
Rights rightsOfCallee(const Builder &B) {
  Rights May = B.Here.May;
  May.Repeats = std::max(May.Repeats, 4);
  return May;
}

bool mayCall(const Builder &B, const Callee &Target) {
  const Rights &May = B.Here.May, &Needs = Target.Needs;
  return (May.Throws || !Needs.Throws) && (May.Dispatches || !Needs.Dispatches) &&
         May.Repeats <= Needs.Repeats;
}

/// `Write` gives the body.
void define(Builder &B, const Callee &Function, File In,
            function_ref<std::vector<Statement>()> Write) {
  const SaveAndRestore Inside(B.Here, B.functionIn(In, Function.Needs, Function.Result));
  const std::string Head = fill(
      "$0($1)", {declarator({Function.Result}, Function.Text), declareAll(B, Function.Parameters)});
  B.defineShared({Head + " {", Write(), "}", Function.Text}, In, Head + ";");
}

const Type *anyResult(Builder &B, File In) {
  const SaveAndRestore There(B.Here.In, In);
  return B.Random.oneIn(3) ? nullptr : anyType(B, /*IsCopyable=*/true);
}

Written callVisible(Builder &B) {
  return B.mayNest() && !B.isUnseen() ? callNew(B, anyFile(B), false) : std::nullopt;
}

Written callUnseen(Builder &B) {
  return B.mayNest() && !B.isUnseen() ? callNew(B, File::Unseen, false) : std::nullopt;
}

Written callAgain(Builder &B) {
  std::vector<Callee> Known = B.Here.Callees;
  if (!B.isUnseen())
    append_range(Known, B.Functions);
  erase_if(Known, [&](const Callee &Each) { return !mayCall(B, Each); });
  return Known.empty() ? std::nullopt : call(B, B.pick(Known));
}

Written dispatch(Builder &B) {
  std::vector<const Type *> Kinds = B.Known.All;
  erase_if(Kinds, [](const Type *Each) { return !Each->isAction(); });
  const Callee Any = actionCallee(B, "");
  if (Kinds.empty() || !B.Here.May.Dispatches || !mayCall(B, Any))
    return std::nullopt;
  const Type *Of = B.pick(Kinds);
  if (!place(B, Of))
    return B.isUnseen() || !B.mayNest() ? std::nullopt : declare(B, Of);
  return call(B, actionCallee(B, *place(B, Of) + (Of->Is == Type::Kind::Virtual ? "->act" : "")));
}

Written recurse(Builder &B) {
  if (!B.mayNest() || B.isUnseen() || B.Here.May.Repeats * (RecursionDepth + 1) > MostRepeats)
    return std::nullopt;
  Callee Function{B.name("f"), anyParameters(B), nullptr, B.Here.May};
  Function.Needs.Repeats *= RecursionDepth + 1;
  const std::optional<std::string> Arguments = argumentsFor(B, Function.Parameters);
  const std::vector<Parameter> Others = Function.Parameters;
  Function.Parameters.push_back({B.Known.Int});
  define(B, Function, anyFile(B), [&] {
    B.Here.Scope.back().Fixed = Interval{0, RecursionDepth};
    const std::string Left = B.Here.Scope.back().Text;
    std::vector<Statement> Body;
    addStatements(B, 2, Body);
    Body.push_back(
        {fill("if ($0 > 0) $1($2, $0 - 1);", {Left, Function.Text, *argumentsFor(B, Others)})});
    addStatements(B, 2, Body);
    return Body;
  });
  return Statement{
      fill("$0($1, $2);", {Function.Text, *Arguments, integer(B, {0, RecursionDepth}, 1)})};
}

/// Declares one that captures by reference, and calls it.
Written lambda(Builder &B) {
  if (!B.mayNest())
    return std::nullopt;
  Callee Made{B.name("l"), anyParameters(B), anyResult(B, B.Here.In), rightsOfCallee(B)};
  const bool IsWrapped = B.has(StdFunctions) && place(B, B.Known.Int) && B.Random.oneIn(2);
  if (IsWrapped) {
    Made.Parameters = actionCallee(B, "").Parameters;
    Made.Result = B.Known.Buffer;
  }
  Statement Code{.Close = "};", .Declares = Made.Text};
  {
    const SaveAndRestore Outer(B.Here);
    B.Here.May = Made.Needs;
    B.Here.Result = Made.Result;
    B.Here.InLoop = false;
    ++B.Here.Depth;
    Code.Text = fill("$0 $1 = [&]($2) -> $3 {",
                     {IsWrapped ? "std::function<Action>" : "auto", Made.Text,
                      declareAll(B, Made.Parameters), Made.Result ? Made.Result->Name : "void"});
    Code.Children = body(B);
  }
  B.Here.Callees.push_back(Made);
  if (const std::optional<std::string> Arguments = argumentsFor(B, Made.Parameters))
    Code.Close += fill("\n$0($1);", {Made.Text, *Arguments});
  return Code;
}

/// Unseen code keeps the address of a global `int`, and writes it in a later call.
Written watch(Builder &B) {
  const auto Global =
      find_if(B.Globals, [&](const Variable &Each) { return Each.Of == B.Known.Int; });
  if (B.isUnseen() || Global == B.Globals.end())
    return std::nullopt;
  const std::string Name = B.name("watch");
  const std::string Head = fill("void $0(int *p, int n)", {Name});
  B.defineShared(
      {.Text = Head + " { static int *kept; if (p) kept = p; else if (kept) *kept = n; }",
       .Declares = Name},
      File::Unseen, Head + ";");
  B.Functions.push_back({"[](int n) { " + Name + "(nullptr, n); }",
                         {{B.Known.Int}},
                         nullptr,
                         {false, false, MostRepeats}});
  return Statement{fill("$0(&$1, 0);", {Name, Global->Text})};
}

constexpr Rule Rules[] = {
    {Always, 6, callVisible},         {Always, 7, callAgain},  {UnseenCode, 6, callUnseen},
    {UnseenCode | Globals, 1, watch}, {Recursion, 2, recurse}, {Lambdas, 5, lambda},
    {FunctionPointers, 8, dispatch},  {Virtuals, 8, dispatch}, {StdFunctions, 8, dispatch},
};

} // namespace

ArrayRef<Rule> callRules() { return Rules; }

File anyFile(Builder &B) {
  return B.Made.Form.IsProject ? B.Random.among({File::Kernels, File::OtherCuda, File::PlainCxx})
                               : File::Kernels;
}

std::vector<Parameter> anyParameters(Builder &B) {
  std::vector<Parameter> Parameters;
  for (int Index = 0, Count = 2 + B.Random.below(3); Index < Count; ++Index) {
    const Type *Of = Index == 0 ? B.Known.Buffer : Index == 1 ? B.Known.Int : anyType(B);
    const bool CanBind = place(B, Of, {.IsStable = true}).has_value();
    if (CanBind || !Of->isArray())
      Parameters.push_back({Of, CanBind && (Of->isArray() || B.Random.oneIn(2))});
  }
  return Parameters;
}

std::string declareAll(Builder &B, ArrayRef<Parameter> Parameters) {
  std::vector<std::string> Spelt;
  for (const Parameter &Each : Parameters) {
    B.Here.Scope.push_back({B.name("a"), Each.Of});
    Spelt.push_back(declarator(Each, B.Here.Scope.back().Text));
  }
  return join(Spelt, ", ");
}

std::optional<std::string> argumentsFor(Builder &B, ArrayRef<Parameter> Parameters) {
  if (any_of(Parameters, [&](const Parameter &Each) {
        return Each.IsReference && !place(B, Each.Of, {.IsStable = true});
      }))
    return std::nullopt;
  std::vector<std::string> Spelt;
  for (const Parameter &Each : Parameters)
    Spelt.push_back(Each.IsReference ? *place(B, Each.Of, {.IsStable = true})
                                     : value(B, Each.Of, 1));
  return join(Spelt, ", ");
}

std::vector<Statement> body(Builder &B, bool Launches) {
  std::vector<Statement> Body;
  addStatements(B, Launches ? 2 : 4, Body);
  if (Launches)
    Body.push_back(*launch(B));
  if (B.Here.Result)
    Body.push_back(pinned(fill("return $0;", {value(B, B.Here.Result, 1)})));
  return Body;
}

/// The callee may move what is not stable, so such a place does not take its result.
Written call(Builder &B, const Callee &Target) {
  const std::optional<std::string> Arguments = argumentsFor(B, Target.Parameters);
  if (!Arguments)
    return std::nullopt;
  const std::string Call = fill("$0($1);", {Target.Text, *Arguments});
  const std::string Guard = Target.Guard.empty() ? "" : "if (" + Target.Guard + ") ";
  const std::optional<std::string> To =
      Target.Result ? place(B, Target.Result, {.IsStable = true}) : std::nullopt;
  if (To && (!Guard.empty() || B.Random.oneIn(2)))
    return Statement{Guard + *To + " = " + Call};
  if (!Target.Result || !Guard.empty())
    return Statement{Guard + Call};
  const std::string Name = B.name("v");
  B.Here.Scope.push_back({Name, Target.Result});
  return Statement{.Text = declarator({Target.Result}, Name) + " = " + Call, .Declares = Name};
}

Written callNew(Builder &B, File In, bool Launches) {
  const Callee Function{B.name("f"), anyParameters(B), anyResult(B, In), rightsOfCallee(B)};
  define(B, Function, In, [&] { return body(B, Launches); });
  B.Functions.push_back(Function);
  return call(B, Function);
}

Callee actionCallee(const Builder &B, std::string Text) {
  return {std::move(Text),
          {{B.Known.Buffer}, {B.Known.Int, true}},
          B.Known.Buffer,
          {B.has(Exceptions | Lambdas), false, ActionRepeats}};
}

std::string functionPointer(Builder &B) {
  if (B.Actions.empty() || (B.mayNest() && !B.Random.oneIn(3))) {
    const Callee Action = actionCallee(B, B.name("f"));
    define(B, Action, anyFile(B), [&] { return body(B); });
    B.Actions.push_back(Action.Text);
    return "&" + Action.Text;
  }
  return "&" + B.pick(B.Actions);
}

/// From a function, or from a lambda that changes its own copies of what it was made with.
std::string stdFunction(Builder &B) {
  if (!B.mayNest() || B.Random.oneIn(3))
    return fill("std::function<Action>($0)", {functionPointer(B)});
  const Callee Action = actionCallee(B, B.name("make"));
  const std::vector<Parameter> Captures = {{B.Known.Buffer}, {B.Known.Int}};
  {
    const SaveAndRestore Inside(B.Here, B.functionIn(anyFile(B), Action.Needs, Action.Result));
    const std::string Head =
        fill("std::function<Action> $0($1)", {Action.Text, declareAll(B, Captures)});
    B.defineShared(
        {fill("$0 { return [=]($1) mutable -> int * {", {Head, declareAll(B, Action.Parameters)}),
         body(B), "}; }", Action.Text},
        B.Here.In, Head + ";");
  }
  return fill("$0($1)", {Action.Text, *argumentsFor(B, Captures)});
}

} // namespace gpurace::fuzz::host
