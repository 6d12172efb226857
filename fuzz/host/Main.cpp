#include "fuzz/host/Hunt.h"
#include "support/Files.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace gpurace;
using namespace gpurace::fuzz::host;

int main(int Count, char **Arguments) {
  cl::OptionCategory Own("Options");
  cl::cat In(Own);
  cl::opt<uint64_t> Seed("seed", cl::init(1), cl::desc("Of the first program"), In);
  cl::opt<unsigned> Programs("count", cl::init(1000), cl::desc("Programs to try"), In);
  cl::opt<unsigned> Jobs("j", cl::Prefix, cl::init(1), cl::desc("Processes to use"), In);
  cl::opt<unsigned> Shrink("shrink", cl::init(1), cl::desc("Faults of each kind to shrink"), In);
  cl::opt<double> Slow("slow", cl::desc("Also name programs that take more seconds to read"), In);
  cl::opt<bool> Print("print", cl::desc("Print the programs, and check nothing"), In);
  cl::opt<std::string> Kept("cache-dir", cl::desc("Keep the precompiled headers here"), In);
  cl::list<std::string> Files(cl::Positional, cl::desc("[FILE with a program to try...]"), In);
  cl::HideUnrelatedOptions(Own);
  if (!cl::ParseCommandLineOptions(Count, Arguments, "Looks for launches that gpurace misreads\n",
                                   &errs()))
    return 2;

  HuntOptions Options{Seed, Programs, Shrink, Slow};
  if (Print) {
    printGenerated(Options, outs());
    return 0;
  }
  SmallString<128> Folder(Kept);
  if (const std::error_code Failed = Kept.empty()
                                         ? sys::fs::createUniqueDirectory("gpurace-fuzz", Folder)
                                         : sys::fs::create_directories(Folder)) {
    errs() << "error: cannot make a folder to work in: " << Failed.message() << '\n';
    return 2;
  }
  Options.At = {realPath(Folder), std::max(1U, Jobs.getValue())};
  const Summary Counts =
      Files.empty() ? huntGenerated(Options, outs()) : huntInFiles(Files, Options.At, outs());
  if (Kept.empty())
    std::ignore = sys::fs::remove_directories(Folder);
  Counts.print(outs());
  return Counts.hasFault();
}
