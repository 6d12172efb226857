#include "frontend/host/run/Skipping.h"

#include "frontend/host/run/Reach.h"
#include "support/Budgets.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {
using llvm::StringRef;

namespace {

class Skip {
public:
  Skip(Interpreter &Run, const Call &Made) : Run(Run), Host(Run.Host), Made(Made), Given(Host) {
    for (const auto [Index, Each] : llvm::enumerate(Made.Arguments))
      addArgument(Index, Each);
  }

  /// Code in sight, which may run.
  void addBody(Routine &Body) {
    StoresAny |= Body.StoresPointers;
    HasBody = true;
    Keeps |= Body.CallsUnknownCode;
    for (const llvm::GlobalObject *Each : Run.Program.allNamed(Body)) {
      const auto *Variable = llvm::dyn_cast<llvm::GlobalVariable>(Each);
      if (Body.isHousekeeping() && (!Variable || Variable->isConstant()))
        continue;
      Given.add(Host.address(Run.objectOf(*Each)),
                {{}, !Variable || !Run.Program.isWritten(*Variable), true});
    }
    if (Body.MayLaunch && Body.InvolvesUser)
      for (const llvm::GlobalVariable *Each : Run.Program.DeviceVariables)
        Given.add(Host.address(Run.objectOf(*Each)), {.IsReadOnly = true});
  }

  /// Code out of sight, which may call the functions that it is given.
  void addUnknownCode(bool IsLibrary, bool MayLaunch) {
    StoresShown = true;
    Keeps |= !IsLibrary;
    llvm::SmallVector<Routine *> Launching;
    for (size_t I = 0; I < Given.Found.size(); ++I) {
      const llvm::Function *Named = Given.Found.begin()[I].first->Function;
      Routine *Callback = Named ? &Run.Program.routine(*Named) : nullptr;
      if (!Callback || !Callback->hasBody() || (Callback->Kernel && !MayLaunch))
        continue;
      if (Callback->MayLaunch)
        Launching.push_back(Callback);
      if (Callback->Kernel)
        continue;
      addBody(*Callback);
      Keeps = true;
      Run.HasCallbacks |= IsLibrary;
    }
    for (Routine *Each : Launching)
      handOver(*Each);
  }

  /// A statement of the checked code, which may copy a pointer out of any struct that it names.
  void addLostCode() { CopiesFields = true; }

  Value run(Filling Gives) {
    // Code in sight may also link what it finds, and what it allocates.
    if (StoresAny || (HasBody && resultType()->isSized()))
      Given.Found.try_emplace(Host.IsTangled ? &Host.tangle() : &Host.token(/*Tangled=*/true),
                              Reach::Part{.IsReadOnly = true});
    const bool Copies = CopiesFields && llvm::any_of(Given.Found, [](const auto &Each) {
                          return Each.second.IsShown && Each.first->IsHolder &&
                                 Each.first->Is == Object::Kind::Outside;
                        });
    const Value Stored = Copies ? returnable()
                         : StoresAny || (StoresShown && !isHandleCall())
                             ? Given.pool(/*OnlyShown=*/!StoresAny)
                             : Value();
    for (Object *Pool : Host.All.targets(Stored))
      Pool->IsForeign = !StoresAny;
    const Value Result = result(Gives), InResult = Returned ? returnable() : Value();
    for (const auto &[Target, Part] : Given.Found) {
      if (Part.IsReadOnly)
        continue;
      const bool IsNumbers =
          Numbers.contains(Target) || (isCuda() && !Target->IsHolder && !copiesBuffers());
      Loss How{Gives, (!StoresAny && !StoresShown) || (IsNumbers && !StoresAny)};
      // What such code does among the pointers that it only finds is its own affair.
      if (StoresAny || (Part.IsOffered && !IsNumbers && !isBusyHandle(*Target)))
        How.Stored = Stored;
      Host.forget(*Target, Part.Bytes, How);
      if (Keeps)
        Host.retain(*Target, Part.Bytes);
    }
    if (Returned)
      Host.forget(Made.Arguments.front(),
                  Host.Pool.constant(Run.sizeOf(Made.Site->getParamStructRetType(0))),
                  {.Kind = Gives, .Stored = InResult});
    if (Keeps || Run.HasCallbacks) {
      retainPublished();
      Host.forgetRetained();
    }
    const bool IsC =
        Made.Callee && Made.Callee->IsLibrary && !Made.Callee->Code->getName().starts_with("_Z");
    if (!Made.Site->doesNotThrow() && !IsC)
      Run.mayThrow();
    return Result;
  }

private:
  /// Code that has kept a struct also finds the pointers that were stored there later.
  void retainPublished() {
    Reach Behind(Host);
    for (const Value Each : std::exchange(Host.Published, {}))
      Behind.add(Each, {});
    for (const auto &[Target, Part] : Behind.Found)
      if (Target->Is != Object::Kind::Token && Target->Is != Object::Kind::Pool)
        Host.retain(*Target, {});
  }

