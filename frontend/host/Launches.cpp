// Chooses the functions from which host code is followed.
#include "frontend/host/Launches.h"

#include "frontend/host/launches/Case.h"
#include "frontend/host/library/Library.h"
#include "frontend/host/run/Reach.h"
#include "frontend/host/run/Skipping.h"
#include "support/Budgets.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {
namespace {

/// Whether a function of the user's, or one that it calls, has a `throw`.
bool throwsItself(const Routine &Body) {
  llvm::SetVector<const Routine *> Reached;
  Reached.insert(&Body);
  for (size_t I = 0; I < Reached.size(); ++I)
    if (Reached[I]->Code->getName() == "__cxa_throw")
      return true;
    else if (!Reached[I]->IsLibrary)
      Reached.insert_range(Reached[I]->Callees);
  return false;
}

bool isMain(const Routine &Each) { return Each.Code->getName() == "main" && Each.hasBody(); }

bool isExported(const Routine &Each) {
  return !Each.IsLibrary && !Each.Code->hasFnAttribute(attribute::Unnamed) &&
         (Each.Code->hasExternalLinkage() || Each.Code->hasWeakODRLinkage());
}

/// One function, and what a run from it has shown.
class Start {
public:
  enum class Kind {
    /// Other files call it with what they like.
    Entry,
    /// The program calls it with values that were not followed.
    Deferred,
    /// No call of it was found.
    Dead,
  };

  Start(Session &Shared, Routine &Body, Kind Is) : Shared(Shared), Body(Body), Is(Is) {}

  /// Runs it, unless nothing that the last run rested on has changed. True if it did.
  bool update(bool Tangled) {
    if (IsLost)
      return false;
    Tangled |= StaysTangled;
    if (HasRun && (Tangled == WasTangled || (Used.empty() && !Body.Kernel)) &&
        llvm::all_of(Used, [](const auto &Each) { return Each.first->state() == Each.second; }))
      return false;
    Interpreter Run(Shared, isMain(Body));
    Run.Host.IsTangled = Tangled;
    Run.IsCertain = Is == Kind::Entry;
    const unsigned Links = Shared.Links.Links;
    if (!attempt(Run)) {
      // An earlier tangled run may still stand, with its cases.
      update(StaysTangled = true);
      return true;
    }
    Cases.clear();
    HasRun = true;
    WasTangled = Tangled;
    Run.Host.Work.Limit = UINT64_MAX;
    for (const Arrival &Reached : Run.Arrivals)
      split(Run, Reached, Cases[Reached.Kernel]);
    Shared.Steps += Run.steps();
    // A link that this run has made is news to it.
    Used.clear();
    for (Path *Each : llvm::SetVector<Path *>(llvm::from_range, Run.Host.UsedPaths)) {
      const auto Earlier = std::exchange(Before[Each], Each->state());
      Used[Each] = Links == Shared.Links.Links ? Before[Each] : Earlier;
    }
    return true;
  }

  llvm::MapVector<Routine *, std::vector<Case>> Cases;

private:
  /// False if telling the linked pointers apart was too much work. Taking them all as one is quick,
  /// and still shows the sizes of each launch.
  bool attempt(Interpreter &Run) {
    const bool MayGiveUp = !Run.Host.IsTangled && (HasRun || Body.MayLaunch);
    const uint64_t Most =
        HasRun ? FirstSteps * budget::HostRerunFactor + budget::HostRerunSteps : UINT64_MAX;
    if (MayGiveUp && HasRun)
      Run.Host.Work.Limit = Most;
    auto Saved = MayGiveUp ? std::optional(std::tuple(Shared.Deferred, Shared.Costly, Shared.Spent))
                           : std::nullopt;
    const auto Earlier = Shared.Deferred;
    bool Ended = true;
    try {
      run(Run);
    } catch (const Abandoned &) {
      Ended = false;
    }
    FirstSteps = HasRun ? FirstSteps : Run.steps();
    if (MayGiveUp && (!Ended || Run.steps() >= Most)) {
      std::tie(Shared.Deferred, Shared.Costly, Shared.Spent) = std::move(*Saved);
      // The other entry points must not pay twice for one that cannot be followed.
      Shared.Steps += HasRun ? Run.steps() : 0;
      return false;
    }
    if (!Ended) {
      // What it skipped is covered by its callees, which are now followed from their starts.
      Shared.Deferred = Earlier;
      IsLost = true;
      lose();
    }
    return true;
  }

