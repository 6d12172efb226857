#include "fuzz/host/Sources.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

constexpr StringLiteral Marker = "//--- ";

/// No struct has padding, in which old bytes could look like a pointer or make two launches differ.
constexpr const char *Common = R"(#ifndef COMMON
#define COMMON
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <functional>
#include <map>
#include <memory>
#include <vector>
struct View { int *p; int n, spare; };
struct Both { int *a, *b; };
struct Args { int n; short s; unsigned char c, spare; View v; int *out[3]; long l; };
struct Rows { int **rows; int n, spare; };
template <class T> using Three = T[3];
using Action = int *(int *, int &);
static inline int *allocate(int more) { int *p; cudaMalloc(&p, (4096 + more) * 4); return p; }
static inline int *manage(int more) { int *p; cudaMallocManaged(&p, (4096 + more) * 4); return p; }
template <class T> static T *upload(T a, T b, T c) {
  T all[] = {a, b, c}, *p;
  cudaMalloc(&p, sizeof all);
  cudaMemcpy(p, all, sizeof all, cudaMemcpyHostToDevice);
  return p;
}
template <class T> static T *share(T a, T b, T c) {
  T *p;
  cudaMallocManaged(&p, 3 * sizeof a);
  p[0] = a, p[1] = b, p[2] = c;
  return p;
}
#endif
)";

/// A text that starts with a brace, such as `} else {`, belongs to its parent.
void print(const Statement &Code, unsigned Depth, std::string &Out) {
  auto Lines = [&](StringRef Text, unsigned Indent) {
    for (const StringRef Line : split(Text, '\n'))
      if (!Line.empty())
        Out += std::string(2 * Indent, ' ') + Line.str() + '\n';
  };
  Lines(Code.Text, Depth - Code.Text.starts_with('}'));
  for (const Statement &Child : Code.Children)
    print(Child, Depth + 1, Out);
  Lines(Code.Close, Depth);
}

/// The checks make the inputs few enough to try them all.
std::string mainOf(size_t First, size_t Count) {
  std::string Text = "int main(int, char **argv) {\n"
                     "  const int x = atoi(argv[2]), y = atoi(argv[3]);\n"
                     "  if (x < 0 || x > 3 || y < 0 || y > 3) return 1;\n";
  for (size_t Index = 0; Index < Count; ++Index)
    Text += (Count == 1 ? "  p" : "  if (atoi(argv[1]) == " + utostr(Index) + ") p") +
            utostr(First + Index) + "::run(x, y);\n";
  return Text + "}\n";
}

} // namespace

Sources render(ArrayRef<Program> Programs, size_t First) {
  std::map<File, std::string> Texts = {{File::Kernels, ""}};
  for (const auto [Index, Each] : enumerate(Programs)) {
    // A function that a header declares would be an entry point of a lone file.
    const File Shared = Each.Form.IsProject ? File::Header : File::Kernels;
    std::map<File, std::string> Own = {{Shared, ""}};
    for (const Definition &Part : Each.Definitions) {
      if (!Part.Declaration.empty() && (Each.Form.IsProject || Part.In == File::Unseen))
        Own[Shared] += Part.Declaration + '\n';
      print(Part.Code, 0, Own[Part.In == File::Header ? Shared : Part.In]);
    }
    for (const auto &[In, Text] : Own)
      Texts[In] += "namespace p" + utostr(First + Index) + " {\n" + Text + "}\n";
  }
  Texts[Programs.size() == 1 ? Programs.front().Form.fileOfMain() : File::Unseen] +=
      mainOf(First, Programs.size());

  // The declaration keeps a project's header out of the includes that gpurace precompiles.
  std::string Start = "#include \"common.h\"\n";
  if (Texts.contains(File::Header))
    Start += "using std::size_t;\n#include \"program.h\"\n";
  Sources Files = {{CommonHeader.str(), Common}};
  for (const auto &[In, Text] : Texts)
    Files[nameOf(In)] = (In == File::Header ? "#pragma once\n" : Start) + Text;
  return Files;
}

std::string bundle(const Sources &Files) {
  std::string Whole;
  for (const auto &[Name, Text] : Files)
    Whole.append(Marker).append(Name).append("\n").append(Text);
  return Whole;
}

Sources unbundle(StringRef Text) {
  if (!Text.contains(Marker))
    return {{nameOf(File::Kernels), Text.str()}};
  Sources Files;
  for (const StringRef Part : drop_begin(split(Text, Marker))) {
    const auto [Name, Contents] = Part.split('\n');
    Files[Name.str()] = Contents;
  }
  return Files;
}

} // namespace gpurace::fuzz::host
