#include "frontend/host/run/LoopSummary.h"

#include "support/Budgets.h"

namespace gpurace::frontend::host {
namespace {

/// The offset of a place that stands for a whole forgotten object.
constexpr int64_t WholeObject = INT64_MIN;

} // namespace

LoopSummary::LoopSummary(Interpreter &Run, const llvm::Loop &Code, llvm::ArrayRef<Value> Phis,
                         bool Launches)
    : Run(Run), Host(Run.Host), Pool(Run.Pool), Code(Code), FirstPhis(Phis), Launches(Launches),
      Entry(Host.Now), Start(Pool.tick()), FirstNewId(Host.All.nextId()),
      Arrived(Run.Arrivals.size()), Watching(Host.Watched, Start), History(Pool.constant(1)),
      AtExit(History), FirstWrite(Host.Journal.size()) {}

void LoopSummary::start(Carried &Cell, Value First) {
  Cell.First = Cell.AtStart = First;
  if (!First.Base) {
    Cell.AtStart = Host.unknown(Cell.Form);
    return;
  }
  Cell.Bases = {First.Base};
}

bool LoopSummary::carry(Place At, Shape Form) {
  const auto [Known, IsNew] = Cells.try_emplace(At, Carried{Form});
  if (!IsNew)
    return false;
  Object &Holder = Host.All[std::get<0>(At)];
  llvm::SaveAndRestore AtEntry(Host.Now, Entry);
  start(Known->second, Host.load(Host.address(Holder, std::get<1>(At)), Form));
  return true;
}

bool LoopSummary::cover(const Write &Made) {
  if (Made.Target >= Host.All.nextId() || !isOld(Host.All[Made.Target]))
    return false;
  if (Made.Form && Cells.size() < budget::HostCarriedCells)
    return carry({Made.Target, Made.Bytes.Begin, Made.Form->Bytes}, *Made.Form);
  if (Made.Form && Cells.contains({Made.Target, Made.Bytes.Begin, Made.Form->Bytes}))
    return false;
  Forgotten &Bytes = Lost[Made.Target];
  bool Changed = Bytes.How.KeepsPointers && !Made.KeepsPointers;
  Bytes.How.KeepsPointers &= Made.KeepsPointers;
  Bytes.IsCopiedTo |= Made.IsCopy;
  if (llvm::none_of(Bytes.Parts, [&](Span Old) { return Old.contains(Made.Bytes); })) {
    constexpr size_t FewParts = 8;
    if (Bytes.Parts.size() < FewParts)
      Bytes.Parts.push_back(Made.Bytes);
    else
      Bytes.Parts = {Span()};
    Changed = true;
  }
  return Changed;
}

void LoopSummary::runRound() {
  Host.Now = Entry;
  Run.Arrivals.resize(Arrived);
  if (ChangesRetained)
    Host.forgetRetained();
  else if (ChangesVague)
    Host.Now.Epoch.Vague = Pool.tick();
  for (auto &[Id, Bytes] : Lost) {
    Bytes.Fills.clear();
    for (const Span Part : Bytes.Parts)
      if (Fill *With = Host.overwrite(Host.All[Id], Part, Bytes.How,
                                      Bytes.How.KeepsPointers ? nullptr : Bytes.AtEnd))
        Bytes.Fills.push_back(With);
  }
  llvm::SmallVector<Value, 2> Phis = FirstPhis;
  for (auto &[At, Cell] : Cells) {
    const auto [Id, Offset, Size] = At;
    if (Cell.Vague) {
      Object &Now = Host.discover(Filling::Opaque);
      for (const Source &Each : Cell.Vague->Sources)
        Host.All.addSource(Now, Each);
      Cell.AtStart = Host.address(Now);
    }
    if (Id == 0)
      Phis[Offset] = Cell.AtStart;
    else
      Host.restore(Host.All[Id], Offset, Size, Cell.AtStart);
  }
  FirstWrite = Host.Journal.size();
  Retentions = Host.Retentions;
  AtStart = Host.Now.Epoch;
  Host.assume(History);
  Checked = Host.Now.Guard.size();
  Leaving.clear();
  Edges Back = takeBackEdges(Code, Run.runRegion(&Code, Phis), Leaving);
  NextPhis = Run.arriveBy(Back);
  Checks = Host.Now.Guard.conjuncts(Checked);
}

void LoopSummary::makeVague(Carried &Cell) {
  Cell.Vague = &Host.discover(Filling::Opaque);
  const bool IsAligned = Cell.AtStart.Number == Cell.First.Number;
  Host.All.derive(*Cell.Vague, Host.as(Cell.First, PointerShape), IsAligned);
  for (const Term Base : Cell.Bases)
    Host.All.derive(*Cell.Vague, {Cell.First.Number, Base}, IsAligned);
  Host.All.derive(*Cell.Vague, Cell.Next, IsAligned);
}

bool LoopSummary::widenPointer(Carried &Cell) {
  if (Cell.Vague) {
    Host.All.derive(*Cell.Vague, Cell.Next, /*IsAligned=*/true);
    return false;
  }
  const size_t Known = Cell.Bases.size();
  TermSet Parts;
  Parts.insert(Cell.Next.Base);
  bool IsListed = true;
  for (size_t I = 0; I < Parts.size(); ++I)
    if (!isInvariant(Parts[I], Start))
      Parts.insert_range(llvm::drop_begin(Parts[I]->Operands));
    else if (!llvm::all_of(Host.All.targets({nullptr, Parts[I]}),
                           [&](Object *T) { return T->Born < Start; }))
      IsListed = false;
    else if (!llvm::is_contained(Cell.Bases, Parts[I]))
      Cell.Bases.push_back(Parts[I]);
  const bool OffsetVaried = Cell.AtStart.Number != Cell.First.Number;
  const bool OffsetVaries = OffsetVaried || Cell.Next.Number != Cell.First.Number;
  if (OffsetVaries && !OffsetVaried)
    Cell.AtStart.Number = Pool.symbol(Op::Opaque, {}, Host.Here);
  if (!IsListed || Cell.Bases.size() > budget::HostLoopValues) {
    makeVague(Cell);
    return true;
  }
  if (Cell.Bases.size() == Known)
    return OffsetVaries && !OffsetVaried;
  Cell.Which =
      Pool.symbol(Op::Opaque, {0, std::ssize(Cell.Bases) - 1}, {.InLoop = true, .IsGuess = true});
  Cell.AtStart.Base = pick(Pool, Cell.Which, Cell.Bases);
  if (const Term Copied = Cell.Next.Copied)
    Cell.AtStart.Copied = Pool.constant(Copied->Table.back());
  return true;
}

bool LoopSummary::widen(Carried &Cell) {
  if (!Cell.AtStart.Base && !Cell.Next.Base)
    return false;
  Cell.Next = Host.as(Cell.Next, PointerShape);
  if (Cell.AtStart.Base)
    return widenPointer(Cell);
  Cell.Form = PointerShape;
  start(Cell, Host.as(Cell.First, PointerShape));
  widenPointer(Cell);
  return true;
}

/// The objects that a round makes are new in each trial, so a trial has shown nothing new when the
/// vague pointers lead to no further old object, and no further set of them to one new object.
bool LoopSummary::followVague() {
  std::map<int64_t, std::vector<int64_t>> Reachers;
  llvm::SetVector<Object *> Made;
  const size_t Known = Leads.size();
  auto Follow = [&](int64_t Holder, int64_t Offset, llvm::SmallVector<Value> Work) {
    llvm::SmallDenseSet<int64_t, 8> Seen;
    auto Meet = [&](Object &Target, bool IsAligned) {
      if (Target.Ended || !Seen.insert(Target.Id).second)
        return;
      Host.Work.add(1);
      if (Target.Id < FirstNewId)
        Leads.insert({Holder, Offset, Target.Id, IsAligned});
      else
        llvm::append_values(Reachers[Target.Id], Holder, Offset);
      if (Target.Born >= Start && Target.Is == Object::Kind::Own) {
        Made.insert(&Target);
        Host.survey(*Host.contentsOf(Target), {},
                    [&](const Sighting &Inside) { Work.push_back(Inside.Pointer); });
      }
    };
    while (!Work.empty())
      for (Object *Target : Host.All.targets(Work.pop_back_val())) {
        if (Target->Sources.empty())
          Meet(*Target, true);
        for (const Source &From : llvm::to_vector(Target->Sources))
          Meet(Host.All[From.Id], From.At.has_value());
      }
  };
  for (const auto &[At, Cell] : Cells)
    if (Cell.Vague)
      Follow(std::get<0>(At), std::get<1>(At), {Host.address(*Cell.Vague)});
  for (const auto &[Id, Bytes] : Lost) {
    std::map<int64_t, llvm::SmallVector<Value>> Inside;
    for (const Span Part : Bytes.How.KeepsPointers ? llvm::ArrayRef<Span>() : Bytes.Parts)
      Host.survey(*Bytes.AtEnd, Part, [&](const Sighting &Seen) {
        Inside[Seen.Offset.value_or(WholeObject)].push_back(Seen.Pointer);
      });
    for (const auto &[Offset, Pointers] : Inside)
      Follow(Id, Offset, Pointers);
  }
  for (std::vector<int64_t> &Places : llvm::make_second_range(Reachers))
    Leads.insert(std::move(Places));
  for (Object *Each : Made)
    Host.generalise(*Each);
  return Leads.size() > Known;
}

bool LoopSummary::generalise() {
  if (!Host.Now.Reached)
    return false;
  bool Changed = Host.Retentions != Retentions;
  Changed |= Host.Now.Epoch.Retained != AtStart.Retained && !std::exchange(ChangesRetained, true);
  Changed |= Host.Now.Epoch.Vague != AtStart.Vague && !std::exchange(ChangesVague, true);
  for (const Write &Made : std::vector(Host.Journal.begin() + FirstWrite, Host.Journal.end()))
    Changed |= cover(Made);
  std::set<Place> Done;
  // A struct that is copied whole shows its fields only as they are read.
  for (size_t Before = SIZE_MAX; Before != Done.size();) {
    Before = Done.size();
    for (const auto &[Id, Bytes] : Lost)
      for (const Fill *Each :
           Bytes.IsCopiedTo ? llvm::ArrayRef(Bytes.Fills) : llvm::ArrayRef<Fill *>())
        for (const auto &[Offset, Size, Kind] : llvm::to_vector(llvm::make_first_range(Each->Made)))
          if (Offset->isConstant())
            Changed |= cover({Id,
                              {Offset->Min, Offset->Min + Size},
                              Shape{static_cast<Shape::Kind>(Kind), Size}});
    for (auto &[At, Cell] : Cells)
      if (const auto [Id, Offset, Size] = At; Done.insert(At).second) {
        Cell.Next =
            Id == 0 ? NextPhis[Offset] : Host.load(Host.address(Host.All[Id], Offset), Cell.Form);
        Cell.Next = Cell.Next.isUndefined() ? Cell.AtStart : Host.as(Cell.Next, Cell.Form);
        Changed |= widen(Cell);
      }
  }
  for (auto &[Id, Bytes] : Lost) {
    Bytes.AtEnd = Host.contentsOf(Host.All[Id]);
    anyPath(*Bytes.AtEnd->Rest, [&](const Fill &Rest) {
      Changed |= Rest.LeftBy && !Bytes.How.LeftBy;
      Bytes.How.LeftBy = Bytes.How.LeftBy ? Bytes.How.LeftBy : Rest.LeftBy;
      Changed |= Rest.IsSet && !std::exchange(Bytes.How.IsSet, true);
      return false;
    });
  }
  return followVague() || Changed;
}

bool LoopSummary::refine(bool &IsWorthARound) {
  if (!Host.Now.Reached)
    return true;
  std::vector<LoopVariable> Variables;
  std::vector<Carried *> Owners;
  for (Carried &Cell : llvm::make_second_range(Cells)) {
    if (Cell.Vague || Cell.Form.Is == Shape::Kind::Real)
      continue;
    if (Cell.AtStart.Number != Cell.First.Number && Cell.AtStart.Number->isSymbol())
      Variables.push_back({Cell.AtStart.Number, Cell.First.Number, Cell.Next.Number});
    if (Cell.Which)
      Variables.push_back({Cell.Which, Cell.First.Base, Cell.Next.Base, Cell.Bases});
    Owners.resize(Variables.size(), &Cell);
  }
  const LoopForms Found =
      solveLoop(Pool, Variables, Checks, Start, Host.Here.Where,
                Code.isLoopExiting(Code.getHeader()) && !Code.isLoopLatch(Code.getHeader()));
  bool IsComplete = true;
  for (const auto [Variable, Owner, Form] : llvm::zip_equal(Variables, Owners, Found.Forms))
    if (!Form && !Variable.Bases.empty()) {
      makeVague(*Owner);
      IsComplete = false;
    }
  if (!IsComplete)
    return false;
  const bool HasResults =
      llvm::any_of(Leaving, [](const Edge &Each) { return Each.To && !Each.Values.empty(); }) ||
      Cells.size() > FirstPhis.size();
  for (const auto [Variable, Owner, Form] : llvm::zip_equal(Variables, Owners, Found.Forms))
    if (Form) {
      (Variable.Bases.empty() ? Owner->AtStart.Number : Owner->AtStart.Base) = Form;
      IsWorthARound |= HasResults || !Variable.Bases.empty();
    }
  History = Found.History;
  AtExit = Found.AtExit;
  return true;
}

/// Keeps what saves the next visit a trial, and what the loop's results depend on.
void LoopSummary::conclude() {
  if (Run.Summaries == 1) {
    Run.LongLoops.clear();
  } else {
    std::vector<Write> &Writes = Run.LongLoops[&Code] = {};
    for (const auto &[Id, Bytes] : Lost)
      for (const Span Part : Bytes.Parts)
        Writes.push_back({Id, Part, std::nullopt, Bytes.How.KeepsPointers, Bytes.IsCopiedTo});
    for (const auto &[At, Cell] : Cells)
      if (const auto [Id, Offset, Size] = At; Id != 0)
        Writes.push_back({Id, {Offset, Offset + Size}, Cell.Form});
  }
  const TermSet Tested = Checks.empty() ? TermSet() : symbolsOf(Checks.front());
  TermSet Inputs = Tested;
  for (const Carried &Cell : llvm::make_second_range(Cells))
    if (Tested.contains(Cell.AtStart.Number))
      Inputs.insert(Cell.First.Number);
  for (const Carried &Cell : llvm::make_second_range(Cells))
    for (const Term Whole : {Cell.AtStart.Number, Cell.AtStart.Base})
      for (const Term Symbol : Whole ? symbolsOf(Whole) : TermSet())
        if (Symbol->Born > Start && Symbol->From.InLoop) {
          Symbol->From.Until = Pool.tick();
          if (Symbol == Cell.AtStart.Number && Symbol->Kind == Op::Opaque) {
            Symbol->Related.assign(Inputs.begin(), Inputs.end());
            Symbol->Related.push_back(Cell.First.Number);
          }
        }
}

Edges LoopSummary::run() {
  llvm::SaveAndRestore Named(Host.Here);
  llvm::SaveAndRestore Nested(Run.Summaries, Run.Summaries + 1);
  Host.Here.InLoop = true;
  const Origin Outside = Host.Here;
  std::vector<Write> Guesses(Host.Journal.begin() + FirstWrite, Host.Journal.end());
  llvm::append_range(Guesses, Run.LongLoops.lookup(&Code));
  ChangesRetained = Host.Now.Reached && Host.Now.Epoch.Retained != Entry.Epoch.Retained;
  Host.Now = Entry;
  for (const auto [Index, Phi] : llvm::enumerate(Code.getHeader()->phis())) {
    const std::optional<Shape> Form = shapeOf(Phi.getType());
    if (!Form)
      throw Abandoned();
    Host.Here.Where = Run.frame().Body->IsLibrary ? Outside.Where : &Phi;
    start(Cells[{0, Index, Form->Bytes}] = {*Form}, Host.as(FirstPhis[Index], *Form));
  }
  Host.Here = Outside;
  for (const Write &Made : Guesses)
    cover(Made);

  // The launches of a trial are thrown away, so only the last round needs their values.
  bool IsWorthARound = Launches && Run.Trials == 0;
  {
    llvm::SaveAndRestore InTrial(Run.Trials, Run.Trials + 1);
    unsigned Trials = 0;
    do {
      if (++Trials > budget::HostLoopTrials)
        throw Abandoned();
      runRound();
      Host.Here = Outside;
    } while (generalise() || !refine(IsWorthARound));
  }
  if (IsWorthARound) {
    runRound();
    for (Edge &Each : Leaving)
      Each.At.Guard.add(Pool, AtExit);
  }
  Host.leave();
  conclude();
  return std::move(Leaving);
}

} // namespace gpurace::frontend::host
