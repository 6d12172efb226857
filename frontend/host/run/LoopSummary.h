// Runs one round of a loop from a state that covers the start of every round. That state is found
// by trial: whatever a round changes is made more general, until nothing new changes.
#pragma once

#include "frontend/host/run/Interpreter.h"
#include "frontend/host/run/LoopForms.h"

#include "llvm/Support/SaveAndRestore.h"

#include <set>

namespace gpurace::frontend::host {

/// Moves the other edges to `Leaving`.
Edges takeBackEdges(const llvm::Loop &Code, Edges All, Edges &Leaving);

class LoopSummary {
public:
  /// Remembers the present state. The writes from now on are the first guess at what a round
  /// changes.
  LoopSummary(Interpreter &Run, const llvm::Loop &Code, llvm::ArrayRef<Value> Phis, bool Launches);
  Edges run();

private:
  /// A phi, or a scalar in memory, that a round may change.
  struct Carried {
    Shape Form;
    Value First, AtStart, Next;
    /// For a pointer: the tables that its base has been seen to be, and the symbol that picks one.
    llvm::SmallVector<Term, 2> Bases;
    Term Which = nullptr;
    /// For a pointer that has no such list: a vague object with all its values as sources.
    Object *Vague = nullptr;
  };
  /// An object and an offset in it, or 0 and the number of a phi; and the size.
  using Place = std::tuple<int64_t, int64_t, int64_t>;

  /// The bytes of an object that a round may change in other ways.
  struct Forgotten {
    llvm::SmallVector<Span, 1> Parts;
    Loss How{.KeepsPointers = true};
    bool IsCopiedTo = false;
    /// As the last trial left them, and the fills that stood for them at its start.
    std::shared_ptr<Contents> AtEnd;
    llvm::SmallVector<Fill *, 1> Fills;
  };

  bool isOld(const Object &Target) const { return Target.Born < Start && !Target.Ended; }
  void runRound();
  /// These return whether the start of a round had to change.
  bool generalise();
  bool cover(const Write &Made);
  bool carry(Place At, Shape Form);
  bool widen(Carried &Cell);
  bool widenPointer(Carried &Cell);
  bool followVague();
  void start(Carried &Cell, Value First);
  void makeVague(Carried &Cell);
  /// False if some pointer had to become vague, so that more trials are due.
  bool refine(bool &IsWorthARound);
  void conclude();

  Interpreter &Run;
  Memory &Host;
  Terms &Pool;
  const llvm::Loop &Code;
  llvm::SmallVector<Value, 2> FirstPhis;
  bool Launches;
  const State Entry;
  const unsigned Start;
  const int64_t FirstNewId;
  const size_t Arrived;
  llvm::SaveAndRestore<unsigned> Watching;

  std::map<Place, Carried> Cells;
  std::map<int64_t, Forgotten> Lost;
  bool ChangesRetained = false, ChangesVague = false;
  /// What the vague pointers have been seen to lead to, and which of them together.
  std::set<std::vector<int64_t>> Leads;
  Term History, AtExit;

  /// Of the last round.
  size_t FirstWrite;
  unsigned Retentions = 0, Checked = 0;
  Epochs AtStart;
  Edges Leaving;
  llvm::SmallVector<Value, 2> NextPhis;
  std::vector<Term> Checks;
};

} // namespace gpurace::frontend::host
