#include "driver/Plan.h"

#include "driver/Files.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpurace::driver {

Input Planner::plan(const std::string &Path, const std::optional<std::string> &Text) {
  Input Planned{Path, realPath(Path)};
  Expected<std::string> Read = Text ? *Text : readFile(Path);
  if (!Read) {
    Planned.Diagnostics.push_back({.Message = toString(Read.takeError())});
    return Planned;
  }
  std::string File = absolutePath(Path);
  Options Settled;
  Planned.Expects = parseHeader(*Read);
  if (Planned.Expects)
    if (Error Failed = applyFlags({FlagList::Source::Header,
                                   Planned.Expects->Flags,
                                   sys::path::parent_path(File).str(),
                                   {Path, 2}},
                                  Settled, Planned.Diagnostics)) {
      Planned.Diagnostics.push_back({.Where = {Path, 2}, .Message = toString(std::move(Failed))});
      return Planned;
    }
  std::vector<ir::Diagnostic> SaidBefore;
  cantFail(applyFlags(CommandLine, Settled, SaidBefore));
  Settled.Check.Compile.File = File;
  if (Text)
    Settled.Check.Compile.Overlay[File] = *Text;
  Planned.Jobs.push_back({Settled.Check});
  return Planned;
}

} // namespace gpurace::driver