  uint64_t allowance() const {
    const uint64_t Own = Body.MayLaunch ? budget::HostSteps : budget::HostSideSteps;
    return Shared.Steps < budget::HostProgramSteps ? Own
                                                   : std::min<uint64_t>(Own, budget::HostLateSteps);
  }

  Value argument(Interpreter &Run, const llvm::Argument &Parameter) const {
    Memory &Host = Run.Host;
    const Filling Holds = Is == Kind::Entry ? Filling::Parameter : Filling::Opaque;
    Path &Way = pathTo(Shared, Parameter, Is != Kind::Entry);
    Host.Here = {.Where = &Parameter};
    if (Parameter.hasStructRetAttr())
      return Host.address(Host.create(Filling::Undefined));
    if (Parameter.getType()->isPointerTy()) {
      Object &Target = Host.discover(Holds, &Way);
      const llvm::AttributeList All = Parameter.getParent()->getAttributes();
      Target.IsHolder = All.hasParamAttr(Parameter.getArgNo(), attribute::Class);
      if (Parameter.hasNonNullAttr() || Parameter.hasByValAttr())
        Target.NonNull = Host.Pool.constant(1);
      return Host.address(Target);
    }
    const std::optional<Shape> Form = shapeOf(Parameter.getType());
    if (!Form || Parameter.getParent()->getAttributes().hasParamAttr(Parameter.getArgNo(),
                                                                     attribute::Aggregate))
      return Host.snapshot(Holds, Run.sizeOf(Parameter.getType()), &Way);
    // A handle or an address may be among those that are linked.
    if (Form->Bytes == PointerShape.Bytes && (Way.Linked || Host.IsTangled) &&
        Form->Is == Shape::Kind::Integer) {
      const Value Number = Host.unknown(*Form, Holds);
      Object &Target = Host.discover(Holds, &Way);
      Host.mayPointInto(Number.Number, Host.address(Target));
      return Number;
    }
    Host.UsedPaths.push_back(&Way);
    return Host.unknown(*Form, Holds);
  }

  void runConstructors(Interpreter &Run) const {
    for (const std::unique_ptr<llvm::Module> &Each : Shared.Program.Modules) {
      const llvm::GlobalVariable *List = Each->getNamedGlobal("llvm.global_ctors");
      if (!List ||
          (Shared.Program.unitOf(*List).Target != Shared.Program.unitOf(*Body.Code).Target &&
           Each->getFunction("main")))
        continue;
      for (const llvm::Value *Row : List->getInitializer()->operands())
        Run.enter({nullptr, &Shared.Program.routine(*llvm::cast<llvm::Function>(
                                llvm::cast<llvm::User>(Row)->getOperand(1)))},
                  allowance());
    }
    // Code out of sight may call the other entry points at any time.
    for (Routine *Other : Shared.Exported)
      for (const llvm::GlobalObject *Named : Other == &Body
                                                 ? llvm::ArrayRef<const llvm::GlobalObject *>()
                                                 : Shared.Program.allNamed(*Other))
        if (const auto *Variable = llvm::dyn_cast<llvm::GlobalVariable>(Named);
            Variable && Shared.Program.isWritten(*Variable))
          Run.Host.retain(Run.objectOf(*Variable), {});
  }

