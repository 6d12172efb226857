// A generated host program, as a tree of source text that can be cut down and still compile.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpurace::fuzz::host {

/// Each name that the generator makes up ends in a number, and is declared once. So the text shows
/// what depends on what.
struct Statement {
  /// `Text`, `Children` and `Close` follow each other.
  std::string Text;
  std::vector<Statement> Children;
  std::string Close;
  /// The name that it declares for later statements.
  std::string Declares;
  /// Its parent needs it, as a function needs its `return`.
  bool IsPinned = false;
};

enum class File {
  /// Holds the kernels and the globals and, unless there is a project, all that gpurace sees.
  Kernels,
  OtherCuda,
  PlainCxx,
  /// Compiled natively, and never given to gpurace.
  Unseen,
  /// What all of these share.
  Header,
};

struct Definition {
  Statement Code;
  File In = File::Kernels;
  /// For the other files.
  std::string Declaration;
  /// It has an effect though nothing names it.
  bool IsRoot = false;
};

struct Layout {
  /// Its `main` is unseen, and calls the entry points again and again, with fresh buffers.
  bool IsLibrary = false;
  bool IsProject = false;

  File fileOfMain() const {
    return IsLibrary ? File::Unseen : IsProject ? File::PlainCxx : File::Kernels;
  }
};

struct Program {
  uint64_t Seed = 0;
  Layout Form;
  /// The last one is `void run(int x, int y)`.
  std::vector<Definition> Definitions;
};

Program generate(uint64_t Seed);

} // namespace gpurace::fuzz::host
