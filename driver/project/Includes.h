// Which files a compile can read, found from the text alone. It follows every `#include`, whatever
// condition it stands under, to every place where it could be found.
#pragma once

#include "frontend/compile/Compile.h"

namespace gpurace::driver {

struct Reach {
  /// By absolute path, the hash of the contents. Empty for a place where a file could appear.
  std::map<std::string, std::string> Files;
  /// A macro names some header, so the list may lack it.
  bool Incomplete = false;
};

/// Reads each file once, so it does not notice later changes.
class IncludeScanner {
public:
  /// Leaves out the headers of CUDA toolkits.
  Reach scan(const frontend::CompileOptions &Options);
  /// The paths by which a compile can reach the file whose real path is given.
  std::vector<std::string> spellings(const frontend::CompileOptions &Options,
                                     const std::string &RealPath);
  /// Of a file on disk. Empty when there is none.
  const std::string &hash(const std::string &Path) { return onDisk(Path).Hash; }

private:
  struct Scanned {
    std::string Hash;
    std::vector<std::string> Includes;
    bool HasComputed = false;
  };
  static Scanned read(llvm::StringRef Text);
  const Scanned &onDisk(const std::string &Path);

  std::map<std::string, Scanned> Known;
};

} // namespace gpurace::driver
