#include "project/run/Schedule.h"

#include "frontend/clang/host/HostProgram.h"
#include "project/run/Archive.h"
#include "project/run/CheckFile.h"
#include "project/run/Definers.h"
#include "project/run/ResultCache.h"
#include "support/Budgets.h"
#include "support/Workers.h"

#include "llvm/ADT/MapVector.h"

#include <filesystem>

using namespace llvm;

namespace gpurace {

/// One result for each job, in order.
static std::vector<report::File> runJobs(ArrayRef<const Job *> Jobs,
                                         const ScheduleOptions &Options) {
  std::vector<report::File> Results(Jobs.size(), {.Failed = true, .Interrupted = true});
  ResultCache Stored;
  std::vector<std::string> Keys;
  // Large files go first, so that no core waits for one at the end.
  std::vector<std::pair<uintmax_t, size_t>> Order;
  for (auto [I, Work] : enumerate(Jobs)) {
    const std::string &Key = Keys.emplace_back(Stored.keyFor(*Work));
    if (std::optional<report::File> Kept = Stored.load(Key, *Work)) {
      Results[I] = std::move(*Kept);
      continue;
    }
    std::error_code NotOnDisk;
    Order.emplace_back(std::filesystem::file_size(Work->Check.Compile.File, NotOnDisk), I);
  }
  stable_sort(Order, [](const auto &A, const auto &B) { return A.first > B.first; });

  // Files that call each other would otherwise all be read again in each of their workers.
  MapVector<frontend::HostProgram *, std::vector<const frontend::CompileOptions *>> ByProject;
  for (const size_t I : make_second_range(Order))
    if (const frontend::CompileOptions &Compile = Jobs[I]->Check.Compile; Compile.Siblings)
      ByProject[Compile.Siblings->Host.get()].push_back(&Compile);
  for (const auto &[Project, Files] : ByProject)
    if (Files.size() > 1)
      Project->prepare(Files);

  size_t Finished = 0;
  runInWorkers(
      Order.size(), {.Jobs = Options.Jobs, .CpuSeconds = budget::CompileSeconds},
      [&](size_t Turn) {
        // The last files share the cores that the others leave.
        unsigned Share = std::max<size_t>(1, Options.Jobs / (Order.size() - Turn));
        size_t I = Order[Turn].second;
        Checked Done = checkFile(*Jobs[I], Share);
        ResultCache::store(Keys[I], *Jobs[I], Done);
        return pack(Done.Result);
      },
      [&](size_t Turn, Expected<std::string> Bytes) {
        size_t I = Order[Turn].second;
        if (Bytes)
          Results[I] = unpack(*Bytes);
        else
          Results[I].Diagnostics.push_back({.Where = {Jobs[I]->Check.Compile.File},
                                            .Message = "compiling " + toString(Bytes.takeError())});
        if (Options.Progress)
          Options.Progress(++Finished, Order.size());
      });
  return Results;
}

std::vector<report::File> checkInputs(ArrayRef<Input> Inputs, const ScheduleOptions &Options) {
  std::vector<const Job *> Jobs;
  for (const Input &In : Inputs)
    append_range(Jobs, make_pointer_range(In.Jobs));
  std::vector<report::File> Parts = runJobs(Jobs, Options), Results;
  auto Part = Parts.begin();
  for (const Input &In : Inputs) {
    report::File Whole{.Path = In.Path,
                       .Failed = In.Jobs.empty(),
                       .FromCache = !In.Jobs.empty(),
                       .Diagnostics = In.Diagnostics};
    for (auto End = Part + In.Jobs.size(); Part != End; ++Part) {
      Whole.FromCache &= Part->FromCache;
      Whole.append(std::move(*Part));
    }
    Results.push_back(std::move(Whole));
  }
  dropDefinedElsewhere(Results);
  return Results;
}

} // namespace gpurace
