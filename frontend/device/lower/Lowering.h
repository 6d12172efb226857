// One pass over a kernel. Steps are visited in order, and a value is lowered when a step needs it,
// so the arithmetic on data, which is most of a kernel, costs nothing.
#pragma once

#include "frontend/device/lower/Anchors.h"
#include "frontend/device/lower/Flow.h"
#include "frontend/device/lower/Inputs.h"
#include "frontend/device/lower/Lower.h"
#include "frontend/device/lower/Uses.h"
#include "frontend/device/vocabulary/Sites.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

namespace gpurace::frontend {

/// How a load's value relates to that of another load at the same address.
enum class LoadClass { ReadOnly, Mutable, Fresh };

/// What all passes over one kernel share.
struct Study {
  Study(ir::Context &C, const llvm::Function &Source, const vocabulary::Sites &Ids,
        const ir::Launch &Launch, LowerOptions Options)
      : C(C), Source(Source), Ids(Ids), Launch(Launch), Options(std::move(Options)),
        Control(Source), Roles(Source, Control, Ids), Epochs(Control, !Launch.Aliases.empty()),
        Host(C) {}

  ir::Context &C;
  const llvm::Function &Source;
  const vocabulary::Sites &Ids;
  const ir::Launch &Launch;
  LowerOptions Options;
  Flow Control;
  Uses Roles;
  Anchors Epochs;
  HostValues Host;
  /// A load is read-only until a pass shows otherwise.
  llvm::DenseMap<const llvm::LoadInst *, LoadClass> Loads;
};

/// One iteration of a loop, or the body of the kernel.
struct Frame {
  const llvm::Loop *Source = nullptr;
  Frame *Parent = nullptr;
  /// In a probe the loop's own variables are placeholders, which shows how an iteration changes
  /// them. No step comes from a probe or from a frame inside one.
  bool IsProbe = false, InProbe = false;
  /// Counts on through all iterations of the loop around it. No step comes from it either.
  bool Unbroken = false;
  ir::Expr Counter;
  Frame *Probe = nullptr;
  llvm::DenseMap<ir::Expr, const llvm::PHINode *> Placeholders;
  /// The variables that are read as their step in the iteration before.
  llvm::DenseSet<const llvm::PHINode *> Unwound;
  llvm::DenseMap<const llvm::Loop *, Frame *> Children;
  llvm::DenseMap<const llvm::Value *, Number> Values;
  /// By node: whether it is reached from its dominator, from the header, and from the start.
  llvm::DenseMap<unsigned, ir::Expr> Chosen, Local, Guards;

  /// One conjunct of the condition for another iteration.
  struct Stay {
    ir::Expr Holds;
    /// That it held in all earlier iterations; and the same, given that it holds in this one.
    ir::Expr Before, Given;
  };
  llvm::SmallVector<Stay, 2> Stays;
  ir::Expr Continues, Last;
  /// What follows from the assumption that the loop ends.
  ir::Expr Ends;

  /// An inner loop that goes on where it stopped, and how often it has gone on before this
  /// iteration.
  struct Resumed {
    Frame *Whole = nullptr;
    ir::Expr Earlier;
  };
  llvm::DenseMap<const llvm::Loop *, Resumed> Resumes;
};

class Lowering {
public:
  explicit Lowering(std::shared_ptr<Study> Shared);

  /// Lowers every step.
  void run();
  /// Whether this pass took a load for more stable than it is. The next one will not.
  bool correctLoads();
  /// Whether the kernel states something of its inputs that the next pass can build on.
  bool refineInputs();
  /// Adds what is known of the unknowns that the steps use.
  void finish();
  ir::Kernel take() { return std::move(Out); }

private:
  // Values.cpp
  Number value(const llvm::Value *V, Frame &F);
  ir::Expr signedValue(const llvm::Value *V, Frame &F) { return Read.asSigned(value(V, F)); }
  ir::Expr unsignedValue(const llvm::Value *V, Frame &F) { return Read.asUnsigned(value(V, F)); }
  Number constant(const llvm::Constant &Value);
  Number compute(const llvm::Instruction &I, Frame &F);
  Number convert(const llvm::CastInst &Cast, Frame &F);
  Number address(const llvm::GEPOperator &Element, Frame &F);
  Number call(const llvm::CallInst &Call, Frame &F);
  Number operation(const llvm::CallInst &Call, vocabulary::Op Operation, Frame &F);
  Number readRegister(const llvm::CallInst &Call);
  Number surfaceLast(const llvm::CallInst &Call, Frame &F);
  unsigned widthOf(const llvm::Value *V) const;

