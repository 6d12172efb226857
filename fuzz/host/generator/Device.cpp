// Kernels, their launches, and the host's calls that fill device memory.
#include "fuzz/host/generator/Builder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

using Written = std::optional<Statement>;

/// A pointer in a device variable may still be null, so it is only written or tested.
void useVariables(Builder &B, std::vector<Statement> &Out) {
  for (const Variable &Each : B.DeviceVariables) {
    if (!B.Random.oneIn(4))
      Out.push_back({fill("if ($0[0]) $1[2] = 1;", {Each.Text, B.Here.Scope.front().Text})});
    if (Each.Text.starts_with('d') && B.Random.oneIn(4))
      Out.push_back(
          {fill("$0[$1] = $2;", {Each.Text, integer(B, {0, 2}, 0), value(B, Each.Of, 1)})});
  }
}

/// It stores integers and pointers through its parameters. Its last parameter may be null.
Callee addKernel(Builder &B, const std::vector<Parameter> &Parameters) {
  const Callee Kernel{B.name("k"), Parameters};
  const SaveAndRestore Inside(B.Here, Context{.OnDevice = true});
  B.Here.May.Dispatches = false;
  const std::string Head = fill("__global__ void $0($1)", {Kernel.Text, declareAll(B, Parameters)});
  B.Here.Scope.pop_back();
  Statement Code{Head + " {", {}, "}", Kernel.Text};
  useVariables(B, Code.Children);
  for (int Left = B.Random.below(4); Left > 0; --Left)
    if (const std::optional<Variable> To = anyPlace(B); StringRef(To->Text).contains('['))
      Code.Children.push_back({fill("$0 = $1;", {To->Text, value(B, To->Of, 1)})});
  B.Made.Definitions.push_back({std::move(Code), File::Kernels, Head + ";"});
  return B.Kernels.emplace_back(Kernel);
}

/// Most launches get a kernel of their own, since one vague launch would cover all its others.
Callee anyKernel(Builder &B) {
  if (!B.Kernels.empty() && B.Random.oneIn(6))
    return B.pick(B.Kernels);
  std::vector<Parameter> Parameters = {{B.Known.Buffer}};
  for (const size_t Count = 3 + B.Random.below(3); Parameters.size() < Count;)
    if (const Type *Of = B.Random.oneIn(2) ? B.pick(B.Known.All) : B.pick(B.Here.Scope).Of;
        Of->IsPlain)
      Parameters.push_back({Of});
  return addKernel(B, Parameters);
}

/// Grid, block and shared bytes. Some of them are illegal.
std::array<std::string, 3> sizes(Builder &B) {
  auto Size = [&](std::initializer_list<const char *> Patterns) {
    return fill(B.Random.word(Patterns), {integer(B, {0, 3}, 1), integer(B, IntValues, 1),
                                          integer(B, {0, 255}, 1), condition(B)});
  };
  return {Size({"1", "4", "1 + $2", "($1 + 31) / 32 + 1", "$1", "dim3(1 + $0, 2)"}),
          Size({"64", "128", "32 << $0", "$3 ? 64 : 256", "1 + $2", "32 + $1", "dim3(8, 1 + $0)"}),
          Size({"0", "0", "0", "4 * $2"})};
}

Written launchOrNot(Builder &B) { return B.isUnseen() ? std::nullopt : launch(B); }

/// A buffer or a table, which has at least three elements.
std::optional<std::pair<std::string, const Type *>> anyRemote(Builder &B) {
  const Type *Of = B.pick(B.Known.All);
  Of = Of->Is == Type::Kind::Table ? Of : B.Known.Buffer;
  const std::optional<std::string> Held = place(B, Of);
  return Held ? std::optional(std::pair(*Held, Of)) : std::nullopt;
}

Written copy(Builder &B) {
  const auto Remote = anyRemote(B);
  if (!Remote)
    return std::nullopt;
  const auto &[Pointer, Of] = *Remote;
  const Type *Element = Of->Members.front().Of;
  const std::string Index = integer(B, {0, 2}, 0), Name = B.name("v");
  if (B.Random.oneIn(4)) {
    Statement Code{.Text = fill("$0; cudaMemcpy(&$1, $2 + $3, sizeof $1, cudaMemcpyDeviceToHost);",
                                {declarator({Element}, Name), Name, Pointer, Index}),
                   .Declares = Name};
    B.Here.Scope.push_back({Name, Element});
    return Code;
  }
  return Statement{fill(
      B.Random.word(
          {"{ $0 t = $1; cudaMemcpy($2 + $3, &t, sizeof t, cudaMemcpyHostToDevice); }",
           "{ $0 t[] = {$1, $5, $1}; cudaMemcpy($2, t, ($3 + 1) * sizeof *t, "
           "cudaMemcpyHostToDevice); }",
           "if ($2 + $3 != $4) cudaMemcpy($2 + $3, $4, sizeof($0), cudaMemcpyDeviceToDevice);"}),
      {Element->Name, value(B, Element, 1), Pointer, Index, *place(B, Of), value(B, Element, 1)})};
}

