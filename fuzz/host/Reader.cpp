#include "fuzz/host/Reader.h"

#include "frontend/clang/host/HostProgram.h"

namespace gpurace::fuzz::host {

frontend::CompiledFile readLaunches(const Sources &Files, const std::string &Folder) {
  frontend::CompileOptions Base{.Directory = Folder, .CacheDir = Folder + "/cache"};
  for (const auto &[Name, Text] : Files)
    if (Name != nameOf(File::Unseen))
      Base.Overlay[(llvm::Twine(Folder) + "/" + Name).str()] = Text;
  auto OptionsOf = [&](File Which) {
    frontend::CompileOptions Options = Base;
    Options.File = Folder + "/" + nameOf(Which);
    Options.Written = Which == File::PlainCxx ? frontend::Language::Cxx : frontend::Language::Cuda;
    return Options;
  };

  frontend::CompileOptions Own = OptionsOf(File::Kernels);
  if (Files.contains(nameOf(File::Header))) {
    auto Project = std::make_shared<frontend::Program>();
    Project->Files.push_back(Own);
    if (Files.contains(nameOf(File::OtherCuda)))
      Project->Files.push_back(OptionsOf(File::OtherCuda));
    if (Files.contains(nameOf(File::PlainCxx)))
      Project->HostFiles.push_back(OptionsOf(File::PlainCxx));
    Project->Host = std::make_shared<frontend::HostProgram>(*Project, 1, /*OnlyCached=*/false);
    Own.Siblings = std::move(Project);
  }
  return frontend::compile(Own);
}

} // namespace gpurace::fuzz::host