  // Operators.cpp
  Number arithmetic(const llvm::BinaryOperator &I, Frame &F);
  Number shift(const llvm::BinaryOperator &I, const Number &A, Frame &F);
  ir::Expr compare(const llvm::ICmpInst &I, Frame &F);

  // Unknowns.cpp
  /// A symbol, with the operands that say what its value depends on.
  ir::Expr unknown(const llvm::Instruction &At, llvm::StringRef What, ir::Range Bounds,
                   llvm::ArrayRef<ir::Expr> Operands, unsigned Traits = 0);
  /// What `Values` vary by, but for the counter and placeholders of `Within`. Counters come first.
  llvm::SmallVector<ir::Expr, 6> dependence(llvm::ArrayRef<ir::Expr> Values,
                                            const Frame *Within = nullptr) const;
  /// The counters around a frame and the block's indices, followed by `More`.
  llvm::SmallVector<ir::Expr, 6> instance(const Frame &F, llvm::ArrayRef<ir::Expr> More = {}) const;
  Number fresh(const llvm::Instruction &I, llvm::StringRef What, Frame &F);
  Number pure(const llvm::Instruction &I, Frame &F, std::optional<ir::Range> Bounds = {});
  ir::Range boundsOf(const llvm::Value *V) const;
  Number ofType(const llvm::Value *V, ir::Expr Bits) const;
  /// Puts off working out what is known of an unknown until something is seen to use it.
  void explainLater(ir::Expr Value, const Frame &F, std::function<void(ir::Unknown &)> Explain);
  void explainUnknowns();

  // Guards.cpp
  Frame &frameOf(const llvm::BasicBlock *Block, Frame &Inner) const;
  Frame &childHolding(const llvm::BasicBlock *Block, Frame &Outer);
  ir::Expr taken(Edge Along, Frame &F);
  ir::Expr takenFrom(unsigned Dominator, Edge Along, Frame &F);
  ir::Expr chosen(unsigned Node, Frame &F);
  ir::Expr local(unsigned Node, Frame &F);
  ir::Expr guard(unsigned Node, Frame &F);
  ir::Expr guardOf(const llvm::Instruction &I, Frame &F);
  ir::Expr entered(Frame &F);
  Number merge(const llvm::PHINode &Phi, Frame &F);
  ir::Expr leftBefore(const llvm::Instruction &Barrier, Frame &F);

  // Iterations.cpp
  Frame &newFrame(const llvm::Loop &Source, Frame &Parent, ir::Int Most);
  Frame &child(const llvm::Loop &Source, Frame &Parent);
  ir::Expr continues(Frame &F);
  std::optional<ir::Int> mostIterations(Frame &F, bool &OnlyIfItEnds);
  void describeStays(Frame &F);
  ir::Expr closedLast(Frame &F);
  ir::Expr atExit(ir::Expr Value, Frame &F);

  // Recurrences.cpp
  class Recurrence;
  Number carried(const llvm::PHINode &Phi, Frame &F);

  // Resumed.cpp
  Frame::Resumed resumption(const llvm::Loop &Inner, Frame &Outer);
  std::optional<Number> resumed(const llvm::PHINode &Phi, Frame &F);

  // Memory.cpp
  struct Target {
    ir::Expr When;
    ir::Place At;
  };
  llvm::SmallVector<Target, 1> targets(ir::Expr Address);
  ir::Place placeOf(ir::Expr Address);
  Number load(const llvm::LoadInst &Load, Frame &F);
  Number readInput(const llvm::LoadInst &Load, const ir::Place &At, Frame &F);
  Number readMutable(const llvm::LoadInst &Load, const ir::Place &At, Frame &F);
  ir::Expr readCell(const llvm::LoadInst &Load, const ir::Place &At, const void *Epoch,
                    llvm::SmallVector<ir::Expr, 6> Operands);
  void explainBroadcast(ir::Expr Value, ir::SiteId Barrier, const ir::Place &At,
                        const llvm::LoadInst &Load, Frame &F);
  void addInnerSubscripts(ir::Access &To, const llvm::Value *Pointer, Frame &F);

