#include "repair/Candidates.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace {
namespace {

using Kind = Statement::Kind;

constexpr StringRef WarpSync = "__syncwarp();";

/// The flag by which an OpenCL barrier orders the memory that a race is on.
StringRef fenceFlagFor(const report::Finding &F) {
  return F.InSharedMemory ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
}

/// Code with one of these works a warp at a time, so a warp's sync is tried first.
constexpr StringRef WarpWords[] = {"__shfl", "__ballot", "__syncwarp", "volatile",
                                   "tiled_partition"};

/// The name of the same operation for the whole device. Empty when there is none.
StringRef widened(StringRef Word) {
  if (Word == "thread_scope_block")
    return "thread_scope_device";
  bool IsScoped = (Word.starts_with("atomic") || Word.starts_with("__threadfence")) &&
                  Word.consume_back("_block");
  return IsScoped ? Word : "";
}

class Proposer {
public:
  Proposer(const report::Finding &F, Editor &Source, unsigned WarpSize)
      : F(F), Source(Source), WarpSize(WarpSize) {
    for (auto [Site, List] : zip(F.Sites, Paths))
      for (const ir::Frame &Frame : reverse(Site.Frames))
        if (StatementPath Path = Source.pathTo(Frame.Where); Path.size() > 1) {
          if (Functions.insert(Path.front()))
            addGaps(*Path.front());
          List.push_back(std::move(Path));
        }
  }

  std::vector<Candidate> run() {
    if (Paths[0].empty() || Paths[1].empty())
      return {};
    if (!F.isRace()) {
      // Not the call of a helper that holds the barrier, since that would move its other work too.
      for (unsigned Site : {0, 1})
        for (Candidate &Hoist : hoists(Source.pathTo(F.where(Site)), Source))
          add(std::move(Hoist));
      return std::move(Found);
    }
    if (IsOpenCl) {
      if (F.Sites[0].By.Block == F.Sites[1].By.Block) {
        widenFlags();
        addBarriers();
      }
    } else if (F.Sites[0].By.Block != F.Sites[1].By.Block) {
      widenScopes();
      addFences();
      makeAtomic();
    } else {
      awaitCopies();
      if (F.where(0).Line == F.where(1).Line) {
        addFences();
        makeAtomic();
      }
      addBarriers();
      addFences();
    }
    return std::move(Found);
  }

private:
  void addGaps(const Statement &S) {
    for (auto [Index, Part] : enumerate(S.Parts)) {
      if (S.Is == Kind::Block)
        Gaps.push_back({&S, Index});
      addGaps(Part);
    }
  }

  void add(Candidate New) {
    if (none_of(Found, [&](const Candidate &Old) { return Old.Fix.Edits == New.Fix.Edits; }))
      Found.push_back(std::move(New));
  }

  void keepOffHost(const Statement &Inside, std::vector<report::Edit> &Assertions) const {
    if (!IsOpenCl)
      Assertions.push_back(assertDeviceOnly(Inside, Source));
  }

  /// A barrier may stand between the two already, and name only the other memory.
  void widenFlags() {
    const StringRef Wanted = fenceFlagFor(F);
    const auto IsFlag = [](const TextToken &T) {
      return T.Text.starts_with("CLK_") && T.Text.ends_with("_MEM_FENCE");
    };
    const auto [First, Last] = F.lines();
    std::vector<const Statement *> Barriers;
    for (Gap At : Gaps)
      if (const Statement &S = At.next(); S.isSync() && S.All.front().Text.ends_with("barrier") &&
                                          !S.mentions(Wanted) && any_of(S.All, IsFlag))
        Barriers.push_back(&S);
    const auto Beyond = std::ranges::stable_partition(Barriers, [&](const Statement *S) {
      return First.Line <= Source.start(*S).Line && Source.start(*S).Line <= Last.Line;
    });
    // Any other can only help from another iteration or function, and each try costs a check.
    for (const Statement *S :
         ArrayRef(Barriers).take_front(Barriers.size() - Beyond.size() + Paths[0].size() - 1)) {
      const StringRef Flag = find_if(S->All, IsFlag)->Text;
      add({{Source.start(*S),
            formatv("Add '{0}' to the barrier", Wanted),
            formatv("adding '{0}' to this barrier removes the race", Wanted),
            {Source.replace(Flag.take_back(0), (" | " + Wanted).str())}}});
    }
  }

