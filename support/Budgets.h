// Every limit on search and work. Past one, a verdict gets weaker or a report shorter: none turns
// into a proof. Each text completes "the limit of 8", and a node is one operator or operand of an
// expression. Include this only in .cpp files, so that a change to a row rebuilds little.
#pragma once

#include "support/Budget.h"

namespace gpurace::budget {

// ir
inline constexpr Budget Expressions{3'000'000, "expressions in a proof"};
inline constexpr Budget ProductTerms{4096, "terms in an expanded product"};
inline constexpr Budget RecombinedTerms{32, "terms of a sum in which to rejoin '/' and '%'"};
inline constexpr Budget DivisorChoiceSize{400, "nodes in a choice whose common divisor is sought"};
inline constexpr Budget ConstantChoiceSize{1000, "nodes in a choice between constants"};
inline constexpr Budget ComparedChoiceSize{1200, "nodes in a choice that is compared arm by arm"};
inline constexpr Budget BitRuns{9, "runs of equal bits in a constant mask"};
inline constexpr Budget WalkedSize{20'000, "nodes in a value that is taken apart"};
inline constexpr Budget PrintedNodes{2000, "printed nodes of an expression"};

// frontend/clang
inline constexpr Budget CompileRuns{5, "compilations of a file to recover from errors"};
inline constexpr Budget ErrorsShown{10, "errors shown for a file"};
inline constexpr Budget HostCacheMiB{1024, "MiB of compiled host code"};
inline constexpr Budget HeaderCacheMiB{4096, "MiB of precompiled headers"};

// frontend/host
inline constexpr Budget HostSteps{3'000'000, "instructions of host code from one entry point"};
inline constexpr Budget HostProgramSteps{30'000'000, "instructions of host code in all"};
inline constexpr Budget HostLaunchingSteps{1'000'000, "instructions in a call that may launch"};
inline constexpr Budget HostRepeatedSteps{2'000'000, "instructions in all calls of one function"};
inline constexpr Budget HostPathDepth{4, "pointers on the way to a buffer"};
inline constexpr Budget HostPathObjects{512, "objects in which links are looked for"};
inline constexpr Budget HostSideSteps{60'000, "instructions in a call that launches nothing"};
inline constexpr Budget HostLibrarySteps{15'000, "instructions in a library's own housekeeping"};
inline constexpr Budget HostLateSteps{240'000, "instructions from one entry point, past the total"};
inline constexpr Budget HostSources{8, "buffers that a pointer may lead to and still be listed"};
inline constexpr Budget HostSmallFunction{400, "instructions in a call that is always followed"};
inline constexpr Budget HostCallDepth{100, "nested calls in host code"};
inline constexpr Budget HostRecursion{3, "nested calls of one host function"};
inline constexpr Budget HostCallees{24, "functions that one pointer may call"};
inline constexpr Budget HostPasses{5, "passes that link the pointers of entry points"};
inline constexpr Budget HostRerunFactor{2, "times its first run for an entry point with links"};
inline constexpr Budget HostRerunSteps{1'500'000,
                                       "further instructions for an entry point with links"};
inline constexpr Budget HostLinkSteps{600'000, "steps to find the links that a call leaves"};
inline constexpr Budget HostLaunchingRounds{16, "unrolled iterations of a loop with a launch"};
inline constexpr Budget HostPlainRounds{256, "unrolled iterations of a host loop"};
inline constexpr Budget HostLoopCopies{256, "copies of a launch in unrolled loops"};
inline constexpr Budget HostLoopTrials{12, "trial rounds of a host loop"};
inline constexpr Budget HostCarriedCells{512, "cells of memory that a host loop changes"};
inline constexpr Budget HostLoopValues{6, "values that a loop's variable takes in turn"};
inline constexpr Budget HostLoopStates{24, "states that a loop's variables take in turn"};
inline constexpr Budget HostTermDepth{120, "levels in a value of the host"};
inline constexpr Budget HostTableValues{64, "values in a choice between constants of the host"};
inline constexpr Budget HostLinkingParts{8, "nodes in a fact that links a launch to an input"};
inline constexpr Budget HostRecentFacts{128, "earlier conditions that may decide a branch"};
inline constexpr Budget HostFillDepth{200, "layers of writes in an object of the host"};
inline constexpr Budget HostInitialCells{512, "integers in a variable's initialiser"};
inline constexpr Budget LaunchFields{256, "fields in a kernel's parameter"};
inline constexpr Budget LaunchCells{64, "cells of a buffer that a launch shows"};
inline constexpr Budget LaunchSlots{1024, "values that a launch shows"};
inline constexpr Budget LaunchSplits{48, "launches for the block sizes and buffers of one call"};
inline constexpr Budget LaunchArgumentSplits{12, "launches for the arguments of one call"};
inline constexpr Budget Launches{48, "launches of one kernel"};
inline constexpr Budget MergedFactSize{200, "nodes in a fact that covers several launches"};
inline constexpr Budget PointerDistanceSize{48, "nodes in the distance between two pointers"};
inline constexpr Budget SeparatedPairs{3, "pairs of pointers that a condition names"};
inline constexpr Budget CalleeFileRounds{3, "levels of files that are read for their callees"};

// frontend/device/normalise
inline constexpr Budget Instructions{400'000, "instructions in a kernel with its callees"};
inline constexpr Budget IndirectCallDepth{8, "nested calls through pointers"};
inline constexpr Budget SimplifyRounds{32, "levels of pointers to local variables"};
inline constexpr Budget UnrollRounds{24, "rounds of unrolling"};
inline constexpr Budget UnrolledTrips{65, "iterations of an unrolled loop"};
inline constexpr Budget UnrolledInstructions{30'000, "instructions after unrolling"};
inline constexpr Budget SplitCopyBytes{256, "bytes in a copy that is followed by field"};
inline constexpr Budget Rings{16, "rings whose stage and phase are counted"};
inline constexpr Budget RingStates{20'000, "states of a ring's stage and phase"};
inline constexpr Budget PtxRegisters{1024, "registers in one PTX declaration"};

// frontend/device/lower
inline constexpr Budget Accesses{100'000, "accesses in a kernel"};
inline constexpr Budget LoopDepth{32, "nested loops"};
inline constexpr Budget Refinements{5, "passes that narrow the inputs' ranges"};
inline constexpr Budget PointerTargets{64, "objects that one pointer may point into"};
inline constexpr Budget TableEntries{256, "entries of a constant table"};
inline constexpr Budget SubscriptChoices{4, "nested choices in a subscript"};
inline constexpr Budget MultipliedTerms{96, "terms in a product of two values"};
inline constexpr Budget ProductDegree{6, "variables multiplied together"};
inline constexpr Budget TileElements{8192, "elements in a block's tile"};
inline constexpr Budget UnknownOperands{6, "operands of a value that is not followed"};
inline constexpr Budget UnknownOperandSize{40, "nodes in an operand of a value not followed"};
inline constexpr Budget ExplainedDepth{3, "levels of facts on values that are not followed"};
inline constexpr Budget ShuffledSize{120, "nodes in a shuffled value"};
inline constexpr Budget ForwardedSize{4000,
                                      "nodes in a value that is read back from shared memory"};
inline constexpr Budget ForwardedStores{8, "stores to the cell that a load reads back"};
inline constexpr Budget ScanTrips{1025, "iterations of a loop in a scan"};
inline constexpr Budget ScanWork{4'000'000, "steps to follow the scans of a kernel"};
inline constexpr Budget CounterBound{1 << 20, "iterations in a loop's constant bound"};
inline constexpr Budget ListedIterations{66, "iterations that are listed one by one"};
inline constexpr Budget ListedConditionSize{8000, "nodes in a listed loop condition"};
inline constexpr Budget ListedStates{67, "listed values of a loop variable"};
inline constexpr Budget ListedStateSize{80, "nodes in a listed value of a loop variable"};
inline constexpr Budget LinkedVariables{6, "loop variables that depend on each other"};
inline constexpr Budget UpdateTests{8, "conditions in a loop variable's update"};
inline constexpr Budget UpdateChoiceSize{4000, "nodes in a conditional update in a loop"};
inline constexpr Budget StepEquationSize{400, "nodes in a loop variable's step equation"};
inline constexpr Budget PlainStep{1 << 16, "as a loop variable's constant step"};
inline constexpr Budget WideningRounds{5, "rounds to find a loop variable's range"};

// solver
inline constexpr Budget ReduceRounds{40, "rounds of simplifying a query"};
inline constexpr Budget BoundingTerms{8, "terms in a sum that bounds its variables"};
inline constexpr Budget CofactorTerms{4, "terms in a stride"};
inline constexpr Budget CellSize{16, "bytes by which a stride may miss a row's length"};
inline constexpr Budget Pivots{300, "simplex pivots"};
inline constexpr Budget Monomials{160, "products with lemmas in a query"};
inline constexpr Budget LemmaFactors{4, "factors in a product with lemmas"};
inline constexpr Budget FactorBound{4096, "as a factor's bound in a lemma"};
inline constexpr Budget ExtentProbes{32, "comparisons of an index with an extent"};
inline constexpr Budget LiteralProbes{64, "comparisons tested in a round of learning"};
inline constexpr Budget RemainderPairs{4, "pairs of remainders compared in a round of learning"};
inline constexpr Budget LearningRounds{16, "rounds of learning in a case"};
inline constexpr Budget Cases{1500, "cases in a query"};
inline constexpr Budget LinearCases{150, "cases in a linear query"};
inline constexpr Budget GuessedSplits{7, "nested case splits"};
inline constexpr Budget CaseWork{3'000'000, "steps of case splitting in a query"};
inline constexpr Budget BriefCaseWork{250'000, "steps of case splitting in a brief try"};
inline constexpr Budget FailedQueries{2, "queries with products that Z3 fails on in a kernel"};
inline constexpr Budget FailedModels{2, "witnesses that Z3 fails to find in a kernel"};
inline constexpr Budget Z3Calls{48, "calls to Z3 in a query"};
inline constexpr Budget Z3CallsBeforeWhole{2, "cases given to Z3 before the whole query"};
inline constexpr Budget Z3CaseWork{150'000, "steps of Z3 on one case"};
inline constexpr Budget Z3QueryWork{600'000, "steps of Z3 on a whole query"};
inline constexpr Budget Z3ModelWork{300'000, "steps of Z3 for a witness"};
inline constexpr Budget Z3Milliseconds{20'000, "ms in one call to Z3"};
inline constexpr Budget BitVectorWidth{72, "bits in a bit-vector of a bitwise query"};
inline constexpr Budget CheapBitVectorWidth{40, "bits in a bit-vector of any other query"};
inline constexpr Budget SpeltBits{12, "bits of a bitwise operation on integers"};
inline constexpr Budget GlanceWork{30'000, "steps of a first local search"};
inline constexpr Budget LocalSearchWork{400'000, "steps of local search in a query"};
inline constexpr Budget WitnessSearchWork{1'500'000, "steps of local search for a witness"};
inline constexpr Budget LocalSearchMoves{10, "variables tried in a step of local search"};
inline constexpr Budget LocalSearchRestart{120, "steps of local search before a restart"};
inline constexpr Budget SmallSize{1200, "as a size in a search for a small model"};

// analysis
inline constexpr Budget FactRounds{3, "rounds of adding facts to a query"};
inline constexpr Budget FactUses{56, "values whose facts are added to a query"};
inline constexpr Budget StatedFacts{64, "stated facts in a query"};
inline constexpr Budget LaunchFactSize{70, "nodes in a fact from host code"};
inline constexpr Budget SideFactSize{6, "nodes in a host fact on other variables"};
inline constexpr Budget NearbySyncs{12, "syncs examined in an access's own iteration"};
inline constexpr Budget AdjacentSyncs{4, "syncs examined in a neighbouring iteration"};
inline constexpr Budget Relays{3, "barriers tried as a relay"};
inline constexpr Budget RelayThreads{4, "threads tried as a relay"};
inline constexpr Budget Hops{3, "links in a chain of synchronisation"};
inline constexpr Budget EarlierWaits{5, "waits examined for an asynchronous copy"};
inline constexpr Budget GuardPeriod{32, "iterations in the period of a sync's guard"};
inline constexpr Budget BarriersOfSite{32, "barriers that one statement may name"};
inline constexpr Budget WriterDigits{6, "splits of an index in the search for a cell's writer"};
inline constexpr Budget ListedWrites{40'000, "writes that are listed one by one"};
inline constexpr Budget WrittenRuns{64, "separate runs of bytes that one statement writes"};
inline constexpr Budget WaitChains{600, "chains of waits searched for a deadlock"};
inline constexpr Budget Acquires{8, "reads of flags before an access"};
inline constexpr Budget FollowedAcquires{48, "acquires followed for a pair of accesses"};
inline constexpr Budget FlagWriters{8, "statements that write a flag"};
inline constexpr Budget CounterWriters{4, "statements that advance a counter or a turn"};
inline constexpr Budget UpdateInstructions{200, "instructions searched for what a store adds to"};
inline constexpr Budget Enumerators{64, "values of an enum that are listed"};
inline constexpr Budget Strides{4, "open strides in an index"};
inline constexpr Budget StrideOrders{6, "orders of the strides tried for a condition"};
inline constexpr Budget ConditionMultiple{4096, "as the divisor in a condition"};
inline constexpr Budget ConditionChoices{4, "divisibility conditions tried for a race"};
inline constexpr Budget HostCases{16, "choices of the host that a condition is held against"};
inline constexpr Budget WrongConditions{2'000'000, "steps on conditions that are tried in vain"};

// verify
inline constexpr Budget BlockSizes{5, "block sizes tried where none is given"};
inline constexpr Budget RacesBeforeSizes{4, "races noted before block sizes are tried"};
inline constexpr Budget CandidatesOfFinding{3, "candidates run for one finding"};
inline constexpr Budget UnconfirmedOnObject{12, "candidates on one object that no run shows"};
inline constexpr Budget UnconfirmedBesideDefect{3, "such candidates beside a defect"};
inline constexpr Budget WorkAfterFinding{8'000'000, "steps of search after the first finding"};
inline constexpr Budget ThoroughCandidates{3, "candidates that get more than one witness"};
inline constexpr Budget PipelineWitnesses{3, "witnesses for a candidate in a pipeline"};
inline constexpr Budget GuessSteps{8'000'000, "steps of runs beside a barrier that is not counted"};
inline constexpr Budget ShortRunSteps{600'000, "steps in a short run"};
inline constexpr Budget MediumRunSteps{3'000'000,
                                       "steps in a run beside a defect or an approximation"};
inline constexpr Budget LongRunSteps{30'000'000, "steps in a run"};
inline constexpr Budget RunBlocks{64, "blocks in a run"};
inline constexpr Budget InputsShown{8, "inputs shown for a witness"};

// runtime-check
inline constexpr Budget StepsForFacts{2'000'000, "steps to check stated facts after a race"};
inline constexpr Budget SkippingRunSteps{6'000'000, "steps in a run that skips loops"};
inline constexpr Budget SkippingKernelSteps{12'000'000, "steps in a kernel's runs that skip loops"};
inline constexpr Budget UnskippedTrips{32, "iterations of a loop that no run skips"};
inline constexpr Budget CountedTrips{64, "iterations counted to show that a loop ends"};
inline constexpr Budget LoopBoundDepth{8, "operations in the bound of a skipped loop"};
inline constexpr Budget SteeredAtomics{4096, "atomics whose order a replay steers"};
inline constexpr Budget PointerProbes{512, "cells of a buffer searched for a pointer"};
inline constexpr Budget RecentDepartures{8, "threads compared on leaving a barrier"};
inline constexpr Budget CasSeedDepth{8, "operations between a read and its CAS"};
inline constexpr Budget CasSeedUsers{64, "uses of a read that may seed a CAS"};
inline constexpr Budget ComparedBytes{1 << 24, "bytes of a buffer compared after a replay"};

// report
inline constexpr Budget ListedNames{8, "names in a list"};
inline constexpr Budget NameBytes{80, "bytes in a name with template arguments"};
inline constexpr Budget ContextBytes{160, "bytes of a line on each side of an expression"};
inline constexpr Budget ContextLines{3, "source lines on each side of a site"};
inline constexpr Budget PictureSteps{4, "steps and cells drawn on each side of a site"};
inline constexpr Budget PictureThreads{2, "threads drawn on each side of a witness's"};
inline constexpr Budget PictureEvents{5000, "events of a thread kept for a picture"};

// project and support
inline constexpr Budget SourceMiB{64, "MiB for a source file"};
inline constexpr Budget MemoryGiB{8, "GiB of memory"};
inline constexpr Budget ResultCacheMiB{512, "MiB of cached results"};
inline constexpr Budget CompileSeconds{600, "seconds to compile a file"};
inline constexpr Budget BundleSeconds{60, "seconds to write a bundle's PTX"};
inline constexpr Budget ReplaySeconds{120, "seconds to replay a bundle"};
inline constexpr Budget OptionFileDepth{8, "nested option files and forwarded flags"};
inline constexpr Budget FormulaTokens{1000, "tokens in a formula"};
inline constexpr Budget SweepCombinations{100'000, "combinations in a sweep"};
inline constexpr Budget SweepJobs{4096, "combinations that pass in a sweep"};

// repair and lsp
inline constexpr Budget RepairAttempts{6, "edits tried on a file for its notes"};
inline constexpr Budget LargeFileRepairAttempts{2, "edits tried on a large file for its notes"};
inline constexpr Budget SmallFileKernels{24, "kernels in a file that is not large"};
inline constexpr Budget FixAttempts{200, "edits tried on a file by --fix"};
inline constexpr Budget EditorAttempts{24, "edits tried on a file in an editor"};

} // namespace gpurace::budget
