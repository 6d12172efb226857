#include "fuzz/host/Hunt.h"

#include "fuzz/host/Shrink.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

constexpr unsigned BatchSize = 100;

void printDetail(const Trial &Result, raw_ostream &Out) {
  for (const StringRef Line : split(Result.Detail, '\n'))
    Out << "// " << Line << '\n';
}

void show(Program Failing, Trial Result, const Workplace &At, raw_ostream &Out) {
  if (Result.Wrong != Fault::Invalid) {
    Failing = shrink(Failing, Result, At);
    Result = tryPrograms(Failing, At).front();
  }
  printDetail(Result, Out);
  Out << bundle(render(Failing)) << '\n';
}

} // namespace

Summary huntGenerated(const HuntOptions &Options, raw_ostream &Out) {
  Summary Counts;
  std::map<Fault, unsigned> Shown;
  for (unsigned First = 0; First < Options.Count; First += BatchSize) {
    std::vector<Program> Batch;
    while (Batch.size() < std::min(Options.Count - First, BatchSize))
      Batch.push_back(generate(Options.Seed + First + Batch.size()));
    for (const auto &[Each, Result] : zip(Batch, tryPrograms(Batch, Options.At))) {
      Counts.add(Result);
      if (Options.Slow > 0 && Result.Seconds > Options.Slow)
        Out << formatv("== slow with seed {0}: {1:F1} s\n", Each.Seed, Result.Seconds);
      if (Result.Wrong == Fault::None)
        continue;
      Out << formatv("== {0} with seed {1} ({2}{3}): {4}\n", name(Result.Wrong), Each.Seed,
                     Each.Form.IsLibrary ? "library" : "program",
                     Each.Form.IsProject ? " in several files" : "",
                     Result.Kernel.empty() ? Result.Detail : Result.Kernel);
      Out.flush();
      if (Shown[Result.Wrong]++ < Options.Shrink)
        show(Each, Result, Options.At, Out);
      Out.flush();
    }
  }
  return Counts;
}

void printGenerated(const HuntOptions &Options, raw_ostream &Out) {
  for (unsigned Index = 0; Index < Options.Count; ++Index)
    Out << bundle(render(generate(Options.Seed + Index)));
}

Summary huntInFiles(ArrayRef<std::string> Paths, const Workplace &At, raw_ostream &Out) {
  Summary Counts;
  for (const std::string &Path : Paths) {
    Expected<std::string> Text = readFile(Path);
    const Trial Result = Text
                             ? trySources(unbundle(*Text), At)
                             : Trial{.Wrong = Fault::Invalid, .Detail = toString(Text.takeError())};
    Counts.add(Result);
    if (Result.Wrong == Fault::None)
      continue;
    Out << formatv("== {0} in {1}: {2}\n", name(Result.Wrong), Path, Result.Kernel);
    printDetail(Result, Out);
    Out.flush();
  }
  return Counts;
}

} // namespace gpurace::fuzz::host
