#include "fuzz/host/Describe.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

std::string text(const ir::Term &Of) { return Of ? ir::spell(Of, 8) : "?"; }

std::string text(const ir::ObjectRef &Ref) {
  std::string Text = Ref.Root == ir::ObjectRef::Kind::Variable ? demangle(Ref.Symbol)
                                                               : "arg" + utostr(Ref.Parameter);
  for (const int64_t Step : Ref.Path)
    Text += "@" + itostr(Step);
  return Text;
}

std::string text(const std::optional<ir::Pointers> &Side) {
  return Side ? text(Side->Buffer) + (Side->Stored ? "@any" : "") : "any";
}

std::string text(const ir::LaunchSize &Size) {
  return formatv("({0}, {1}, {2})", text(Size.Axes[0]), text(Size.Axes[1]), text(Size.Axes[2]));
}

std::string wordsOf(const Object &In) {
  constexpr size_t Most = 12;
  std::vector<std::string> Words;
  for (const auto &[At, Bits] : In.Words)
    if (At < In.Bytes && !In.Pointers.contains(At / 8 * 8) && Words.size() < Most)
      Words.push_back(formatv("{0}: {1}", At, static_cast<int32_t>(Bits)));
  return join(Words, ", ");
}

} // namespace

std::string describe(const ir::Launch &Found) {
  constexpr const char *Rests[] = {"zeros",   "initialiser", "left initialised",
                                   "unknown", "left over",   "set"};
  std::string Text = formatv("grid {0}, block {1}, shared {2}{3}{4}", text(Found.Grid),
                             text(Found.Block), text(Found.SharedBytes),
                             Found.IsCertain ? ", certain" : "", Found.IsLost ? ", lost" : "");
  for (const ir::ArgumentValue &Each : Found.Arguments)
    Text += formatv("; arg{0}.{1} = {2}", Each.Parameter, Each.Offset, text(Each.Value));
  for (const ir::Alias &Each : Found.Aliases)
    Text += formatv("; {0} = {1} + {2}", text(Each.Pointer), text(Each.Target), text(Each.Offset));
  for (const ir::PossibleAlias &Each : Found.PossibleAliases)
    Text += formatv("; {0} may be {1} if {2}", text(std::optional(Each.First)), text(Each.Second),
                    text(Each.When));
  for (const ir::StoredValue &Each : Found.Contents)
    Text += formatv("; {0}[{1}, {2} bytes] = {3}", text(Each.In), Each.Offset, Each.Size,
                    text(Each.Value));
  for (const ir::BufferState &Each : Found.Buffers)
    Text += formatv("; {0} at {1} of {2} bytes, {3}", text(Each.Of), text(Each.Before),
                    text(Each.Bytes), Rests[static_cast<size_t>(Each.Rest)]);
  for (const ir::Term &Each : Found.Facts)
    Text += "; given " + text(Each);
  return Text;
}

std::string describe(const Recorded &Run) {
  const Record &Seen = Run.Seen;
  std::string Text = formatv("grid ({0}), block ({1}), shared {2}", iterator_range(Seen.Grid),
                             iterator_range(Seen.Block), Seen.SharedBytes);
  for (size_t Index = 0; Index < Seen.Parameters; ++Index)
    if (const std::string Words = wordsOf(Seen.Objects[Index]); !Words.empty())
      Text += formatv("; arg{0} [{1}]", Index, Words);
  std::set<size_t> Buffers;
  for (const auto &[Stored, Way] : Run.Pointers) {
    const Address Target = Run.targetOf(Stored);
    Text += formatv("; {0} = #{1}+{2}", text(Way), Target.Object, Target.Offset);
    Buffers.insert(Target.Object);
  }
  for (const size_t Index : Buffers)
    Text += formatv("; #{0} has {1} bytes [{2}]", Index, Seen.Objects[Index].Bytes,
                    wordsOf(Seen.Objects[Index]));
  return Text;
}

} // namespace gpurace::fuzz::host
