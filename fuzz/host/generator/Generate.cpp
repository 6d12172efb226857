// The outline of a program: its globals, its entry points, and `run`.
#include "fuzz/host/generator/Builder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

void addGlobals(Builder &B) {
  for (int Left = 2 + B.Random.below(3); Left > 0; --Left) {
    const Type *Of = B.Globals.empty() ? B.Known.Buffer : anyType(B);
    Statement Code = *declare(B, Of);
    const std::string Declaration = "extern " + declarator({Of}, Code.Declares) + ";";
    B.defineShared(std::move(Code), File::Kernels, Declaration);
    B.Globals = B.Here.Scope;
  }
}

Callee addEntry(Builder &B) {
  Callee Entry{B.name("entry"), anyParameters(B), nullptr, {B.has(Exceptions), true, 4}};
  const File In = anyFile(B);
  const SaveAndRestore Inside(B.Here, B.functionIn(In, Entry.Needs, nullptr));
  Statement Code{
      fill("void $0($1) {", {Entry.Text, declareAll(B, Entry.Parameters)}), {}, "}", Entry.Text};
  const bool Launches = B.Kernels.empty() || B.Random.oneIn(2);
  if (Launches && B.Random.oneIn(2))
    Code.Children.push_back(*launch(B));
  addStatements(B, 6, Code.Children);
  if (Launches)
    Code.Children.push_back(*launch(B));
  B.Made.Definitions.push_back({std::move(Code), In});
  return Entry;
}

/// No buffer is in the driver's scope, so it allocates each one that it passes.
void addDriver(Builder &B, std::vector<Statement> &Out) {
  std::vector<Callee> Entries;
  if (B.Random.oneIn(2))
    Out.push_back(engine(B, Entries));
  for (int Left = Entries.empty() ? 1 + B.Random.below(3) : 0; Left > 0; --Left)
    Entries.push_back(addEntry(B));
  for (size_t Turn = 0; Turn < 2 * Entries.size() + 2; ++Turn) {
    const Callee &Next = Turn % 2 == 0 ? Entries[Turn / 2 % Entries.size()] : B.pick(Entries);
    Out.push_back({fill(Next.Needs.Throws ? "$0try { $1($2); } catch (...) {}" : "$0$1($2);",
                        {B.Random.oneIn(3) ? "if (" + condition(B, 0) + ") " : "", Next.Text,
                         *argumentsFor(B, Next.Parameters)})});
  }
}

void addMain(Builder &B, std::vector<Statement> &Out) {
  for (const Type *Of : {B.Known.Buffer, B.Known.Buffer, B.Known.Int, anyType(B), anyType(B)})
    Out.push_back(*declare(B, Of));
  addStatements(B, 14, Out);
  Out.push_back(*launch(B));
}

} // namespace

Program generate(uint64_t Seed) {
  Builder B(Seed);
  Layout &Form = B.Made.Form;
  Form = {B.Random.oneIn(3), B.Random.oneIn(5)};
  if (B.has(Virtuals))
    B.Made.Definitions.push_back(
        {{.Text = "struct Task { virtual int *act(int *, int &) = 0; virtual ~Task() {} };",
          .Declares = "Task"},
         File::Header});
  for (int Left = B.has(Symbols) ? 1 + B.Random.below(2) : 0; Left > 0; --Left)
    addDeviceVariable(B);
  B.Fuel = 4;
  if (B.has(Globals) || Form.IsLibrary)
    addGlobals(B);
  if (B.has(Globals | Classes))
    addGlobalObject(B);

  B.Fuel = 8 + B.Random.below(12);
  B.Here = B.functionIn(Form.fileOfMain(), {}, nullptr);
  B.Here.Depth = 0;
  for (const char *Input : {"x", "y"})
    B.Here.Scope.push_back({Input, B.Known.Int, Interval{0, 3}});
  Statement Run{Form.IsLibrary ? "void run(int x, int y) {" : "static void run(int x, int y) {",
                {},
                "}",
                "run"};
  Form.IsLibrary ? addDriver(B, Run.Children) : addMain(B, Run.Children);
  B.Made.Definitions.push_back({std::move(Run), Form.fileOfMain(), "", /*IsRoot=*/true});
  return std::move(B.Made);
}

} // namespace gpurace::fuzz::host
