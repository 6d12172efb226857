#include "project/plan/Includes.h"

#include "project/run/CheckFile.h"
#include "support/Files.h"
#include "support/Serialise.h"
#include "support/Workers.h"

#include "llvm/Support/Threading.h"

#include <cereal/types/set.hpp>

namespace cereal {
FIELDS(frontend::Reach, X.Files, X.Libraries, X.Absent)
} // namespace cereal

using namespace llvm;

namespace gpurace {

std::vector<std::optional<frontend::Reach>> reachOf(ArrayRef<const CheckOptions *> Compiles,
                                                    unsigned Jobs) {
  std::vector<std::optional<frontend::Reach>> Results(Compiles.size());
  frontend::Scanner Scan;
  std::map<std::string, std::string> RealPaths;
  auto Resolve = [&](std::set<std::string> &Paths) {
    for (const std::string &Path : std::exchange(Paths, {})) {
      auto [Entry, IsNew] = RealPaths.try_emplace(Path);
      if (IsNew)
        Entry->second = realPath(Path);
      Paths.insert(Entry->second);
    }
  };
  runInWorkers(
      Compiles.size(),
      {.Jobs = hardware_concurrency(Jobs).compute_thread_count(),
       .Reuse = true,
       .CpuSeconds = CompileSeconds},
      [&](size_t I) {
        auto Found = Scan.reach(Compiles[I]->Compile, Compiles[I]->Architectures);
        if (Found)
          for (std::set<std::string> *Paths : {&Found->Files, &Found->Libraries, &Found->Absent})
            Resolve(*Paths);
        return packed(Found);
      },
      [&](size_t I, Expected<std::string> Bytes) {
        if (std::optional<std::string> Sent = expectedToOptional(std::move(Bytes))) {
          std::istringstream Stream(*Sent);
          cereal::BinaryInputArchive{Stream}(Results[I]);
        }
      });
  return Results;
}

} // namespace gpurace