  llvm::Type *resultType() const { return Made.Site->getType(); }

  bool isCuda() const {
    return Made.Callee && Made.Callee->IsLibrary && Made.Callee->Scope.empty() &&
           Made.Callee->Name.starts_with("cu");
  }

  /// A handle of a CUDA library keeps a buffer only when it is set to one, and not when it works on
  /// one.
  bool isBusyHandle(const Object &Target) const {
    return isCuda() && Target.Is == Object::Kind::Outside && !copiesBuffers() &&
           !StringRef(Made.Callee->Name).contains("Set") &&
           !StringRef(Made.Callee->Name).contains("Get") &&
           !StringRef(Made.Callee->Name).contains("Create");
  }

  /// A CUDA array holds no pointers.
  bool copiesBuffers() const {
    const StringRef Name = Made.Callee->Name;
    return (Name.contains("emcpy") && !Name.contains("Array")) || Name.contains("etVector") ||
           Name.contains("etMatrix");
  }

  /// A call of CUDA that gets no buffer, such as `cudaStreamCreate`, can leave no pointer to one.
  bool isHandleCall() const {
    return isCuda() &&
           llvm::all_of(
               Given.Found,
               [](const auto &Each) { return Each.first->IsHolder || !Each.second.IsShown; }) &&
           !copiesBuffers();
  }

  llvm::Attribute attributeOf(unsigned Index, StringRef Name) const {
    return Made.Callee ? Made.Callee->Code->getAttributes().getParamAttr(Index, Name)
                       : llvm::Attribute();
  }

  void addArgument(unsigned Index, Value Held) {
    const llvm::CallBase &Site = *Made.Site;
    if (Index == 0 && Site.hasStructRetAttr()) {
      Returned = true;
      return;
    }
    if (Site.getArgOperand(Index)->getType()->isPointerTy())
      Held = Host.as(Held, PointerShape);
    if (!Held.Base) {
      if (Held.Number && !Held.Number->isConstant())
        Related.push_back(Held.Number);
      return Given.add(Held, {});
    }
    Span Bytes = attributeOf(Index, attribute::Untyped).isValid()
                     ? Span()
                     : Run.extentOf(Site.getArgOperand(Index), /*OfArray=*/false);
    // A library's function keeps to the object that it is given, and CUDA's results are no arrays.
    const bool IsLibrary = Made.Callee && Made.Callee->IsLibrary;
    int64_t Size = IsLibrary ? Site.getParamDereferenceableBytes(Index) : 0;
    if (Site.isByValArgument(Index))
      Size = Run.sizeOf(Site.getParamByValType(Index));
    if (IsLibrary && Index == 0 && StringRef(Made.Callee->Name).contains("Create") &&
        !attributeOf(Index, attribute::Class).isValid())
      Size = PointerShape.Bytes;
    if (Size && Held.Number->within({-Far / 2, Far / 2}))
      Bytes = {Held.Number->Min, Held.Number->Max + Size};
    const bool IsReadOnly =
        Site.onlyReadsMemory(Index) &&
        !(Made.Callee && Made.Callee->hasBody() && !Site.isByValArgument(Index));
    IsGetter &= IsReadOnly;
    // A function of the user's may assign one object of a class to another.
    if (const llvm::Attribute Class = attributeOf(Index, attribute::Class);
        Class.isValid() && !IsLibrary) {
      const bool Writes = !IsReadOnly && attributeOf(Index, attribute::Assignable).isValid();
      const auto [Earlier, IsNew] = IsWritten.try_emplace(Class.getValueAsString(), Writes);
      CopiesFields |= !IsNew && (Earlier->second || Writes);
    }
    for (Object *Target : Host.All.targets(Held)) {
      const llvm::Attribute Class = attributeOf(Index, attribute::Class);
      Target->IsHolder |= Class.isValid();
      if (attributeOf(Index, attribute::Numbers).isValid())
        Numbers.insert(Target);
      if (Class.isValid() &&
          Class == Made.Callee->Code->getAttributes().getRetAttrs().getAttribute(attribute::Class))
        Loud.push_back(Target);
      if (Target->Anchor)
        Related.push_back(Target->Anchor);
    }
    Given.add(Held, {Bytes, IsReadOnly, true});
  }