  void addStatement(StringRef Text, Gap At, std::optional<Gap> AlsoAt = std::nullopt) {
    report::Repair Fix{Source.start(At), formatv("Add '{0}'", Text), "", {Source.insert(At, Text)}};
    std::vector<report::Edit> Assertions;
    keepOffHost(*At.Block, Assertions);
    // Only a cooperative group's `sync` is known to do nothing else.
    if (StringRef Group = Text; Group.consume_back(".sync();"))
      Assertions.push_back(compileAt(At, Group + ".thread_rank();", Source));
    std::string Places = "here";
    if (AlsoAt) {
      keepOffHost(*AlsoAt->Block, Assertions);
      Fix.Edits.push_back(Source.insert(*AlsoAt, Text));
      Fix.Title += " twice";
      Places += formatv(" and on line {0}", Source.start(*AlsoAt).Line);
    }
    Fix.Message = formatv("adding '{0}' {1} removes the race", Text, Places);
    add({std::move(Fix), std::move(Assertions), Text.contains("sync") || Text.contains("barrier")});
  }

  void widenScopes() {
    for (const Statement *Body : Functions) {
      report::Repair Fix{{},
                         "Widen the scope to the device",
                         "widening this scope to the device removes the race"};
      for (const TextToken &Token : Body->All)
        if (StringRef Wider = widened(Token.Text); !Wider.empty())
          Fix.Edits.push_back(Source.replace(Token.Text, Wider.str()));
      if (!Fix.Edits.empty()) {
        Fix.Where = Fix.Edits.front().Where;
        add({std::move(Fix)});
      }
    }
  }

  /// A fence only orders beside an atomic: before one that releases, after one that acquires.
  void addFences() {
    std::vector<Gap> Releases, Acquires;
    for (Gap At : Gaps) {
      const Statement &S = At.next();
      Tokens Own = S.Is == Kind::Simple || S.Parts.empty() || S.Parts.front().Is != Kind::Block
                       ? S.All
                       : S.Condition;
      if (none_of(Own, [](const TextToken &T) { return T.Text.starts_with("atomic"); }))
        continue;
      Releases.push_back(At);
      bool Enters = S.Is == Kind::If && !S.Parts.empty() && S.Parts.front().Is == Kind::Block;
      Acquires.push_back(Enters ? Gap{&S.Parts.front(), 0} : Gap{At.Block, At.Index + 1});
    }
    // Within a block, a barrier is the cheaper order.
    if (Releases.empty() || (F.Sites[0].By.Block == F.Sites[1].By.Block && Releases.size() < 2))
      return;
    constexpr StringRef Fence = "__threadfence();";
    for (Gap At : concat<Gap>(reverse(Releases), Acquires))
      addStatement(Fence, At);
    addStatement(Fence, Acquires.front(), Releases.back());
  }

  void makeAtomic() {
    for (auto [Site, List] : zip(F.Sites, Paths))
      if (Site.Does == ir::Action::Write)
        if (std::optional<Candidate> Atomic = atomicUpdate(*List.back().back(), Source))
          add(std::move(*Atomic));
  }

  void awaitCopies() {
    constexpr StringRef Copy = "__pipeline_memcpy_async", Commit = "__pipeline_commit",
                        Wait = "__pipeline_wait_prior";
    if (!Paths[0].back().back()->mentions(Copy) && !Paths[1].back().back()->mentions(Copy))
      return;
    auto Commits =
        make_filter_range(Gaps, [&](Gap At) { return At.next().All.front().Text == Commit; });
    // A wait covers only the groups that were committed before it.
    for (auto [Block, Index] : Commits)
      if (const Statement &Late = Block->Parts[Index];
          Index != 0 && Block->Parts[Index - 1].All.front().Text == Wait &&
          !holdsDirective(Tokens(Block->Parts[Index - 1].All.begin() - 1, Late.All.end())))
        add({{Source.start(Block->Parts[Index - 1]),
              "Commit before the wait",
              "committing here, before the wait, removes the race",
              {Source.insert({Block, Index - 1}, textOf(Late.All)), Source.remove(Late)}}});
    for (auto [Block, Index] : Commits)
      addStatement(Wait.str() + "(0);", {Block, Index + 1});
  }

  /// The syncs to try, likeliest first: one that the code has already, such as `tile.sync();`.
  std::vector<StringRef> syncs() const {
    if (IsOpenCl)
      return {BlockSync};
    std::vector<StringRef> Syncs;
    for (Gap At : Gaps)
      if (StringRef Text = textOf(At.next().All);
          At.next().All.size() == 6 && Text.ends_with(".sync();") && !is_contained(Syncs, Text))
        Syncs.push_back(Text);
    bool ByWarp = false;
    for (const Statement *Body : Functions)
      ByWarp |= any_of(WarpWords, [&](StringRef Word) { return Body->mentions(Word); });
    append_values(Syncs, ByWarp ? WarpSync : StringRef(BlockSync),
                  ByWarp ? StringRef(BlockSync) : WarpSync);
    if (warpOf(0) != warpOf(1))
      erase(Syncs, WarpSync);
    return Syncs;
  }