  void run(Interpreter &Run) {
    if (Body.Kernel)
      return launchSomehow(Run, Body);
    if (isMain(Body))
      runConstructors(Run);
    Call Made{nullptr, &Body};
    for (const llvm::Argument &Parameter : Body.Code->args())
      Made.Arguments.push_back(argument(Run, Parameter));
    if (isMain(Body) && !Made.Arguments.empty())
      Run.Host.assume(Run.Pool.make(Op::LessEqual, Run.Pool.constant(0), Made.Arguments[0].Number));
    // A caller may catch what it throws, and go on with what it has left.
    Run.Catchers += Body.StoresPointers && !isMain(Body) && throwsItself(Body);
    const Value Result = Run.enter(Made, allowance());
    Run.Catchers = 0;
    for (State &Throwing : std::exchange(Run.Thrown, {})) {
      llvm::SaveAndRestore Unwound(Run.Host.Now, std::move(Throwing));
      leave(Run, Made, {});
    }
    if (!leave(Run, Made, Result) || !Body.MayLaunch || Is != Kind::Entry)
      return;
    // It has linked pointers in what it leaves, and may be called again on that.
    ++Run.Calls;
    for (const auto [Parameter, Given] : llvm::zip(Body.Code->args(), Made.Arguments))
      if (!Body.Code->getAttributes().hasParamAttr(Parameter.getArgNo(), attribute::Class) ||
          Parameter.hasByValAttr())
        Given = argument(Run, Parameter);
    Run.enter(Made, allowance());
  }

  /// Notes the links and the functions that a call leaves for others. True if there is a link.
  bool leave(Interpreter &Run, const Call &Made, Value Result) const {
    if (!Run.Host.Now.Reached || (isMain(Body) && Shared.Exported.size() == 1))
      return false;
    llvm::SaveAndRestore Bounded(Run.Host.Work.Limit,
                                 std::min(Run.Host.Work.Limit, Run.steps() + allowance()));
    std::vector<std::pair<Path *, Value>> Roots;
    for (const auto [Parameter, Given] : llvm::zip(Body.Code->args(), Made.Arguments))
      if (!isMain(Body) && !Parameter.hasByValAttr())
        Roots.emplace_back(&pathTo(Shared, Parameter, Is != Kind::Entry), Given);
    // What it makes may come back as an argument of that class.
    if (const llvm::Attribute Class =
            Body.Code->getAttributes().getRetAttrs().getAttribute(attribute::Class);
        Class.isValid())
      Roots.emplace_back(&Shared.Links.root(Class.getValueAsString().str() + " 0"), Result);
    addGlobalRoots(Run, Body, Roots);
    Reach Left(Run.Host);
    for (const Value Each : llvm::make_second_range(Roots))
      Left.add(Each, {});
    Left.add(Result, {});
    for (const Object *Each : llvm::make_first_range(Left.Found))
      if (Routine *Given = Each->Function ? &Shared.Program.routine(*Each->Function) : nullptr;
          Given && Given->MayLaunch && !Given->Kernel && Given->hasBody() && !isMain(Body))
        Shared.Exported.insert(Given);
    try {
      llvm::SaveAndRestore Linking(
          Run.Host.Work.Limit, std::min(Run.Host.Work.Limit, Run.steps() + budget::HostLinkSteps));
      return Body.StoresPointers && !Shared.IsTangled &&
             linkPaths(Run.Host, Shared.Links, Roots, /*OnlyOwn=*/true) && !isMain(Body);
    } catch (const Abandoned &) {
      // Its launches stand. Only which pointers it has linked is not known.
      Shared.IsTangled = true;
      return false;
    }
  }

  /// The function cannot be followed, so all that it starts may get any arguments.
  void lose() const {
    Shared.IsTangled |= Body.StoresPointers && !(isMain(Body) && Shared.Exported.size() == 1);
    for (Routine *Callee : Body.Callees)
      if (Callee->MayLaunch && Callee->hasBody())
        Shared.Deferred[Callee] = true;
    // A callee may return any function that it names, but few bodies could then start it.
    const bool StartsAny =
        llvm::any_of(Body.Callees,
                     [](const Routine *Each) {
                       return Each->hasBody()
                                  ? Each->CallsUnknownCode && !Each->MayLaunch && !Each->IsLibrary
                                  : Each->MayLaunch || !Each->isStandard();
                     }) ||
        llvm::any_of(llvm::instructions(*Body.Code), [](const llvm::Instruction &Step) {
          return llvm::isa<llvm::CallBase>(Step) &&
                 llvm::cast<llvm::CallBase>(Step).isIndirectCall();
        });
    for (const llvm::GlobalObject *Each : Shared.Program.allNamed(Body))
      if (const auto *Named = llvm::dyn_cast<llvm::Function>(Each);
          Named && Shared.Program.routine(*Named).MayLaunch &&
          (StartsAny || !Shared.Program.routine(*Named).Kernel || Body.Named.contains(Each)))
        Shared.Deferred[&Shared.Program.routine(*Named)] = true;
  }

