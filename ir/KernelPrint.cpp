// A kernel as `--dump-ir` shows it.
#include "ir/Kernel.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace gpurace::ir {
namespace {

constexpr llvm::StringLiteral SyncNames[] = {"barrier",
                                             "warp-sync",
                                             "grid-sync",
                                             "cluster-arrive",
                                             "cluster-wait",
                                             "named-barrier",
                                             "named-arrive",
                                             "mbarrier-init",
                                             "mbarrier-arrive",
                                             "mbarrier-wait",
                                             "mbarrier-wait-parity",
                                             "mbarrier-expect",
                                             "transfer",
                                             "fence",
                                             "proxy-fence",
                                             "setup-fence",
                                             "copy-commit",
                                             "copy-wait",
                                             "copy-arrive",
                                             "collective",
                                             "matrix",
                                             "launch",
                                             "return"};

std::string describe(const Place &At) {
  return (At.In->Untraced ? "anywhere" : toString(At.Base)) +
         (At.Owner ? " of block " + toString(At.Owner) : "") + " at " + toString(At.Offset);
}

std::string describe(const Access &A) {
  return std::string(A.Async ? "async " : "") + (A.isAtomic() ? "atomic " : "") +
         (A.NonCoherent ? "non-coherent " : "") + (A.Writes ? "write " : "read ") +
         toString(A.Size) + " bytes of " + describe(A.At);
}

std::string describe(const Sync &S) {
  std::string Text = SyncNames[static_cast<unsigned>(S.Is)].str();
  if (!S.Instruction.empty())
    Text += " " + S.Instruction.str();
  constexpr std::array Queues{"", " bulk", " bulk-reads", " wgmma", "", " event"};
  Text += Queues[static_cast<unsigned>(S.Of)];
  if (S.At.In)
    Text += " " + describe(S.At);
  for (const Expr Operand : {S.Operand, S.Count})
    if (Operand)
      Text += " " + toString(Operand);
  if (S.Orders != AllSpaces)
    Text += S.Orders == 0                               ? " ordering no memory"
            : S.Orders == Images                        ? " ordering images"
            : !includes(S.Orders, setOf(Space::Global)) ? " ordering shared memory"
            : !includes(S.Orders, setOf(Space::Shared)) ? " ordering global memory"
                                                        : " ordering all but images";
  return Text;
}

} // namespace

llvm::raw_ostream &operator<<(llvm::raw_ostream &Out, const Kernel &K) {
  Out << "  launch " << K.Shape.Legal << '\n';
  for (const Expr Holds : K.LaunchFacts)
    Out << "  launch " << Holds << '\n';

  llvm::DenseSet<const Object *> Listed;
  for (const Access &A : K.Accesses)
    if (A.At.In->Size && Listed.insert(A.At.In).second)
      Out << "  object " << A.At.Base << " has " << A.At.In->Size << " bytes\n";

  std::multimap<unsigned, std::pair<const Step *, std::string>> Lines;
  for (const Access &A : K.Accesses)
    Lines.insert({A.Position, {&A, describe(A)}});
  for (const Access &A : K.Locals)
    Lines.insert({A.Position, {&A, describe(A)}});
  for (const Arithmetic &Each : K.Indices)
    Lines.insert({Each.Position, {&Each, "index " + toString(Each.At.Offset)}});
  for (const Sync &S : K.Syncs)
    Lines.insert({S.Position, {&S, describe(S)}});
  for (const Fact &F : K.Facts)
    Lines.insert({F.Position, {&F, "assume " + toString(F.Holds)}});
  for (const auto &[Where, Reason] : K.Unsupported)
    Lines.insert({Where.Position, {&Where, "unsupported: " + Reason}});

  llvm::DenseSet<const Loop *> Opened;
  for (const auto &[Where, Text] : llvm::make_second_range(Lines)) {
    unsigned Indent = 2;
    for (const Loop *Around : nest(Where->In)) {
      if (Opened.insert(Around).second)
        Out.indent(Indent) << "loop " << Around->Counter << '\n';
      Indent += 2;
    }
    Out.indent(Indent) << Text;
    if (!Where->Guard.isTrue())
      Out << " if " << Where->Guard;
    Out << '\n';
  }

  for (const Unknown &Value : llvm::make_second_range(K.Unknowns))
    if (Value.Holds)
      Out << "  where " << Value.Holds << '\n';
  return Out;
}

} // namespace gpurace::ir
