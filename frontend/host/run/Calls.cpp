// Which calls are followed, and into what.
#include "frontend/host/run/Interpreter.h"

#include "frontend/host/library/Library.h"
#include "frontend/host/run/DeviceVariables.h"
#include "frontend/host/run/Skipping.h"
#include "support/Budgets.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::frontend::host {

void Interpreter::mayThrow() {
  if (Catchers == 0)
    return;
  Host.Now = fork(Host.choice(), [&] {
    Host.forget(*Exception, {}, {});
    Thrown.push_back(Host.leave());
  });
}

Value Interpreter::enter(const Call &Made, uint64_t Allowance) {
  const llvm::Function &Body = *Made.Callee->Code;
  Activation Frame{Made.Callee, &Program.flowOf(*Made.Callee)};
  if (Frame.Blocks->IsIrreducible)
    throw Abandoned();
  llvm::SaveAndRestore Soon(Deadline, std::min(Deadline, steps() + Allowance));
  llvm::SaveAndRestore Hard(Host.Work.Limit, std::min(Host.Work.Limit, steps() + 2 * Allowance));
  llvm::SaveAndRestore Named(Host.Here);
  for (const auto [Parameter, Given] : llvm::zip(Body.args(), Made.Arguments)) {
    Value &Own = Frame.Values[&Parameter] = Given;
    if (Parameter.hasByValAttr()) {
      const Term Size = Pool.constant(sizeOf(Parameter.getParamByValType()));
      Own = Host.address(*Frame.Locals.emplace_back(&Host.create(Filling::Undefined, Size)));
      Host.copy(Own, HasLaunched ? asKernelsLeftIt(*this, Given, Size) : Given, Size);
    }
  }
  Frame.More =
      llvm::ArrayRef(Made.Arguments).drop_front(std::min(Body.arg_size(), Made.Arguments.size()));
  Frames.push_back(&Frame);
  const llvm::scope_exit Left([&] { Frames.pop_back(); });
  Edges Out = runRegion(nullptr, {});
  for (Object *Local : Frame.Locals)
    Local->Ended = true;
  const auto Unwinding = std::ranges::stable_partition(
      Out, [](const Edge &Each) { return Each.Is == Edge::Kind::Return; });
  const size_t Returns = Out.size() - Unwinding.size();
  if (!Unwinding.empty() && Catchers > 0) {
    arriveBy(llvm::MutableArrayRef(Out).drop_front(Returns));
    Thrown.push_back(Host.leave());
  }
  const llvm::SmallVector<Value, 2> Result =
      arriveBy(llvm::MutableArrayRef(Out).take_front(Returns));
  for (Object *Local : Frame.Locals)
    Host.end(*Local);
  return Result.empty() ? Value() : Result.front();
}

Value Interpreter::invoke(const Call &Made) {
  Routine &Callee = *Made.Callee;
  if (const std::optional<Value> Result = callLibrary(*this, Made))
    return *Result;
  if (!Callee.hasBody() && Callee.Kernel)
    launchElsewhere(*this, Callee);
  if (!Callee.hasBody())
    return skipBodiless(*this, Made);
  const bool IsSmall = Program.isSmall(Callee);
  // A recursion on constants, such as a table's, launches nothing and soon ends.
  const uint64_t MostNested = budget::HostRecursion * (Callee.MayLaunch ? 1 : 4);
  auto Nested = [&] {
    return static_cast<uint64_t>(
        llvm::count_if(Frames, [&](Activation *F) { return F->Body == &Callee; }));
  };
  if (!IsSmall && (isInHurry() || Shared.Costly.contains(&Callee) || Callee.walksNodes() ||
                   Frames.size() >= budget::HostCallDepth || Nested() >= MostNested))
    return skipBody(*this, Made);

  const uint64_t Start = steps(), Allowance = Callee.MakesTensorMap     ? budget::HostLaunchingSteps
                                              : Callee.isHousekeeping() ? budget::HostLibrarySteps
                                              : Callee.MayLaunch        ? budget::HostLaunchingSteps
                                                                        : budget::HostSideSteps;
  if (IsSmall)
    return enter(Made, Allowance);
  const State Before = Host.Now;
  const size_t Arrived = Arrivals.size();
  const auto Judge = llvm::scope_exit([&] {
    const auto Taken = steps() - Start;
    if (Callee.MayLaunch)
      Shared.Spent[&Callee] += Taken;
    if (Taken > Allowance || Shared.Spent.lookup(&Callee) > budget::HostRepeatedSteps)
      Shared.Costly.insert(&Callee);
  });
  try {
    return enter(Made, Allowance);
  } catch (const Abandoned &) {
    Host.Now = Before;
    Arrivals.resize(Arrived);
    Thrown.clear();
    return skipBody(*this, Made);
  }
}

