#include "fuzz/Hunt.h"
#include "fuzz/Shapes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace gpurace;

int main(int Count, char **Arguments) {
  cl::OptionCategory Own("Options");
  cl::cat In(Own);
  cl::opt<uint64_t> Seed("seed", cl::init(1), cl::desc("Of the first kernel"), In);
  cl::opt<unsigned> Kernels("count", cl::init(1000), cl::desc("Kernels or mutants to try"), In);
  cl::opt<bool> Modern("modern", cl::desc("Add warp syncs, scopes, fences and async copies"), In);
  cl::opt<bool> AllChecks("all-checks", cl::desc("Run every check, and add shapes for them"), In);
  cl::opt<bool> Languages("languages", cl::desc("Try each kernel in HIP and OpenCL C too"), In);
  cl::list<std::string> Shapes("shape", cl::CommaSeparated,
                               cl::desc("Generate only kernels of these shapes"), In);
  cl::opt<unsigned> Jobs("j", cl::Prefix, cl::init(1), cl::desc("Processes to use"), In);
  cl::opt<double> Timeout("timeout", cl::init(5), cl::desc("Seconds for one proof"), In);
  cl::opt<unsigned> Z3Work("z3-work", cl::init(50'000),
                           cl::desc("Z3's steps for one formula; 0 for no cross-check"), In);
  cl::opt<bool> Undecided("undecided", cl::desc("Also name the undecided kernels"), In);
  cl::opt<unsigned> Shrink("shrink", cl::init(2), cl::desc("Faults of each kind to shrink"), In);
  cl::opt<bool> Print("print", cl::desc("Print the kernels, and check nothing"), In);
  cl::list<std::string> Flags("flag", cl::desc("A flag of gpurace, for the files"), In);
  cl::list<std::string> Files(cl::Positional, cl::desc("[FILE to mutate...]"), In);
  cl::HideUnrelatedOptions(Own);
  if (!cl::ParseCommandLineOptions(Count, Arguments, "Looks for wrong verdicts\n", &errs()))
    return 2;
  for (const std::string &Shape : Shapes)
    if (!is_contained(fuzz::shapeNames(AllChecks), Shape)) {
      errs() << "error: there is no shape '" << Shape << "'; there are "
             << join(fuzz::shapeNames(AllChecks), ", ") << '\n';
      return 2;
    }

  fuzz::HuntOptions Options{Seed,   Kernels,   {std::max(1U, Jobs.getValue()), Timeout, Z3Work},
                            Modern, Undecided, Shrink,
                            Shapes, AllChecks, Languages};
  if (Print) {
    fuzz::printGenerated(Options, outs());
    return 0;
  }
  fuzz::Summary Counts = Files.empty() ? fuzz::huntGenerated(Options, outs())
                                       : fuzz::huntMutants(Files, Flags, Options, outs());
  Counts.print(outs(), !Files.empty() ? "mutants" : Languages ? "spellings" : "kernels");
  return Counts.hasFault();
}