  Session &Shared;
  Routine &Body;
  Kind Is;
  bool HasRun = false, IsLost = false, WasTangled = false, StaysTangled = false;
  uint64_t FirstSteps = 0;
  llvm::DenseMap<Path *, std::pair<Path *, unsigned>> Used, Before;
};

class Reader {
public:
  Reader(llvm::ArrayRef<const Unit *> Units, const ReadOptions &Options)
      : Shared(Units), Program(Shared.Program), Options(Options),
        IsProgram(llvm::any_of(Program.Routines, isMain)) {
    Shared.HasGraphs = Program.mentions("cudaGraphAdd") || Program.mentions("cuGraphAdd") ||
                       Program.mentions("cudaStreamBeginCapture") ||
                       Program.mentions("cuStreamBeginCapture");
  }

  ProgramLaunches read() {
    findEntries();
    settle();
    // No entry leads to a launch of these. They are checked as the code around the launch starts
    // them.
    for (const Start &Each : llvm::make_second_range(Starts))
      for (const auto &[Kernel, Cases] : Each.Cases)
        if (!llvm::all_of(Cases, std::mem_fn(&Case::CannotStart)))
          Launched.insert(keyOf(*Kernel));
    auto IsUnseen = [&](const Routine &Each) {
      return Each.Kernel && !Each.IsLibrary && !Launched.contains(keyOf(Each));
    };
    for (Routine &Each : Program.Routines)
      if (!Each.Kernel && Each.MayLaunch && Each.hasBody() &&
          (llvm::any_of(Each.Callees, [&](Routine *Callee) { return IsUnseen(*Callee); }) ||
           llvm::any_of(Each.Named, [&](const llvm::GlobalObject *Named) {
             return llvm::isa<llvm::Function>(Named) &&
                    IsUnseen(Program.routine(*llvm::cast<llvm::Function>(Named)));
           })))
        add(Each, Start::Kind::Dead);
    settle();
    return collect();
  }

private:
  std::string keyOf(const Routine &Kernel) const {
    return Program.keyOf(*Kernel.Code, Kernel.Kernel->Mangled);
  }

  Start &add(Routine &Body, Start::Kind Is) {
    return Starts.try_emplace({&Body, Is}, Shared, Body, Is).first->second;
  }

  bool isEntry(const Routine &Each) const {
    if (Each.IsLibrary || Each.Kernel || !Each.hasBody())
      return false;
    if (isMain(Each) || Options.Open.contains(Each.Code->getName().str()))
      return true;
    if (!Called.contains(Each.Code->getName()) && !Each.IsCalled && !Each.IsAddressTaken)
      return !Each.Code->hasFnAttribute(attribute::Unnamed);
    if (!isExported(Each) || Options.IsProject)
      return isExported(Each) && !Called.contains(Each.Code->getName()) && !IsProgram;
    return !IsProgram || Each.Code->hasFnAttribute(attribute::Declared);
  }

  /// Whether it can store a pointer where a later call of an entry point that launches finds it.
  bool mayPrepare(Routine &Each, const llvm::DenseSet<const void *> &Wanted) {
    return Each.StoresPointers &&
           llvm::any_of(stateOf(Each), [&](const void *Part) { return Wanted.contains(Part); });
  }

  llvm::SmallVector<const void *> stateOf(Routine &Each) {
    llvm::SmallVector<const void *> Parts;
    for (const llvm::GlobalObject *Named : Program.allNamed(Each))
      if (const auto *Variable = llvm::dyn_cast<llvm::GlobalVariable>(Named);
          Variable && Program.isWritten(*Variable))
        Parts.push_back(Variable);
    const llvm::AttributeList All = Each.Code->getAttributes();
    for (const unsigned Index : All.indexes())
      if (const llvm::Attribute Class = All.getAttributeAtIndex(Index, attribute::Class);
          Class.isValid())
        Parts.push_back(Class.getRawPointer());
    return Parts;
  }

