#include "project/run/Bundles.h"

#include "project/run/Archive.h"
#include "project/run/Outputs.h"
#include "runtime-check/Reproducer.h"
#include "support/Budgets.h"
#include "support/Files.h"
#include "support/Workers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpurace {

void attachBundles(report::File &Part, const Function &Kernel, const CheckOptions &Options) {
  report::Kernel &Checked = Part.Kernels.back();
  std::vector<report::Finding *> Defects;
  for (report::Finding &F : Checked.Findings)
    if (F.Level == ir::Severity::Error)
      Defects.push_back(&F);
  auto NoteFailure = [](report::Finding &F, const std::string &Why) {
    F.Notes.push_back({{}, "it cannot be replayed on a GPU: " + Why});
  };
  // LLVM's back end ends the process on what it cannot compile, which must not cost the verdict.
  runInWorkers(
      Defects.size(), {.CpuSeconds = budget::BundleSeconds},
      [&](size_t Index) {
        report::Finding &F = *Defects[Index];
        if (Error Failed = runtime::reproduce(Kernel, F,
                                              {Options.Rules, Checked.Name,
                                               frontend::libdevicePath(Options.Compile)})
                               .moveInto(F.Bundle))
          NoteFailure(F, toString(std::move(Failed)));
        return pack(report::File{.Kernels = {{.Findings = {F}}}});
      },
      [&](size_t Index, Expected<std::string> Bytes) {
        if (!Bytes)
          return NoteFailure(*Defects[Index], "writing its PTX " + toString(Bytes.takeError()));
        *Defects[Index] = std::move(unpack(*Bytes).Kernels[0].Findings[0]);
      });
}

std::vector<std::pair<report::Finding *, const report::Kernel *>> bundled(report::Report &Run) {
  std::vector<std::pair<report::Finding *, const report::Kernel *>> Found;
  for (report::File &Checked : Run.Files)
    for (report::Kernel &K : Checked.Kernels)
      for (report::Finding &F : K.Findings)
        if (!F.Bundle.empty())
          Found.emplace_back(&F, &K);
  return Found;
}

Error writeBundle(const report::Finding &F, StringRef Folder) {
  if (std::error_code Failed = sys::fs::create_directories(Folder))
    return failure("cannot write '{0}': {1}", Folder, Failed.message());
  for (const auto &[Name, Text] : F.Bundle) {
    std::string Path = (Folder + "/" + Name).str();
    if (Error Failed = refuseUserFile("--emit-repro", Path))
      return Failed;
    if (Error Failed = writeFile(Path, Text))
      return Failed;
  }
  return Error::success();
}

Error emitBundles(report::Report &Run, StringRef Folder) {
  if (Folder.empty())
    return Error::success();
  std::map<std::string, unsigned> Uses;
  for (auto [F, In] : bundled(Run)) {
    constexpr size_t MaxPart = 80;
    std::string Name =
        formatv("{0}-{1}-{2}-{3}", sys::path::stem(F->where().File).take_front(MaxPart),
                In->baseName().take_back(MaxPart), F->where().Line, F->lastWhere().Line);
    std::ranges::replace_if(Name, [](char C) { return !isAlnum(C) && C != '-'; }, '_');
    if (unsigned Count = ++Uses[Name]; Count > 1)
      Name += "." + utostr(Count);
    SmallString<128> Path(Folder);
    sys::path::append(Path, Name);
    if (Error Failed = writeBundle(*F, Path))
      return Failed;
    F->Notes.push_back({{}, formatv("gpurace-run replays it from '{0}'", Path)});
  }
  return Error::success();
}

} // namespace gpurace