Value Interpreter::callIndirect(Call Made) {
  const Value Target = scalar(Made.Site->getCalledOperand());
  Edges Returns;
  std::vector<State> Throwing;
  auto Run = [&](Term When, llvm::function_ref<Value()> Callee) {
    Host.Now = fork(When, [&] {
      const Value Result = Callee();
      llvm::append_range(Throwing, std::exchange(Thrown, {}));
      if (Host.Now.Reached)
        Returns.push_back({Edge::Kind::Return, nullptr, Host.leave(), {Result}});
    });
  };
  auto Follow = [&](Term When, Routine &Callee) {
    Made.Callee = &Callee;
    Run(When, [&] { return invoke(Made); });
  };
  const llvm::SmallVector<Object *, 2> Targets = Host.All.targets(Target);
  llvm::SmallSetVector<Routine *, 4> Likely;
  bool IsKnown = true;
  for (Object *Each : Targets) {
    IsKnown &= Each->Function != nullptr;
    if (Each->Function)
      Follow(Pool.make(Op::Equal, Target.Base, Each->Id), Program.routine(*Each->Function));
    for (const Source &From : Each->Sources)
      if (const llvm::Function *Named = Host.All[From.Id].Function)
        Likely.insert(&Program.routine(*Named));
  }
  if (!IsKnown && Host.Now.Reached) {
    // Where the pointer's sources name no function, it may be any of its type or its virtual slot.
    const llvm::ArrayRef<Routine *> All = Program.candidates(*Made.Site);
    Likely.remove_if([&](Routine *Each) { return !llvm::is_contained(All, Each); });
    if (Likely.empty())
      Likely.insert_range(
          llvm::make_filter_range(All, [](Routine *Each) { return Each->MayLaunch; }));
    for (Routine *Each : Likely)
      if (Likely.size() <= budget::HostCallees || Each->Kernel)
        Follow(Host.choice(), *Each);
      else
        defer(*this, {Made.Site, Each, Made.Arguments});
    Made.Callee = nullptr;
    Run(Pool.constant(1), [&] {
      return skipIndirect(*this, Made, llvm::filter_to_vector(All, [&](Routine *Each) {
        return Likely.size() > budget::HostCallees || !Likely.contains(Each);
      }));
    });
  }
  const llvm::SmallVector<Value, 2> Result = arriveBy(Returns);
  Thrown = std::move(Throwing);
  return Result.empty() ? Value() : Result.front();
}

Value Interpreter::call(const llvm::CallBase &Site) {
  Call Made{&Site, Program.callee(Site)};
  for (const llvm::Value *Each : Site.args()) {
    Value Given = operand(Each);
    // `step(a, a)` links two pointers.
    if (Given.Base && frame().Body->isUsers() && !Given.Base->is(0) &&
        llvm::any_of(Made.Arguments, [&](Value Other) { return Other == Given; }))
      Given.Copied = line();
    Made.Arguments.push_back(Given);
  }
  if (Made.Callee)
    return invoke(Made);
  return Site.isInlineAsm() ? skipBodiless(*this, Made) : callIndirect(std::move(Made));
}

} // namespace gpurace::frontend::host
