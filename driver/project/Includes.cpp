#include "driver/project/Includes.h"

#include "driver/Files.h"
#include "frontend/tokens/Tokens.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpurace::driver {

IncludeScanner::Scanned IncludeScanner::read(StringRef Text) {
  Scanned Found{hashText(Text)};
  std::vector<frontend::TextToken> Tokens = frontend::tokenise(Text);
  erase_if(Tokens, [](const frontend::TextToken &T) {
    return !T.InDirective || T.Is == frontend::TextToken::Kind::Comment;
  });
  for (size_t I = 2; I < Tokens.size(); ++I) {
    bool Includes = Tokens[I - 2].Text == "#" && Tokens[I - 1].Text.starts_with("include");
    if (!Includes && !Tokens[I - 2].Text.starts_with("__has_include"))
      continue;
    StringRef Rest = Text.drop_front(Tokens[I].Text.begin() - Text.begin());
    if (Rest.consume_front("\"") || Rest.consume_front("<"))
      Found.Includes.push_back(Rest.take_front(Rest.find_first_of("\">\r\n")).str());
    else
      Found.HasComputed |= Includes;
  }
  return Found;
}

const IncludeScanner::Scanned &IncludeScanner::onDisk(const std::string &Path) {
  auto [Entry, IsNew] = Known.try_emplace(Path);
  if (IsNew && isFile(Path))
    if (std::optional<std::string> Text = expectedToOptional(readFile(Path)))
      Entry->second = read(*Text);
  return Entry->second;
}

Reach IncludeScanner::scan(const frontend::CompileOptions &Options) {
  std::vector<std::string> Folders, Forced, Waiting = {Options.File};
  ArrayRef<std::string> Flags = Options.PreprocessorFlags;
  for (auto [Flag, Value] : zip(Flags, Flags.drop_front(!Flags.empty())))
    if (Flag == "-include")
      Forced.push_back(Value);
    else if (Flag == "-I" || Flag == "-isystem")
      Folders.push_back(Value);
  erase_if(Folders, [](const std::string &Folder) {
    return isFile(Folder + "/cuda_runtime.h") ||
           (sys::path::filename(Folder) == "cccl" && isFile(Folder + "/../cuda_runtime.h"));
  });
  auto LookFor = [&](StringRef Name, StringRef Beside) {
    Waiting.push_back(absolutePath(Name, sys::path::parent_path(Beside)));
    for (const std::string &Folder : Folders)
      Waiting.push_back(absolutePath(Name, Folder));
  };
  for (const std::string &Name : Forced)
    LookFor(Name, Options.File);

  Reach Found;
  // A file that includes itself through `..` has endless spellings.
  std::map<std::string, unsigned> Visits;
  constexpr unsigned MaxSpellings = 4;
  while (!Waiting.empty()) {
    std::string Path = std::move(Waiting.back());
    Waiting.pop_back();
    if (Found.Files.contains(Path))
      continue;
    auto Unsaved = Options.Overlay.find(Path);
    Scanned File = Unsaved == Options.Overlay.end() ? onDisk(Path) : read(Unsaved->second);
    Found.Files[Path] = File.Hash;
    Found.Incomplete |= File.HasComputed;
    if (!File.Includes.empty() && ++Visits[realPath(Path)] <= MaxSpellings)
      for (const std::string &Name : File.Includes)
        LookFor(Name, Path);
  }
  return Found;
}

std::vector<std::string> IncludeScanner::spellings(const frontend::CompileOptions &Options,
                                                   const std::string &RealPath) {
  std::vector<std::string> Paths;
  for (const auto &[Path, Hash] : scan(Options).Files)
    if (!Hash.empty() && realPath(Path) == RealPath)
      Paths.push_back(Path);
  return Paths;
}

} // namespace gpurace::driver
