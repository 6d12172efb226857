#include "frontend/clang/Macros.h"

#include "clang/Basic/OffloadArch.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace gpurace::frontend {
namespace {

struct Shadowed {
  StringRef Name;
  /// In the order of `Compiler`: empty where it is not defined, and `Own` for the value that the
  /// toolkit's headers see.
  std::array<StringRef, 3> Values;
};
constexpr StringRef Own = "=";

// nvcc's column is what `nvcc -dryrun` gives GCC, and what GCC defines. A build's flags change the
// last rows; without a build, extended lambdas are on.
constexpr Shadowed Shadows[] = {
    {"__NVCC__", {"1", "1", ""}},
    {"__NVCC_DIAG_PRAGMA_SUPPORT__", {"1", "1", ""}},
    {"__CUDACC_DEVICE_ATOMIC_BUILTINS__", {"1", "", ""}},
    {"__CUDACC_VER_MAJOR__", {Own, Own, ""}},
    {"__CUDACC_VER_MINOR__", {Own, Own, ""}},
    {"__CUDACC_VER_BUILD__", {Own, Own, ""}},
    {"__CUDA_API_VER_MAJOR__", {"__CUDACC_VER_MAJOR__", "__CUDACC_VER_MAJOR__", ""}},
    {"__CUDA_API_VER_MINOR__", {"__CUDACC_VER_MINOR__", "__CUDACC_VER_MINOR__", ""}},
    {"CUDA_DOUBLE_MATH_FUNCTIONS", {"1", "1", ""}},
    {"__GNUC__", {"_GLIBCXX_RELEASE", Own, Own}},
    {"__GNUG__", {"_GLIBCXX_RELEASE", Own, Own}},
    {"__CUDA__", {"", Own, Own}},
    {"__NVPTX__", {"", Own, Own}},
    {"__clang__", {"", Own, Own}},
    {"__clang_major__", {"", Own, Own}},
    {"__clang_minor__", {"", Own, Own}},
    {"__clang_patchlevel__", {"", Own, Own}},
    {"__CUDACC_EXTENDED_LAMBDA__", {"1", "1", ""}},
    {"__CUDACC_RELAXED_CONSTEXPR__", {}},
    {"__CUDACC_DEBUG__", {}},
    {"__CLANG_RDC__", {}},
    {"__FAST_MATH__", {}},
    {"__OPTIMIZE__", {}},
    {"__SSE3__", {}},
    {"__SSSE3__", {}},
    {"__SSE4_1__", {}},
    {"__SSE4_2__", {}},
    {"__AVX__", {}},
    {"__AVX2__", {}},
    {"__AVX512F__", {}},
    {"__FMA__", {}},
    {"__F16C__", {}},
};

/// The files of another language see no sign of being compiled on CUDA's headers.
constexpr StringRef OnlyInCuda[] = {"__CUDACC__", "__CUDA_ARCH__", "__CUDA_ARCH_LIST__",
                                    "__PTX__",    "CUDA_VERSION",  "CUDART_VERSION"};

/// What HIP has too, with another meaning. A macro for each would defeat a file's `#ifndef`.
constexpr StringRef OtherInHip[] = {"__shfl",           "__shfl_up",       "__shfl_down",
                                    "__shfl_xor",       "__shfl_sync",     "__shfl_up_sync",
                                    "__shfl_down_sync", "__shfl_xor_sync", "__match_any",
                                    "__match_any_sync", "__match_all",     "__match_all_sync",
                                    "__ballot",         "__ballot_sync",   "__any",
                                    "__any_sync",       "__all",           "__all_sync",
                                    "__syncwarp",       "__activemask",    "__popc",
                                    "__popcll",         "__ffs",           "__ffsll",
                                    "__has_builtin"};

/// Parts of the compiler's macros for the architecture, and of those that the toolkit derives.
constexpr StringRef ArchitectureWords[] = {"_ARCH",     "NV_IF_", "NV_DISPATCH_",
                                           "NV_TARGET", "_NV_",   "NV_PROVIDES",
                                           "_CG_",      "_CCCL_", "_LIBCUDACXX"};

StringRef numberOf(StringRef Arch) { return Arch.drop_until(isDigit).take_while(isDigit); }

} // namespace

bool toShadow(MutableArrayRef<char> Name, Language Written) {
  StringRef Text(Name.data(), Name.size());
  const bool IsHidden =
      (is_contained({Language::Hip, Language::OpenCl}, Written) &&
       is_contained(OnlyInCuda, Text)) ||
      (Written == Language::Hip && (is_contained(OtherInHip, Text) || Text.starts_with("__nvvm_")));
  if (!IsHidden && none_of(Shadows, [&](const Shadowed &Row) { return Row.Name == Text; }))
    return false;
  Name[1] = 'G';
  return true;
}

std::vector<std::string> shadowFlags(Compiler Poses, Language Written) {
  std::vector<std::string> Flags;
  auto IsCudas = [](StringRef Name) { return Name.contains("CUDA") || Name.contains("NV"); };
  for (const Shadowed &Row : Shadows)
    if (StringRef Value = Row.Values[static_cast<size_t>(Poses)];
        !Value.empty() && (Written == Language::Cuda || !IsCudas(Row.Name))) {
      std::string Shadow = Row.Name.str();
      toShadow({Shadow.data(), Shadow.size()}, Written);
      Flags.push_back("-D" + Shadow + "=" + (Value == Own ? Row.Name : Value).str());
    }
  return Flags;
}

bool asksForCompiler(StringRef Text) {
  return any_of(Shadows, [&](const Shadowed &Row) {
    return Row.Values[0] != Row.Values[1] && Text.contains(Row.Name);
  });
}

bool asksForArchitecture(StringRef Text) {
  return any_of(ArchitectureWords, [&](StringRef Word) { return Text.contains(Word); });
}

std::vector<std::string> architectureFlags(const CompileOptions &Options) {
  // Clang knows no family target. The specific one has all its instructions.
  std::string Cpu = Options.Arch, Number = numberOf(Options.Arch).str();
  bool IsFamily = Cpu.ends_with('f'), IsSpecific = Cpu.ends_with('a');
  if (IsFamily)
    Cpu.back() = 'a';
  if (!clang::IsNVIDIAOffloadArch(clang::StringToOffloadArch(Cpu)))
    return {};

  std::set<unsigned> Listed;
  for (StringRef Arch :
       Options.ArchList.empty() ? ArrayRef(Options.Arch) : ArrayRef(Options.ArchList))
    if (unsigned Value = 0; to_integer(numberOf(Arch), Value))
      Listed.insert(10 * Value);
  std::vector<std::string> Flags = {
      "-target-cpu", Cpu,
      "-D__CUDA_ARCH_LIST__=" + join(map_range(Listed, [](unsigned N) { return utostr(N); }), ",")};
  if (IsFamily)
    Flags.push_back("-U__CUDA_ARCH_FEAT_SM" + Number + "_ALL");
  if (Options.Poses == Compiler::Clang)
    return Flags;
  if (IsSpecific)
    Flags.push_back("-D__CUDA_ARCH_SPECIFIC__=" + Number + "0");
  if (IsSpecific || IsFamily)
    Flags.push_back("-D__CUDA_ARCH_FAMILY_SPECIFIC__=" + Number + "0");
  return Flags;
}

} // namespace gpurace::frontend
