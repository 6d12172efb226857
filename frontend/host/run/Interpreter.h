// Runs host code from one entry point on symbolic values, over all its paths at once.
#pragma once

#include "frontend/host/Code.h"
#include "frontend/host/launches/Arrival.h"
#include "frontend/host/memory/Paths.h"
#include "frontend/host/run/Arithmetic.h"

namespace gpurace::frontend::host {

/// What all runs over one program share.
struct Session {
  explicit Session(llvm::ArrayRef<const Unit *> Units) : Program(Units) {}

  Code Program;
  Terms Pool;
  Paths Links;
  /// The functions that are to be read apart from their callers, and the kernels that code out of
  /// sight may start. True where any two of their pointers may overlap.
  llvm::MapVector<Routine *, bool> Deferred;
  /// Those that other files may get the address of.
  llvm::SetVector<Routine *> Exported;
  /// Those that were too much work to follow, and that work for those which may launch.
  llvm::DenseSet<const Routine *> Costly;
  llvm::DenseMap<const Routine *, uint64_t> Spent;
  /// The links that some entry point leaves could not be listed.
  bool IsTangled = false;
  /// Kernels whose cluster is set apart from their launches.
  llvm::DenseSet<const Routine *> Clustered;
  /// The launches of a kernel that was not found.
  llvm::SetVector<const llvm::Instruction *> Unresolved;
  /// Other files may have changed the variables that they can name.
  bool HasOtherFiles = true;
  /// Work may be recorded now and run later, on other contents.
  bool HasGraphs = false;
  /// Where `Interpreter::Configuration` holds the limit on a kernel's dynamic shared memory.
  int64_t sharedLimitAt(const Routine &Kernel) {
    return 8 * SharedLimits.try_emplace(&Kernel, SharedLimits.size() + 1).first->second;
  }
  llvm::DenseMap<const Routine *, int64_t> SharedLimits;
  bool SetsAttributes = Program.mentions("cudaFuncSetAttribute") ||
                        Program.mentions("cuFuncSetAttribute") ||
                        Program.mentions("cuKernelSetAttribute");
  bool HasSymbolAddresses = Program.mentions("cudaGetSymbolAddress");
  uint64_t Steps = 0;
};

/// Where control goes from a block.
struct Edge {
  enum class Kind { Jump, Return, Unwind };
  Kind Is = Kind::Jump;
  const llvm::BasicBlock *To = nullptr;
  State At;
  /// For the phis of `To`, or the function's result.
  llvm::SmallVector<Value, 2> Values;
};
using Edges = std::vector<Edge>;

/// A call, with its arguments. `Site` is null for an entry point.
struct Call {
  const llvm::CallBase *Site = nullptr;
  Routine *Callee = nullptr;
  llvm::SmallVector<Value, 4> Arguments;
};

struct Activation {
  Routine *Body;
  const Flow *Blocks;
  const llvm::Instruction *At = nullptr;
  llvm::DenseMap<const llvm::Value *, Value> Values{};
  llvm::SmallVector<Object *, 4> Locals;
  /// What was passed for `...`.
  llvm::ArrayRef<Value> More;
  /// The paths on which a statement that did not compile returns.
  Edges Lost;
};

class Interpreter {
public:
  Interpreter(Session &Shared, bool IsMain);

  // Values.cpp

  Value operand(const llvm::Value *Of);
  /// The operand as a scalar of its type, if it has one.
  Value scalar(const llvm::Value *Of);
  Object &objectOf(const llvm::GlobalObject &Global);
  Value unknown(llvm::Type *Type, llvm::ArrayRef<Term> Related = {});
  int64_t sizeOf(llvm::Type *Type) const;
  /// The bytes of the array or field that an address is derived from. With `OfArray`, only those of
  /// an array with a subscript that is no constant.
  Span extentOf(const llvm::Value *Address, bool OfArray);
  /// Numbers the line that is running, for `Value::Copied`.
  Term line();
  const llvm::Instruction *lineOf(int64_t Number) const { return Lines[Number - 2]; }
  /// Numbers a kernel for `Fill::LeftBy`, anew in each call of the entry point.
  unsigned markOf(const Routine &Kernel) {
    return Marks.try_emplace({&Kernel, Calls}, Marks.size() + 1).first->second;
  }