  /// Code out of sight calls it with what it likes, which may be what it was given.
  void handOver(Routine &Callback) {
    if (Made.Callee && Made.Callee->Scope == "__gpurace_module") {
      Run.Shared.Exported.insert(&Callback);
      return;
    }
    Paths Scratch;
    std::vector<std::pair<Path *, Value>> Roots;
    for (const auto [Index, Each] : llvm::enumerate(Made.Arguments))
      Roots.emplace_back(&Scratch.root(llvm::utostr(Index)), Each);
    for (const llvm::GlobalObject *Each : Run.Program.allNamed(Callback))
      Roots.emplace_back(&Scratch.root(Each->getName().str()), Host.address(Run.objectOf(*Each)));
    Run.Shared.Deferred[&Callback] |= linkPaths(Host, Scratch, Roots);
  }

  /// The result may lead to all that the callee can reach, also by a pointer that is read only
  /// later.
  Value returnable(llvm::ArrayRef<const Object *> Structs = {}) {
    const Value Pooled = Given.pool(/*OnlyShown=*/false, Structs);
    if (!Pooled.Base || isCuda())
      return Pooled;
    Object &Token = Host.token(/*Tangled=*/false), &Pool = *Host.All.targets(Pooled).front();
    Token.Offers = Pool.Id;
    Host.All.addSource(Pool, {.Id = Token.Id, .Holder = Pool.Id});
    for (const Object *Each : llvm::make_first_range(Given.Found))
      Host.expose(*Each, Token);
    return Pooled;
  }

  Value result(Filling Gives) {
    const std::optional<Shape> Form = shapeOf(resultType());
    if (!resultType()->isSized() || Made.Site->use_empty())
      return {};
    if (Form && !Form->isPointer()) {
      llvm::SaveAndRestore Status(Host.Here.IsStatus, Made.Callee && Made.Callee->IsLibrary &&
                                                          Made.Callee->Name.starts_with("cu"));
      const Value Number =
          Host.unknown(*Form, Gives, Host.Here.IsStatus ? llvm::ArrayRef<Term>() : Related);
      if (Form->Bytes == 8 && Number.Number && Gives == Filling::Opaque && !Made.Site->use_empty())
        Host.mayPointInto(Number.Number, Given.pool(/*OnlyShown=*/!HasBody));
      return Number;
    }
    const Value Pooled =
        Made.Site->hasRetAttr(llvm::Attribute::NoAlias) ? Value() : returnable(Loud);
    if (!Form) {
      const Value Bytes = Host.snapshot(Gives, Run.sizeOf(resultType()));
      Bytes.Bytes->Held->Rest->Stored = Pooled;
      return Bytes;
    }
    Object &Vague = Host.discover(Gives);
    for (const Object *Each : Host.All.targets(Pooled))
      for (const Source &From : Each->Sources)
        Host.All.addSource(Vague, From);
    // `v.data()` or `m[key]` gives the same pointer when it is asked again.
    if (Made.Callee && !Made.Arguments.empty() &&
        (IsGetter || Made.Site->getRetDereferenceableBytes())) {
      std::vector<const void *> Key{Made.Callee};
      for (const Value Each : Made.Arguments)
        llvm::append_values(Key, Each.Base, Each.Number);
      if (const auto [Earlier, IsNew] = Run.Answers.try_emplace(Key, &Vague); !IsNew)
        Host.All.addSource(Vague, {Earlier->second->Id, 0});
    }
    return Host.address(Vague);
  }

  Interpreter &Run;
  Memory &Host;
  const Call &Made;
  Reach Given;
  llvm::SmallVector<Term> Related;
  /// The structs that the result may be one of.
  llvm::SmallVector<const Object *> Loud;
  /// Those that it gets as an array of numbers.
  llvm::SmallPtrSet<const Object *, 4> Numbers;
  bool Returned = false, IsGetter = true, HasBody = false;
  /// It may store the pointers that it was shown, or any that it can find.
  bool StoresShown = false, StoresAny = false;
  /// It may keep them, and write through them whenever code out of sight runs.
  bool Keeps = false;
  /// It may also store the pointers that it finds in a struct from outside.
  bool CopiesFields = false;
  /// For each class among the arguments, whether the first such argument may be written.
  llvm::StringMap<bool> IsWritten;
};

} // namespace

Value skipBodiless(Interpreter &Run, const Call &Made, Filling Gives) {
  Skip Skipped(Run, Made);
  const Routine *Callee = Made.Callee;
  Skipped.addUnknownCode(!Callee || Callee->IsLibrary || Callee->Kernel,
                         Callee && !Callee->isStandard());
  return Skipped.run(Gives);
}

Value skipBody(Interpreter &Run, const Call &Made) {
  defer(Run, Made);
  Skip Skipped(Run, Made);
  Skipped.addBody(*Made.Callee);
  if (Made.Callee->CallsUnknownCode)
    Skipped.addUnknownCode(/*IsLibrary=*/false, /*MayLaunch=*/false);
  return Skipped.run(Filling::Opaque);
}

