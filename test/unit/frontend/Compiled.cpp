#include "test/unit/frontend/Compiled.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace gpurace::frontend {
namespace {

ir::Term hideOpaque(const ir::Term &T) {
  auto Copy = std::make_shared<ir::TermNode>(*T);
  if (T->Op == ir::TermNode::Kind::Opaque)
    Copy->Name = "?";
  llvm::transform(T->Operands, Copy->Operands.begin(), hideOpaque);
  return Copy;
}

std::string show(const ir::Term &T) { return ir::spell(hideOpaque(T), 8); }

std::string show(const ir::LaunchSize &Size) {
  std::string Text = llvm::join(llvm::map_range(Size.Axes, [](auto &T) { return show(T); }), ",");
  llvm::StringRef Short = Text;
  while (Short.consume_back(",1"))
    ;
  return Short.str();
}

std::string show(const ir::ObjectRef &Object) {
  return Object.Symbol.empty()
             ? llvm::formatv("#{0}{1}{2}", Object.Parameter, Object.Path.empty() ? "" : ".",
                             llvm::iterator_range(Object.Path))
             : Object.Symbol;
}

std::string show(const ir::Pointers &Side) { return (Side.Stored ? "*" : "") + show(Side.Buffer); }

} // namespace

CompiledFile compileText(const std::string &Text, CompileOptions Options) {
  Options.File = "test.cu";
  Options.Overlay[Options.File] = Text;
  return compile(Options);
}

std::string diagnosticsOf(const CompiledFile &File) {
  constexpr const char *Levels[] = {"error", "warning", "note"};
  std::string Text;
  for (const ir::Diagnostic &Next : File.Diagnostics)
    Text += llvm::formatv("{0}: {1}: {2}\n", Levels[static_cast<int>(Next.Weight)], Next.Where.Line,
                          Next.Message);
  return Text;
}

std::string launchesOf(const CompiledFile &File) {
  std::vector<std::string> Lines;
  for (const KernelInfo &Kernel : File.Kernels)
    for (const ir::Launch &Launch : Kernel.Launches) {
      auto Values = llvm::map_range(Launch.Arguments, [](auto &A) { return show(A.Value); });
      std::string Line = Kernel.Name + "<<<" + show(Launch.Grid) + ", " + show(Launch.Block) +
                         ">>>(" + llvm::join(Values, ", ") + ")";
      if (Launch.Cluster)
        Line += llvm::formatv(" cluster {0}", llvm::iterator_range(*Launch.Cluster));
      for (const ir::Alias &Same : Launch.Aliases)
        Line += " " + show(Same.Pointer) + "=" + show(Same.Target) + "+" + show(Same.Offset);
      for (const ir::PossibleAlias &Link : Launch.PossibleAliases)
        Line += " " + show(Link.First) + "~" + (Link.Second ? show(*Link.Second) : "any");
      for (const ir::StoredValue &Cell : Launch.Contents)
        Line += llvm::formatv(" {0}[{1}]={2}", show(Cell.In), Cell.Offset, show(Cell.Value));
      if (Launch.IsLost)
        Line += " lost";
      for (const ir::Term &Fact : Launch.Facts)
        Line += " if " + show(Fact);
      Lines.push_back(Line);
    }
  llvm::sort(Lines);
  return llvm::join(Lines, "\n");
}

} // namespace gpurace::frontend