  struct Places {
    /// Places between the earlier access and the later one, and between the later one and the
    /// earlier one of the next iteration.
    std::vector<Gap> Between, Around;
    /// A sync stands between the two already, so the race is likely between iterations.
    bool IsSynced = false;
    /// The `if` that holds both, if it has no `else` and stands directly in a block.
    const Statement *Branch = nullptr;
  };

  Places places() const {
    Places At;
    for (auto [A, B] : zip(Paths[0], Paths[1])) {
      size_t Shared = std::ranges::mismatch(A, B).in1 - A.begin();
      std::optional<Gap> First = gapBefore(A, Shared), Second = gapBefore(B, Shared);
      // A barrier costs least in the outermost loop.
      for (size_t I = 1; I < Shared; ++I)
        if (A[I - 1]->Is == Kind::Loop && A[I]->Is == Kind::Block)
          At.Around.push_back({A[I], A[I]->Parts.size()});
      if (A == B)
        continue;
      if (!First || !Second)
        break;
      auto [Early, Late] = std::minmax(First->Index, Second->Index);
      const Statement *Block = First->Block;
      At.Between = {{Block, Late}, {Block, Early + 1}};
      At.IsSynced = any_of(ArrayRef(Block->Parts).slice(Early, Late - Early),
                           [](const Statement &S) { return S.isSync(); });
      // A `continue` can jump over the end of the body.
      if (!At.Around.empty())
        At.Around.push_back({Block, Late + 1});
      if (Shared >= 2 && A[Shared - 2]->Is == Kind::If && A[Shared - 2]->Parts.size() == 1 &&
          gapBefore(A, Shared - 2))
        At.Branch = A[Shared - 2];
      break;
    }
    return At;
  }

  void addBarriers() {
    // No barrier separates two threads that run one statement at once.
    bool IsOneStore = F.Kind == ir::FindingKind::WriteWriteRace && F.Sites[0].Id == F.Sites[1].Id;
    Places At = places();
    if (IsOneStore && At.Around.empty())
      return;
    for (StringRef Sync : syncs()) {
      for (Gap Place :
           At.IsSynced ? concat<Gap>(At.Around, At.Between) : concat<Gap>(At.Between, At.Around))
        addStatement(Sync, Place);
      if (!At.Between.empty() && !At.Around.empty())
        addStatement(Sync, At.Between.front(), At.Around.back());
    }
    if (At.Branch)
      if (auto Split = splitBranch(*At.Branch, At.Between.front(), BlockSync, Source)) {
        Split->Fix.Title = formatv("Split the branch around '{0}'", BlockSync);
        Split->Fix.Message =
            formatv("closing the branch here for a '{0}' removes the race", BlockSync);
        keepOffHost(*At.Branch, Split->Assertions);
        add(std::move(*Split));
      }
    // One lane may arrive at a barrier for its whole warp, which then needs a `__syncwarp()`.
    if (!IsOpenCl && At.Between.empty() && Paths[0] != Paths[1])
      for (const std::vector<StatementPath> &List : reverse(Paths))
        if (std::optional<Gap> Own = gapBefore(List.back(), List.back().size() - 1))
          for (size_t Index : {Own->Index + 1, Own->Index})
            addStatement(WarpSync, {Own->Block, Index});
  }

  unsigned warpOf(unsigned Site) const {
    const ir::Dim3 &Thread = F.Sites[Site].By.Thread, &Size = F.Replay.BlockDim;
    return (Thread[0] + Size[0] * (Thread[1] + Size[1] * Thread[2])) / WarpSize;
  }

  const report::Finding &F;
  Editor &Source;
  unsigned WarpSize;
  const bool IsOpenCl = F.Speaks == ir::Dialect::OpenCl;
  const std::string BlockSync =
      IsOpenCl ? ("barrier(" + fenceFlagFor(F) + ");").str() : "__syncthreads();";
  /// For each site, the statement of each of its frames in this file, the kernel's first.
  std::array<std::vector<StatementPath>, 2> Paths;
  /// The functions on the way to either access, and the gap before each of their statements.
  SetVector<const Statement *> Functions;
  std::vector<Gap> Gaps;
  std::vector<Candidate> Found;
};

} // namespace

std::vector<Candidate> candidates(const report::Finding &F, Editor &Source,
                                  const ir::Target &Machine) {
  if (F.Kind == ir::FindingKind::IndexOverflow)
    return widenings(F.where(), Source);
  if (F.Sites.size() != 2 || !(F.isRace() || F.Kind == ir::FindingKind::BarrierDivergence))
    return {};
  return Proposer(F, Source, Machine.WarpSize).run();
}

} // namespace gpurace