  void findEntries() {
    for (const Routine &Each : Program.Routines)
      if (Each.IsCalled && !Each.Code->hasLocalLinkage())
        Called.insert(Each.Code->getName());
    llvm::DenseSet<const void *> Wanted(llvm::from_range, Program.DeviceVariables);
    llvm::SmallVector<Routine *> Others;
    for (Routine &Each : Program.Routines) {
      const bool IsUnused =
          !Each.IsCalled && !Each.IsAddressTaken && !Called.contains(Each.Code->getName());
      if (Each.MayLaunch && Each.hasBody() && !Each.IsLibrary &&
          (Each.Code->hasFnAttribute(attribute::Hidden) ||
           (IsUnused && Each.Name == "operator()" &&
            Each.Code->hasFnAttribute(attribute::Unnamed))))
        Shared.Deferred[&Each] = true;
      else if (isEntry(Each) && Each.MayLaunch)
        Shared.Exported.insert(&Each);
      else if (isEntry(Each))
        Others.push_back(&Each);
    }
    for (const std::unique_ptr<llvm::Module> &Unit : Program.Modules)
      for (const llvm::GlobalVariable &Table : Unit->globals())
        addTable(Table);
    for (Routine *Each : Shared.Exported)
      if (!isMain(*Each))
        Wanted.insert_range(stateOf(*Each));
    for (Routine *Each : Others)
      if (!isMain(*Each) &&
          (mayPrepare(*Each, Wanted) || Each->Code->hasFnAttribute(attribute::Declared) ||
           llvm::any_of(Program.allNamed(*Each), [&](const llvm::GlobalObject *Named) {
             const auto *Given = llvm::dyn_cast<llvm::Function>(Named);
             return Given && Program.routine(*Given).MayLaunch;
           })))
        Shared.Exported.insert(Each);
  }

  /// Other files may call through an exported table, and a library's constructors always run.
  void addTable(const llvm::GlobalVariable &Table) {
    const bool IsList = Table.getName() == "llvm.global_ctors";
    if (IsProgram || !Table.hasInitializer() || !(IsList || Table.hasExternalLinkage()))
      return;
    llvm::SetVector<const llvm::Value *> Parts;
    Parts.insert(Table.getInitializer());
    for (size_t I = 0; I < Parts.size(); ++I)
      if (const auto *Named = llvm::dyn_cast<llvm::Function>(Parts[I])) {
        if (Routine &Found = Program.routine(*Named);
            Found.hasBody() && (Found.MayLaunch || IsList))
          Found.Kernel ? void(Shared.Deferred.try_emplace(&Found))
                       : void(Shared.Exported.insert(&Found));
      } else if (const auto *Whole = llvm::dyn_cast<llvm::User>(Parts[I])) {
        Parts.insert_range(Whole->operand_values());
      }
  }

  /// Runs until no run finds a new function to start from, or a link that another has missed.
  void settle() {
    for (unsigned Pass = 1;; ++Pass) {
      auto IsLast = [&] { return Pass >= budget::HostPasses || Shared.IsTangled; };
      bool Ran = false;
      for (size_t Entries = 0, Deferred = 0;
           Entries < Shared.Exported.size() || Deferred < Shared.Deferred.size();)
        if (Entries < Shared.Exported.size()) {
          Ran |= add(*Shared.Exported[Entries++], Start::Kind::Entry).update(IsLast());
        } else {
          const auto [Body, IsTangled] = Shared.Deferred.begin()[Deferred++];
          Ran |= add(*Body, Start::Kind::Deferred).update(IsLast() || IsTangled);
        }
      for (auto &[Key, Each] : Starts)
        if (Key.second == Start::Kind::Dead)
          Ran |= Each.update(IsLast());
      if (!Ran || Pass > budget::HostPasses)
        return;
    }
  }