  // Instructions.cpp and Blocks.cpp

  Value execute(const llvm::Instruction &Step);
  /// Runs a function's blocks, or one round of a loop. `Gaps` gets those of its tests for an exit.
  Edges runRegion(const llvm::Loop *Region, llvm::ArrayRef<Value> Phis,
                  llvm::SmallVectorImpl<int64_t> *Gaps = nullptr);
  /// Joins some paths to one place, and makes that the present state.
  llvm::SmallVector<Value, 2> arriveBy(llvm::MutableArrayRef<Edge> Paths);

  // Calls.cpp

  Value call(const llvm::CallBase &Site);
  /// Runs a function's body. It may throw `Abandoned`.
  Value enter(const Call &Made, uint64_t Allowance);
  Value invoke(const Call &Made);
  /// Runs `Arm` where the condition holds, and returns the state in which it does not.
  State fork(Term Condition, llvm::function_ref<void()> Arm);
  /// Adds a path on which the running call throws, with no known value.
  void mayThrow();

  Activation &frame() { return *Frames.back(); }
  uint64_t steps() const { return Host.Work.Spent; }
  bool isInHurry() const { return steps() > Deadline; }

  Session &Shared;
  Code &Program;
  Terms &Pool;
  Memory Host;
  Arithmetic Compute;
  llvm::SmallVector<Activation *> Frames;
  std::vector<Arrival> Arrivals;
  /// The states in which the running call throws, and how many calls around it would catch that.
  std::vector<State> Thrown;
  unsigned Catchers = 0;
  /// Hold the exception in flight, the innermost `<<<>>>`, and which kernel was launched last.
  Object *Exception, *Configuration, *LastLaunch;
  /// The buffers to which a kernel may have left a pointer in a device variable.
  llvm::SetVector<Object *> Stashed;
  bool HasLaunched = false;
  /// A library has been given a function, and may call it at any time.
  bool HasCallbacks = false;
  /// Counts the calls of the entry point.
  unsigned Calls = 0;
  /// Some program makes this call of the entry point.
  bool IsCertain = true;
  std::vector<ShapeLemma> Lemmas;
  /// The fields of two tensors that may be one, as `x` and `x.contiguous()` may.
  std::vector<std::pair<Value, Value>> SameTensors;
  /// What a call that was skipped gave, by its callee and arguments.
  std::map<std::vector<const void *>, Object *> Answers;
  /// Of strings, by their bytes and their offsets.
  llvm::DenseMap<std::pair<const Fill *, Term>, Term> Lengths;

  /// Of loops: how many around here are being summarised, and how many of those are in a trial;
  /// how often the unrolled ones repeat this code; and those that are known to need a summary.
  unsigned Summaries = 0, Trials = 0, Copies = 1;
  llvm::DenseMap<const llvm::Loop *, std::vector<Write>> LongLoops;

private:
  Value constant(const llvm::Constant &Given);
  void initialise(Contents &Held, int64_t Offset, const llvm::Constant &Given, bool WithIntegers);
  Value element(const llvm::GEPOperator &Address);
  Value load(const llvm::LoadInst &Load);
  Value land(const llvm::LandingPadInst &Pad);
  void runBlock(const llvm::BasicBlock &Block, const llvm::Loop *Region, Edges &Out,
                llvm::SmallVectorImpl<int64_t> *Gaps);
  void branch(const llvm::Instruction &Last, Edges &Out);
  void jump(const llvm::BasicBlock &From, const llvm::BasicBlock &To, Edges &Out);
  Value callIndirect(Call Made);
  bool catches(const llvm::InvokeInst &Site) const;

  bool IsMain, DestructorsLaunch;
  uint64_t Deadline = UINT64_MAX;
  llvm::DenseMap<const llvm::GlobalObject *, Object *> Globals;
  std::vector<const llvm::Instruction *> Lines;
  llvm::DenseMap<const llvm::Instruction *, unsigned> LineNumbers;
  llvm::DenseMap<std::pair<const Routine *, unsigned>, unsigned> Marks;
};

/// Runs a loop from the present state, and returns the paths that leave it.
Edges runLoop(Interpreter &Run, const llvm::Loop &Code, llvm::ArrayRef<Value> Phis);

} // namespace gpurace::frontend::host