Written set(Builder &B) {
  const std::optional<std::string> Held = place(B, B.Known.Buffer);
  if (!Held)
    return std::nullopt;
  return Statement{fill("cudaMemset($0, $1, 4 * $2);$3",
                        {*Held, B.Random.word({"0", "0", "1", "255"}), integer(B, {0, 7}, 1),
                         B.has(Managed) ? " cudaDeviceSynchronize();" : ""})};
}

Written allocateZeros(Builder &B) {
  if (B.isUnseen())
    return std::nullopt;
  const std::string Name = B.name("v");
  Statement Code{.Text = fill("int *$0; { size_t n = 4 * (4096 + $1); cudaMalloc$2(&$0, n); "
                              "cudaMemset($0, 0, $3); cudaDeviceSynchronize(); }",
                              {Name, integer(B, {0, 255}, 1), B.has(Managed) ? "Managed" : "",
                               B.Random.word({"n", "n", "n", "n / 4", "4 * 4096"})}),
                 .Declares = Name};
  B.Here.Scope.push_back({Name, B.Known.Buffer});
  return Code;
}

/// Only their own file can name the device variables.
Written useSymbol(Builder &B) {
  if (B.Here.In != File::Kernels)
    return std::nullopt;
  const Variable Symbol = B.pick(B.DeviceVariables);
  const std::string Index = integer(B, {0, 2}, 0), Name = B.name("v");
  if (Symbol.Of != B.Known.Cell || B.Random.oneIn(2))
    return Statement{fill("{ $0 t = $1; cudaMemcpyToSymbol($2, &t, sizeof t, $3 * sizeof t); }",
                          {Symbol.Of->Name, value(B, Symbol.Of, 1), Symbol.Text, Index})};
  const bool IsBuffer = Symbol.Text.starts_with('d') && !B.has(Managed) && B.Random.oneIn(2);
  B.Here.Scope.push_back({Name, IsBuffer ? B.Known.Buffer : Symbol.Of});
  return Statement{.Text = fill(IsBuffer ? "int *$0; cudaGetSymbolAddress((void **)&$0, $1);"
                                         : "int $0; cudaMemcpyFromSymbol(&$0, $1, 4, 4 * $2);",
                                {Name, Symbol.Text, Index}),
                   .Declares = Name};
}

constexpr Rule Rules[] = {
    {Always, 13, launchOrNot}, {Copies, 6, copy},          {Tables, 6, copy},
    {Copies, 3, set},          {Copies, 3, allocateZeros}, {Symbols, 10, useSymbol},
};

} // namespace

ArrayRef<Rule> deviceRules() { return Rules; }

void addDeviceVariable(Builder &B) {
  const bool IsConstant = B.Random.oneIn(2), HoldsPointers = B.Random.oneIn(2);
  const std::string Name = B.name(IsConstant ? "c" : "d");
  // One that can be passed as a buffer is as long as a buffer.
  B.Made.Definitions.push_back(
      {{.Text = fill(HoldsPointers ? "$0 int *$1[3];" : "$0 int $1[$2]$3;",
                     {IsConstant ? "__constant__" : "__device__", Name, IsConstant ? "3" : "4096",
                      B.Random.word({"", " = {1, 2, 3}"})}),
        .Declares = Name}});
  B.DeviceVariables.push_back({Name, HoldsPointers ? B.Known.Buffer : B.Known.Cell});
}

Written launch(Builder &B) {
  if (B.Here.In == File::PlainCxx)
    return callNew(B, B.Random.among({File::Kernels, File::OtherCuda}), /*Launches=*/true);
  const Callee Kernel = anyKernel(B);
  SmallVector<std::string> Arguments;
  for (const Parameter &Each : Kernel.Parameters)
    Arguments.push_back(value(B, Each.Of, 1));
  if (Kernel.Parameters.back().Of == B.Known.Buffer && B.Random.oneIn(5))
    Arguments.back() = fill("$0 ? $1 : nullptr", {condition(B), Arguments.back()});
  const auto [Grid, Block, Shared] = sizes(B);

  std::string Text =
      fill("$0<<<$1, $2, $3>>>($4);", {"$0", Grid, Block, Shared, join(Arguments, ", ")});
  if (B.Random.oneIn(12)) {
    std::string Copies, Addresses;
    for (const auto [Index, Each, Given] : enumerate(Kernel.Parameters, Arguments)) {
      Copies += fill("$0 = $1; ", {declarator(Each, "t" + utostr(Index)), Given});
      Addresses += "&t" + utostr(Index) + ", ";
    }
    Text = fill("{ $0void *all[] = {$1};\n  cudaLaunchKernel($2, dim3($3), dim3($4), all, $5); }",
                {Copies, Addresses, "$0", Grid, Block, Shared});
  }
  if (B.has(FunctionPointers) && B.Random.oneIn(4))
    Text = fill(
        "{ auto chosen = $0 ? $1 : $2;\n$3 }",
        {condition(B), Kernel.Text, addKernel(B, Kernel.Parameters).Text, fill(Text, {"chosen"})});
  else
    Text = fill(Text, {Kernel.Text});
  return Statement{Text + (B.has(Managed) ? " cudaDeviceSynchronize();" : "")};
}

} // namespace gpurace::fuzz::host