  ProgramLaunches collect() {
    llvm::MapVector<std::string, std::pair<Routine *, std::vector<Case>>,
                    std::map<std::string, unsigned>>
        ByKernel;
    for (auto &[Key, Each] : Starts)
      for (auto &[Kernel, Cases] : Each.Cases) {
        if (Key.second == Start::Kind::Dead && Launched.contains(keyOf(*Kernel)))
          continue;
        auto &[Known, All] = ByKernel[keyOf(*Kernel)];
        Known = Kernel;
        std::ranges::move(Cases, std::back_inserter(All));
      }
    ProgramLaunches Result;
    for (auto &[Kernel, Cases] : llvm::make_second_range(ByKernel)) {
      if (Shared.Clustered.contains(Kernel))
        for (Case &Each : Cases)
          Each.Items[{.Offset = 6}] = Shared.Pool.symbol(Op::Opaque, {1, 16}, {});
      Result.Kernels.push_back(
          {Kernel->Kernel->Name, Kernel->Kernel->Mangled,
           Kernel->Code->hasLocalLinkage() ? Program.unitOf(*Kernel->Code).File : "",
           Kernel->IsLibrary && !Kernel->Kernel->HasFunctor,
           launchesOf(Shared.Pool, Program, std::move(Cases))});
    }
    for (const llvm::Instruction *Each : Shared.Unresolved)
      Result.Unresolved.push_back(Program.frameOf(*Each).Where);
    return Result;
  }

  Session Shared;
  Code &Program;
  const ReadOptions &Options;
  bool IsProgram;
  /// The symbols of which some unit calls a copy.
  llvm::StringSet<> Called;
  /// The keys of the kernels that live code launches.
  llvm::StringSet<> Launched;
  llvm::MapVector<std::pair<Routine *, Start::Kind>, Start,
                  std::map<std::pair<Routine *, Start::Kind>, unsigned>,
                  std::vector<std::pair<std::pair<Routine *, Start::Kind>, Start>>>
      Starts;
};

} // namespace

ProgramLaunches readLaunches(llvm::ArrayRef<const Unit *> Units, const ReadOptions &Options) {
  return Reader(Units, Options).read();
}

Linkage linkageOf(llvm::ArrayRef<const Unit *> Units) {
  Code Program(Units);
  Linkage Found;
  llvm::SetVector<Routine *> Followed;
  auto WordOf = [](const Routine &Each) {
    llvm::StringRef Name = llvm::StringRef(Each.Name).ltrim('~');
    Name.consume_front("__device_stub__");
    return (Name.starts_with("operator")
                ? llvm::StringRef(Each.Scope).substr(Each.Scope.rfind(':') + 1)
                : Name)
        .str();
  };
  for (Routine &Each : Program.Routines) {
    if (Each.hasBody() && !Each.IsLibrary && !Each.Code->hasLocalLinkage())
      Found.Defined.insert(Each.Code->getName().str());
    if (Each.hasBody() && Each.Code->hasExternalLinkage())
      Found.Strong.insert(Each.Code->getName().str());
    if (Each.Kernel)
      (Each.hasBody() ? Found.Kernels : Found.OtherKernels).insert(Each.Kernel->Mangled);
    if (!Each.IsLibrary && !Each.Code->hasLocalLinkage() && (Each.IsCalled || Each.IsAddressTaken))
      Found.Used.insert(Each.Code->getName().str());
    if (!Each.MayLaunch || !Each.hasBody() || Each.IsLibrary)
      continue;
    Followed.insert(&Each);
    if (Each.Code->hasFnAttribute(attribute::Virtual))
      Found.Virtual.insert(Each.Code->getName().str());
    if (!isMain(Each) && (isExported(Each) || Each.Code->hasFnAttribute(attribute::Virtual)))
      Found.Launchers[Each.Code->getName().str()] = WordOf(Each);
  }
  for (size_t I = 0; I < Followed.size(); ++I) {
    Followed.insert_range(Followed[I]->Callees);
    if (!Followed[I]->hasBody() && !Followed[I]->IsLibrary)
      Found.Undefined[Followed[I]->Code->getName().str()] = WordOf(*Followed[I]);
  }
  return Found;
}

} // namespace gpurace::frontend::host
