// Puts the prover's verdict on one kernel beside what runs of it show.
#pragma once

#include "fuzz/CrossCheck.h"
#include "ir/Finding.h"
#include "ir/Settings.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <map>

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::fuzz {

enum class Fault {
  None,
  /// `verified`, although a run shows a fault, or the launch cannot start.
  WrongVerified,
  /// The prover or a run found a defect in a kernel that is free of it by construction.
  WrongDefect,
  /// Z3 has a model of a formula that the solver found unsatisfiable.
  WrongUnsat,
  /// A signal, no end, or a lowered kernel that breaks an invariant of the IR.
  Crash,
  /// Proved, but the interpreter could not run it, so nothing checked the proof.
  NotRun,
  /// It is proved in one language, and a defect in another where it means the same.
  Disagrees,
};

struct Trial {
  Fault Wrong = Fault::None;
  ir::Verdict Outcome = ir::Verdict::Unknown;
  /// Some run had legal inputs and came to an end.
  bool Ran = false;
  /// What a run showed, what crashed, or why the prover did not decide.
  std::string Detail;
  /// For a probe, the index `p` that the other block writes; see `Program::ProbeMiss`.
  std::optional<int64_t> Cell;
  CrossCheckResult Z3;

  bool isDecided() const {
    return Outcome != ir::Verdict::Possible && Outcome != ir::Verdict::Unknown;
  }
};

struct Subject {
  const llvm::Function &Kernel;
  ir::Launch Launch;
  ir::Settings Rules;
  /// What the interpreter runs.
  std::vector<ir::Witness> Inputs;
  /// The kinds of fault that it is free of by construction.
  ir::KindSet Absent = 0;
  /// No condition excuses a fault on these inputs, and the interpreter should follow each run.
  bool IsStrict = false;
  bool CannotStart = false;
};

/// Few enough that a kernel which never ends costs little.
constexpr uint64_t OracleSteps = 1'000'000;

struct Limits {
  unsigned Jobs = 1;
  /// The prover's, in seconds for a kernel.
  double Timeout = 5;
  /// Z3's, for one formula.
  unsigned Z3Work = 0;
};

using Judge = llvm::function_ref<Trial(const Subject &)>;

/// Tries each in a child process, so that a crash is a result.
std::vector<Trial> tryEach(size_t Count, const Limits &Within,
                           llvm::function_ref<Trial(size_t, Judge)> Try);

class Summary {
public:
  void add(const Trial &Result);
  /// Of a kernel's verdict in CUDA with that in another language.
  void addComparison(bool AreEqual) {
    ++Compared;
    Equal += AreEqual;
  }
  bool hasFault() const { return Faults.size() > Faults.count(Fault::None); }
  /// The commonest causes of no decision, then one line of counts.
  void print(llvm::raw_ostream &Out, llvm::StringRef Noun) const;

private:
  unsigned Count = 0, Decided = 0, Ran = 0, Checked = 0, Confirmed = 0, Compared = 0, Equal = 0;
  std::map<ir::Verdict, unsigned> Verdicts;
  std::map<Fault, unsigned> Faults;
  std::map<std::string, unsigned> Causes;
};

llvm::StringRef name(Fault Wrong);

} // namespace gpurace::fuzz
