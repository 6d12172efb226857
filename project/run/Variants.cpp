#include "project/run/Variants.h"

#include "frontend/clang/Preprocess.h"
#include "frontend/device/normalise/Normalise.h"
#include "project/plan/Architectures.h"
#include "project/run/Launches.h"
#include "project/run/Twins.h"
#include "support/Workers.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/BuryPointer.h"

using namespace llvm;

namespace gpurace {
namespace {

using Architectures = std::vector<std::string>;
using Kernels = std::vector<const frontend::KernelInfo *>;

std::string label(Architectures Names) {
  sort(Names, isOlder);
  return join(Names, ",");
}

/// Equal for a kernel that two architectures compile and launch alike.
std::string kernelKey(const Module &Source, const frontend::KernelInfo &Info,
                      const CheckOptions &Options) {
  auto Normalised = expectedToOptional(
      frontend::normalise(Source, Info.Symbol,
                          {.BodilessIsPure = Options.Compile.GpuVerify,
                           .ChecksBounds = Options.Rules.seeks(ir::FindingKind::OutOfBounds)}));
  if (!Normalised)
    return "";
  for (Function &Part : **Normalised) {
    Part.removeFnAttr("target-cpu");
    Part.removeFnAttr("target-features");
  }
  std::string Key =
      formatv("{0} {1}:{2} {3} {4}", Info.Name, Info.Where.File, Info.Where.Line,
              Info.Machines.front().WarpSize, codeKey(**Normalised, Options.Rules.Machine));
  for (const ir::Launch &Launch : launchesOf(Info, Options))
    Key += "\n" + launchKey(Launch, Options.Rules);
  return Key;
}

class VariantChecker {
public:
  VariantChecker(const CheckOptions &Options, KernelFilter Wanted, unsigned Jobs, PartSink Tell)
      : Options(Options), Wanted(Wanted), Jobs(Jobs), Tell(Tell) {}

  Checked run() {
    std::unique_ptr<frontend::CompiledFile> Compiled = compileFor(Options.Compile.Arch);
    std::vector<Architectures> Groups = groups();
    Compares = Groups.size() > 1;
    report::File Failures;
    Architectures Refused;
    for (const Architectures &Group : Groups) {
      if (&Group != &Groups.front())
        Compiled = compileFor(Group.front());
      const bool Compiles = Compiled->compiles();
      if (!Compiles && isNotBuilt(*Compiled)) {
        append_range(Refused, Group);
        continue;
      }
      if (Compiled->Module)
        check(*Compiled, Group);
      else
        Failures.append(messagesOf(*Compiled));
      if (!Compiles && Compares)
        note(Failures, "it does not compile for " + label(Group));
    }
    if (Compiling.empty() && !Failures.Failed) {
      std::string Default = frontend::CompileOptions().Arch;
      Compiled = compileFor(Default);
      if (Compiled->Module)
        check(*Compiled, {Default});
      else
        Failures = messagesOf(*Compiled);
    }
    if (!Refused.empty() && !Compiling.empty() && !Done.Result.Failed)
      note(Done.Result,
           "it is not checked for " + label(Refused) + ", for which it cannot be built");
    Done.Result.append(std::move(Failures));
    BuryPointer(std::move(Compiled));

    for (auto [K, Key] : zip(Done.Result.Kernels, KeyOfKernel))
      if (const Architectures &Sharing = ByKey[Key]; Sharing.size() != Compiling.size())
        K.Variant = label(Sharing);
    return std::move(Done);
  }

private:
  /// Whether the build cannot be for this architecture: the command leaves it open, and the file
  /// refuses it with `#error` or `static_assert`, or never asks for it. Any other error may be
  /// Clang's alone, in code that the build does compile.
  bool isNotBuilt(const frontend::CompiledFile &Failed) const {
    if (!Options.GuessesArchitectures)
      return false;
    auto First = find_if(Failed.Diagnostics, [](const ir::Diagnostic &Message) {
      return Message.Weight == ir::Diagnostic::Level::Error;
    });
    return (First != Failed.Diagnostics.end() &&
            (First->Message.starts_with("#error") ||
             First->Message.starts_with("static assertion failed"))) ||
           !frontend::mayTestArchitecture(Options.Compile, Done.Inputs);
  }

  void note(report::File &Result, std::string Message) const {
    Result.Diagnostics.push_back(
        {ir::Diagnostic::Level::Note, {Options.Compile.File}, std::move(Message)});
  }

  std::unique_ptr<frontend::CompiledFile> compileFor(const std::string &Arch) {
    frontend::CompileOptions Compile = Options.Compile;
    Compile.Arch = Arch;
    double Start = cpuSeconds();
    auto Compiled = std::make_unique<frontend::CompiledFile>(frontend::compile(Compile));
    Done.Result.Spent.Seconds["compiling"] += cpuSeconds() - Start;
    Done.Inputs.merge(Compiled->Inputs);
    Done.UsesSiblings |= Compiled->UsesSiblings;
    Done.UsesHostProgram |= Compiled->UsesHostProgram;
    return Compiled;
  }

