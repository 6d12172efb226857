#include "fuzz/host/generator/Builder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

unsigned chooseFeatures(Choices &Random) {
  unsigned Chosen = 0;
  for (unsigned Each = 1; Each <= StdFunctions; Each *= 2)
    Chosen |= Random.oneIn(Each < Vectors ? 3 : 8) ? Each : 0;
  return Chosen;
}

std::optional<Statement> anyStatement(Builder &B) {
  std::vector<const Rule *> Fitting;
  for (const ArrayRef<Rule> Rows :
       {dataRules(), flowRules(), callRules(), classRules(), deviceRules()}) {
    const bool Computes = Rows.data() == dataRules().data() || Rows.data() == flowRules().data();
    for (const Rule &Each : Rows)
      if (B.has(Each.Needs) && (Computes || B.Here.May.Repeats <= MostRepeats))
        Fitting.insert(Fitting.end(), Each.Weight, &Each);
  }
  for (int Tries = 0; Tries < 8; ++Tries)
    if (std::optional<Statement> Made = B.pick(Fitting)->Write(B))
      return Made;
  return std::nullopt;
}

} // namespace

Builder::Builder(uint64_t Seed)
    : Random(Seed), Features(chooseFeatures(Random)), Known(Features), Made{Seed} {}

Context Builder::functionIn(File In, Rights May, const Type *Result) const {
  return {.In = In,
          .May = May,
          .Scope = In == File::Unseen ? std::vector<Variable>() : Globals,
          .Result = Result,
          .Depth = Here.Depth + 1};
}

void Builder::defineShared(Statement Code, File In, const std::string &Declaration) {
  if (!Made.Form.IsProject && In != File::Unseen)
    Code.Text.insert(0, "static ");
  Made.Definitions.push_back({std::move(Code), In, Declaration});
}

std::string fill(StringRef Pattern, ArrayRef<std::string> Pieces) {
  std::string Text;
  for (size_t At = 0; At < Pattern.size(); ++At)
    if (Pattern[At] == '$')
      Text += Pieces[Pattern[++At] - '0'];
    else
      Text += Pattern[At];
  return Text;
}

std::string declarator(Parameter Typed, const std::string &Name) {
  const std::string Base = Typed.Of ? Typed.Of->Name : "void";
  return Base + (Base.ends_with('*') ? "" : " ") + (Typed.IsReference ? "&" : "") + Name;
}

Statement pinned(std::string Text) { return {.Text = std::move(Text), .IsPinned = true}; }

void addStatements(Builder &B, int Most, std::vector<Statement> &Out) {
  const int Count = Most - B.Random.below((Most + 1) / 2 + 1);
  for (int Index = 0; Index == 0 || (Index < Count && B.Fuel > 0); ++Index) {
    --B.Fuel;
    if (std::optional<Statement> Next = anyStatement(B))
      Out.push_back(std::move(*Next));
  }
}

void addBlock(Builder &B, int Most, std::vector<Statement> &Out) {
  const SaveAndRestore Outer(B.Here);
  ++B.Here.Depth;
  addStatements(B, Most, Out);
}

} // namespace gpurace::fuzz::host