Value skipIndirect(Interpreter &Run, const Call &Made, llvm::ArrayRef<Routine *> Others) {
  Skip Skipped(Run, Made);
  Skipped.addUnknownCode(/*IsLibrary=*/false, /*MayLaunch=*/true);
  for (Routine *Each : Others)
    if (Each->hasBody())
      Skipped.addBody(*Each);
  return Skipped.run(Filling::Opaque);
}

Value skipLost(Interpreter &Run, const Call &Made) {
  Skip Skipped(Run, Made);
  Skipped.addUnknownCode(/*IsLibrary=*/false, /*MayLaunch=*/true);
  Skipped.addLostCode();
  return Skipped.run(Filling::Opaque);
}

Path &pathTo(Session &Shared, const llvm::Argument &Parameter, bool IsDeferred) {
  const llvm::Function &Owner = *Parameter.getParent();
  auto ClassOf = [&](unsigned Index) {
    return Owner.getAttributes().getParamAttr(Index, attribute::Class);
  };
  const llvm::Attribute Class = ClassOf(Parameter.getArgNo());
  if (IsDeferred || !Class.isValid())
    return Shared.Links.root(llvm::formatv("{0} {1} {2}", static_cast<const void *>(&Owner),
                                           Parameter.getArgNo(), IsDeferred));
  // What one method leaves in its object, another finds there.
  const auto Earlier = llvm::count_if(llvm::seq(Parameter.getArgNo()),
                                      [&](unsigned I) { return ClassOf(I) == Class; });
  return Shared.Links.root(llvm::formatv("{0} {1}", Class.getValueAsString(), Earlier));
}

void addGlobalRoots(Interpreter &Run, Routine &Body, std::vector<std::pair<Path *, Value>> &Roots) {
  llvm::SetVector<const llvm::GlobalObject *> Named(llvm::from_range, Run.Program.allNamed(Body));
  Named.insert_range(Run.Program.DeviceVariables);
  for (const llvm::GlobalObject *Each : Named)
    if (const auto *Variable = llvm::dyn_cast<llvm::GlobalVariable>(Each);
        Variable && !Variable->isConstant())
      Roots.emplace_back(&Run.Shared.Links.root(Run.Program.keyOf(*Variable, Variable->getName())),
                         Run.Host.address(Run.objectOf(*Variable)));
}

static void loseKernels(Session &Shared, Routine &Body) {
  llvm::SetVector<Routine *> Reached;
  Reached.insert(&Body);
  for (size_t I = 0; I < Reached.size(); ++I)
    if (Reached[I]->Kernel)
      Shared.Deferred[Reached[I]] = true;
    else
      Reached.insert_range(
          llvm::make_filter_range(Reached[I]->Callees, std::mem_fn(&Routine::MayLaunch)));
  for (const llvm::GlobalObject *Each : Shared.Program.allNamed(Body))
    if (const auto *Named = llvm::dyn_cast<llvm::Function>(Each);
        Named && Shared.Program.routine(*Named).Kernel)
      Shared.Deferred[&Shared.Program.routine(*Named)] = true;
}

void defer(Interpreter &Run, const Call &Made) {
  if (!Made.Callee->MayLaunch)
    return;
  // Its kernels are checked only if they call some function of the user's by name.
  if (Made.Callee->isHousekeeping())
    return loseKernels(Run.Shared, *Made.Callee);
  Run.Shared.Deferred.try_emplace(Made.Callee);
  // A trial round of a loop has states that never occur, and the last round comes here again.
  if (Run.Trials > 0)
    return;
  if (Run.Host.IsTangled || Run.Shared.Deferred[Made.Callee]) {
    Run.Shared.Deferred[Made.Callee] = true;
    return;
  }
  std::vector<std::pair<Path *, Value>> Roots;
  for (const auto [Parameter, Given] : llvm::zip(Made.Callee->Code->args(), Made.Arguments))
    Roots.emplace_back(&pathTo(Run.Shared, Parameter, /*IsDeferred=*/true),
                       Parameter.getType()->isIntegerTy(64) && Given.Number
                           ? Run.Host.pointerIn(Cell{Given, PointerShape.Bytes})
                           : Given);
  addGlobalRoots(Run, *Made.Callee, Roots);
  try {
    llvm::SaveAndRestore Linking(
        Run.Host.Work.Limit, std::min(Run.Host.Work.Limit, Run.steps() + budget::HostLinkSteps));
    linkPaths(Run.Host, Run.Shared.Links, Roots);
  } catch (const Abandoned &) {
    Run.Shared.Deferred[Made.Callee] = true;
  }
}

} // namespace gpurace::frontend::host