  /// Groups the architectures that give the same tokens. `Compile.Arch` leads the first group.
  std::vector<Architectures> groups() {
    if (Options.Architectures.size() < 2)
      return {{Options.Compile.Arch}};
    if (!frontend::mayTestArchitecture(Options.Compile, Done.Inputs))
      return {Options.Architectures};
    frontend::Scanner Scan;
    frontend::CompileOptions Compile = Options.Compile;
    MapVector<std::string, Architectures, std::map<std::string, unsigned>> ByTokens;
    for (const std::string &Arch : Options.Architectures) {
      Compile.Arch = Arch;
      // The tokens of one file say nothing of the code that is linked in.
      ByTokens[Done.UsesSiblings ? Arch : Scan.digest(Compile, Done.Inputs)].push_back(Arch);
    }
    return {ByTokens.values().begin(), ByTokens.values().end()};
  }

  static report::File messagesOf(frontend::CompiledFile &Compiled) {
    return {.Failed = !Compiled.compiles(),
            .Diagnostics = std::move(Compiled.Diagnostics),
            .Dependencies = std::move(Compiled.Dependencies)};
  }

  std::vector<std::string> keysOf(const Module &Source, const Kernels &Found,
                                  const std::string &Arch) const {
    std::vector<std::string> Keys(Found.size());
    if (Compares)
      runInWorkers(
          Found.size(), kernelWorkers(Options, Jobs),
          [&](size_t I) { return kernelKey(Source, *Found[I], Options); },
          [&](size_t I, Expected<std::string> Key) {
            Keys[I] = expectedToOptional(std::move(Key)).value_or("");
          });
    for (auto [Key, Info] : zip(Keys, Found))
      if (Key.empty())
        Key = Arch + Info->Symbol;
    return Keys;
  }

  /// Records that `Group` has this kernel. False if an earlier group had it, and so checked it.
  bool isNew(const std::string &Key, const Architectures &Group) {
    auto [Entry, IsNew] = ByKey.try_emplace(Key);
    append_range(Entry->second, Group);
    return IsNew;
  }

  void check(frontend::CompiledFile &Compiled, const Architectures &Group) {
    append_range(Compiling, Group);
    report::File Part = messagesOf(Compiled);
    for (const ir::Note &Template : Compiled.Uninstantiated)
      if (Wanted(Template.Message, Template.Where, nullptr))
        Part.Uninstantiated.push_back(Template);

    Kernels Found, New;
    for (const frontend::KernelInfo &Info : Compiled.Kernels)
      if (Wanted(Info.Name, Info.Where, Compiled.Module->getFunction(Info.Symbol)))
        Found.push_back(&Info);
    std::map<std::string, std::string> KeyOfSymbol;
    for (auto [Info, Key] : zip(Found, keysOf(*Compiled.Module, Found, Group.front())))
      if (isNew(Key, Group)) {
        New.push_back(Info);
        KeyOfSymbol[Info->Symbol] = Key;
      }
    // Whether later architectures have the same code is not yet known.
    auto TellForGroup = [&](report::File Early) {
      for (report::Kernel &K : Early.Kernels)
        K.Variant = Compares ? label(Group) : K.Variant;
      Tell(std::move(Early));
    };
    if (Tell)
      Tell(Part);
    Part.append(
        checkModule(*Compiled.Module, New, Options, Jobs, Tell ? PartSink(TellForGroup) : nullptr));
    for (const report::Kernel &K : Part.Kernels)
      KeyOfKernel.push_back(KeyOfSymbol[K.Symbol]);

    for (const ir::Note &Call : Compiled.Trusted)
      if (Wanted(Call.Message, Call.Where, nullptr) && isNew(Call.Message, Group)) {
        KeyOfKernel.push_back(Call.Message);
        Part.Kernels.push_back(
            {.Name = Call.Message,
             .Where = Call.Where,
             .Skipped = "a library's kernel that runs none of your code is trusted"});
      }
    Done.Result.append(std::move(Part));
  }

  const CheckOptions &Options;
  KernelFilter Wanted;
  unsigned Jobs;
  PartSink Tell;
  Checked Done;
  /// The preprocessor tells some architectures apart.
  bool Compares = false;
  Architectures Compiling;
  std::map<std::string, Architectures> ByKey;
  /// For each kernel of the result.
  std::vector<std::string> KeyOfKernel;
};

} // namespace

Checked checkVariants(const CheckOptions &Options, KernelFilter Wanted, unsigned Jobs,
                      PartSink Tell) {
  return VariantChecker(Options, Wanted, Jobs, Tell).run();
}

} // namespace gpurace
