// Chooses the functions from which host code is followed.
#include "frontend/host/Launches.h"

#include "frontend/clang/ErrorRecovery.h"
#include "frontend/host/Interpreter.h"

using namespace clang;

namespace gpurace::frontend {
namespace launch {
namespace {

class Reader {
public:
  Reader(const UserCode &Code, const ErrorRecovery &Recovery,
         const llvm::StringMap<std::string> &Symbols)
      : Code(Code), Recovery(Recovery), Text(Code), Run(Code, Text, Recovery, Symbols),
        IsProgram(llvm::any_of(Code.Functions, [](const FunctionDecl *F) { return F->isMain(); })) {
  }

  void read(std::vector<KernelInfo> &Kernels) {
    for (const VarDecl *Variable : Code.Globals)
      if (Text.mayLaunch(*Variable) && !Variable->isStaticLocal()) {
        // Another file, or a kernel, may call through a table.
        Value Address = Run.global(*Variable);
        if ((Variable->isExternallyVisible() && !IsProgram) || runsOnDevice(*Variable))
          Run.Host.retain(Address);
      }
    for (const FunctionDecl *Function : Code.Functions) {
      if (isKernel(Function))
        start(*Function, Filling::Opaque);
      else if (isEntry(*Function))
        start(*Function, Filling::Parameter);
      if (Recovery.hasHiddenUse(*Function) || Text.mayBeCalledByLibrary(*Function))
        Run.Escaped.try_emplace(Function);
    }
    for (size_t I = 0; I < Run.Bindings.size(); ++I)
      if (!isEntry(*Run.Bindings[I]))
        start(*Run.Bindings[I], Filling::Parameter);
    followEscaped();
    // Who calls these is not written anywhere: a destructor, or a lambda that a library holds.
    for (const FunctionDecl *Function : Code.Functions)
      if (!isKernel(Function) && !Run.Entered.contains(Function) && !Text.isCalled(*Function))
        start(*Function, Filling::Opaque);
    followEscaped();

    for (auto [Kernel, Info] : llvm::zip_equal(Code.Kernels, Kernels))
      Info.Launches = launchesOf(*Kernel, Info);
    for (auto [Kernel, Info] : llvm::zip_equal(Code.Kernels, Kernels)) {
      if (Info.Launches.empty() && Text.isUsed(*Kernel))
        Info.Launches = deadLaunches(*Kernel, Info);
      for (ir::Launch &Launch : Info.Launches)
        if (Launch.Cluster && llvm::is_contained(*Launch.Cluster, 0U)) {
          Launch.Cluster.reset();
          Info.Obstacles = {{Launch.Site.front().Where, "a cluster size that is no constant"}};
        }
    }
  }

private:
  /// Whether code outside this file may call the function with what it likes. A program's other
  /// files only call what a header declares.
  bool isEntry(const FunctionDecl &Function) const {
    const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
    if (Method && (Method->getParent()->isLambda() || !Method->isUserProvided()))
      return false;
    if (Function.isMain() || (!Text.isUsed(Function) && !Function.isTemplateInstantiation() &&
                              !Recovery.hasHiddenUse(Function) && !(Method && Method->isVirtual())))
      return true;
    if (Function.isInvalidDecl() || (Method && Method->getAccess() == AS_private))
      return false;
    const SourceManager &Sources = Code.Context.getSourceManager();
    auto FileOf = [&](SourceLocation Where) {
      return Sources.getFileID(Sources.getFileLoc(Where));
    };
    GVALinkage Linkage = Code.Context.GetGVALinkageForFunction(&Function);
    return (Linkage == GVA_StrongExternal || Linkage == GVA_StrongODR) &&
           (!IsProgram || !Text.isUsed(Function) ||
            FileOf(Function.getCanonicalDecl()->getLocation()) != FileOf(definedAt(Function)));
  }

  void start(const FunctionDecl &Function, Filling Arguments) {
    if (Text.mayLaunch(Function) &&
        (Arguments != Filling::Opaque || Started.insert(&Function).second))
      Run.start(Function, Arguments);
  }

  void followEscaped() {
    for (; Followed < Run.Escaped.size(); ++Followed) {
      auto [Function, Site] = Run.Escaped.begin()[Followed];
      if (isKernel(Function))
        Run.launchSomehow(*Function, Site);
      else
        start(*Function, Filling::Opaque);
    }
  }

  std::vector<ir::Launch> launchesOf(const FunctionDecl &Kernel, const KernelInfo &Info) {
    for (; Sorted < Run.Arrivals.size(); ++Sorted)
      Arrivals[Run.Arrivals[Sorted].first].push_back(std::move(Run.Arrivals[Sorted].second));
    return casesOf(Run.Pool, Run.Host, Run.slotsOf(Kernel), Arrivals[&Kernel], Info.Declared,
                   [&](uint64_t Where) {
                     return locationOf(Code.Context.getSourceManager(),
                                       SourceLocation::getFromRawEncoding(Where));
                   });
  }

  /// No entry leads to a launch of this kernel. It is checked as the code around the launch would
  /// start it, and failing that as unknown code would.
  std::vector<ir::Launch> deadLaunches(const FunctionDecl &Kernel, const KernelInfo &Info) {
    for (const FunctionDecl *Function : Code.Functions)
      if (Text.Bodies.find(Function->getCanonicalDecl())
              ->second.Used.contains(Kernel.getCanonicalDecl()))
        start(*Function, Filling::Opaque);
    if (std::vector<ir::Launch> Launches = launchesOf(Kernel, Info); !Launches.empty())
      return Launches;
    Run.launchSomehow(Kernel, {});
    return launchesOf(Kernel, Info);
  }

  const UserCode &Code;
  const ErrorRecovery &Recovery;
  Survey Text;
  Interpreter Run;
  bool IsProgram;
  /// From opaque arguments.
  llvm::DenseSet<const FunctionDecl *> Started;
  llvm::DenseMap<const FunctionDecl *, std::vector<Arrival>> Arrivals;
  size_t Followed = 0, Sorted = 0;
};

} // namespace
} // namespace launch

void readLaunches(const UserCode &Code, const ErrorRecovery &Recovery,
                  const llvm::StringMap<std::string> &Symbols, std::vector<KernelInfo> &Kernels) {
  if (!Kernels.empty())
    launch::Reader(Code, Recovery, Symbols).read(Kernels);
}

} // namespace gpurace::frontend
