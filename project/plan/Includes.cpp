#include "project/plan/Includes.h"

#include "support/Budgets.h"
#include "support/Files.h"
#include "support/Serialise.h"
#include "support/Workers.h"

using namespace llvm;

namespace gpurace {

std::vector<std::optional<frontend::Reach>> reachOf(ArrayRef<const CheckOptions *> Compiles,
                                                    unsigned Jobs) {
  std::vector<std::optional<frontend::Reach>> Results(Compiles.size());
  frontend::Scanner Scan;
  RealPaths Resolved;
  auto Resolve = [&](std::set<std::string> &Paths) {
    for (const std::string &Path : std::exchange(Paths, {}))
      Paths.insert(Resolved(Path));
  };
  runInWorkers(
      Compiles.size(),
      {.Jobs = processCount(Jobs), .Reuse = true, .CpuSeconds = budget::CompileSeconds},
      [&](size_t I) {
        auto Found = Scan.reach(Compiles[I]->Compile, Compiles[I]->Architectures);
        if (Found)
          for (std::set<std::string> *Paths : {&Found->Files, &Found->Libraries, &Found->Absent})
            Resolve(*Paths);
        return packed(Found);
      },
      [&](size_t I, Expected<std::string> Bytes) {
        if (std::optional<std::string> Sent = expectedToOptional(std::move(Bytes)))
          Results[I] = unpacked<std::optional<frontend::Reach>>(*Sent);
      });
  return Results;
}

} // namespace gpurace