  // Warps.cpp
  bool staysConverged(const llvm::CallInst &Call, Frame &F);
  ir::Sync collective(const ir::Step &Here, Frame &F);
  ir::Sync followed(const ir::Step &Here, Frame &F);
  bool trusts(const llvm::CallInst &Collective);
  Number shuffle(const llvm::CallInst &Call, Frame &F);
  unsigned agreeingLanes(const llvm::Value *V, Frame &F);
  std::optional<Number> butterfly(const llvm::Instruction &I, Frame &F);

  // Votes.cpp
  ir::Substitution inThread(ir::Expr Rank) const;
  Number vote(const llvm::CallInst &Call, Frame &F);
  Number countAtBarrier(const llvm::CallInst &Call, Frame &F);
  Number activeLanes(const llvm::CallInst &Call, Frame &F);
  const llvm::CallInst *laneSet(const llvm::Value *V, Frame &F);
  ir::Expr belongs(const llvm::CallInst &Lanes, Frame &F);
  ir::Expr partOf(const llvm::CallInst &Lanes, Frame &F, unsigned Part, ir::Range Bounds);
  ir::Expr firstLane(const llvm::CallInst &Lanes, Frame &F);
  ir::Substitution inFirstLane(const llvm::CallInst &Lanes, Frame &F);
  std::optional<Number> fromFirstActive(const llvm::CallInst &Shuffle, Frame &F);
  std::optional<Number> ballotPrefix(const llvm::CallInst &Count, Frame &F);
  ir::Expr byRankBits(ir::Expr Value) const;

  // Steps.cpp
  void visit(Frame &F, const ir::Loop *In);
  void visit(const llvm::Instruction &I, const ir::Step &Here, Frame &F);
  void visitBranch(const llvm::BranchInst &Branch, const ir::Step &Here, Frame &F);
  void visitAtomic(const llvm::Instruction &I, const ir::Step &Here, Frame &F);
  void visitOperation(const llvm::CallInst &Call, const ir::Step &Here, Frame &F);
  void visitSync(const llvm::CallInst &Call, const ir::Step &Here, Frame &F);
  void visitMatrix(const llvm::CallInst &Call, const ir::Step &Here, Frame &F);
  void addAccess(ir::Access New, const llvm::Value *Pointer, Frame &F, ir::Expr Shift = {});
  void addFact(const ir::Step &Here, ir::Expr Holds, bool Stated = true);
  void require(ir::Step Here, ir::Expr Holds, llvm::StringRef Otherwise);
  void addDeferredSteps();
  ir::Expr storedBy(const ir::Access &Write);
  void addValuesAndExits();

  std::shared_ptr<Study> Shared;
  ir::Context &C;
  const Flow &Control;
  ir::Kernel Out;
  Inputs Given;
  Reader Read;
  std::deque<Frame> Frames;
  unsigned Position = 0;
  /// Symbols that several places share, by what they stand for.
  using SymbolKey = std::tuple<const void *, const void *, const void *, uint64_t>;
  std::map<SymbolKey, const ir::Symbol *> Functions;
  std::map<unsigned, std::function<void(ir::Unknown &)>> Unexplained;
  /// The instructions whose value something needs.
  llvm::DenseSet<const llvm::Instruction *> Needed;
  /// Steps that only matter if their instruction's value does.
  std::vector<std::pair<ir::Step, Frame *>> Deferred;
  std::vector<std::pair<const llvm::LoadInst *, ir::Access>> Reads;
  llvm::DenseSet<const llvm::LoadInst *> PrivateLoads;
  /// The frames of the stores and syncs, whose `Stored` and `Left` are lowered last.
  llvm::DenseMap<ir::SiteId, Frame *> Homes;
};

/// For lock-step warps: notes on each access the arms of the kernel's forks that it lies in.
void findArms(const llvm::Function &Source, const vocabulary::Sites &Ids, const Flow &Control,
              ir::Kernel &Out);

} // namespace gpurace::frontend
