// The check that each byte of shared memory whose value matters is written before it is read.
#include "analysis/Writers.h"
#include "analysis/checks/Check.h"
#include "analysis/conditions/Ranges.h"
#include "ir/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Effort;

namespace {

bool usesOldValue(const Access &A) {
  return !A.Writes ||
         (A.isAtomic() && A.Atomic != Update::Store && (A.Atomic != Update::Exchange || A.Result));
}

class FirstWrites {
public:
  explicit FirstWrites(const CheckContext &In)
      : In(In), Q(In.Q), K(In.K), Indices(Q, FindingKind::UninitialisedRead) {
    IsInStep =
        In.Rules.seeksRaces() && !In.Order.barriers().warpSyncs() &&
        llvm::none_of(K.Syncs, [](const Sync &S) { return S.At.In || S.Is == Sync::Kind::Named; });
    for (const Access &A : K.Accesses)
      if (A.Writes && !usesOldValue(A) && A.At.In->Where == Space::Shared && !A.At.Owner)
        addWrite(A);
  }

  void run() {
    const bool HasShared =
        llvm::any_of(K.Objects, [](const Object &Each) { return Each.Where == Space::Shared; });
    for (const Access &A : K.Accesses) {
      // The deadlock check covers an mbarrier that is not set up.
      if (!usesOldValue(A) || In.Sink.trusts(A.Site) || A.At.In->IsScratch ||
          (A.isAtomic() && llvm::any_of(K.Syncs, [&](const Sync &S) { return S.Site == A.Site; })))
        continue;
      if (A.Matters && A.Matters.isFalse())
        continue;
      if (A.At.Owner)
        In.Sink.stopped(A.Site, "a read of another block's memory, whose writes are not followed");
      else if (A.At.In->Untraced && HasShared)
        In.Sink.stopped(
            A.Site, "a read that may be of shared memory, through a pointer that is not traced");
      else if (A.At.In->Where == Space::Shared && In.Sink.cares(A.Site, A.Site))
        check(A);
    }
    llvm::append_range(In.Result.Conditions, Indices.conditions());
  }

private:
  /// The arms of `if (inside) s[t] = x; else s[t] = 0;` count as one write.
  void addWrite(const Access &A) {
    const auto Other = llvm::find_if(llvm::reverse(Writes), [&](const Access *Each) {
      return Each->At.In == A.At.In && Each->At.Offset == A.At.Offset && Each->Size == A.Size &&
             Each->In == A.In;
    });
    const Expr Either = IsInStep && Other != Writes.rend() ? (*Other)->Guard | A.Guard : A.Guard;
    if (Either != A.Guard)
      Merged.emplace_back(A).Guard = Either;
    Writes.push_back(Either != A.Guard ? &Merged.back() : &A);
  }

  /// Where threads meet only at the same place in the program, a write that comes earlier there is
  /// earlier in time, or else the race check finds it.
  Expr isBefore(const Event &Write, const Event &Read) {
    return IsInStep && !(Write.as<Access>().isAtomic() && Read.as<Access>().isAtomic())
               ? sequencedBefore(Write, Read)
               : In.Order.within(setOf(Space::Shared)).precedes(Write, Read);
  }

  Expr byteOf(const Access &Read) {
    // A write of whole elements covers the rest of one with its first byte.
    Int Unit = Read.Size.isConst() ? gcd(Read.Size.value(), knownMultiple(Read.At.Offset)) : 1;
    for (const Access *Each : Writes)
      if (Each->At.In == Read.At.In)
        Unit = gcd(Unit, gcd(knownMultiple(Each->Size), knownMultiple(Each->At.Offset)));
    const Int Last = (Read.Size.range().Hi - 1) / Unit;
    Expr &Piece = Pieces[Last];
    Piece = Piece ? Piece : Q.C.variable({"piece", {0, Last}});
    return Read.At.Offset + Piece * Unit;
  }

  void check(const Access &Read) {
    const Event Here = Q.First.at(Read);
    const Expr Byte = byteOf(Read);
    Expr Unwritten = Here.happens() & K.Shape.Legal & Read.InBounds &
                     lt(Byte, Read.At.Offset + Read.Size) & ge0(Byte);
    // What lies outside the array is the check of bounds' to report.
    if (const Expr Size = Read.At.In->Size; Size && In.Rules.seeks(FindingKind::OutOfBounds))
      Unwritten &= lt(Byte, Size);
    if (Read.Matters)
      Unwritten &= Read.Matters;
    if (Unwritten.isFalse() || Covered.contains({Read.At.In, Byte, Unwritten}))
      return;
    const Expr Asked = Unwritten;
    for (const auto Find : {solveForWriter, listWriters})
      for (const Access *Write : Writes) {
        if (!mayOverlap(*Write, Read) || (Find == listWriters && !IsInStep) ||
            (IsInStep && commonDepth(*Write, Read) == 0 && Write->Position > Read.Position))
          continue;
        for (const auto &[When, Made] : Find(Q, *Write, Here, Byte)) {
          const Expr Covers = When & isBefore(Made, Here);
          if (Q.Solver.refutes(Asked & Covers, Effort::Brief))
            continue;
          Unwritten &= ~Covers;
          if (Q.Solver.refutes(Asked & ~Covers, Effort::Brief) ||
              Q.Solver.refutes(Unwritten, Effort::Brief)) {
            Covered.insert({Read.At.In, Byte, Asked});
            return;
          }
        }
      }
    Candidate Fault{FindingKind::UninitialisedRead,
                    {Here},
                    {Read.action(), Read.action()},
                    Unwritten,
                    Q.complete(Unwritten, Here)};
    Fault.Ordinary.push_back(usualBlock(K));
    if (Q.Solver.refutes(Fault.Complete) || Indices.leaveToData(Read, Fault) ||
        !In.offer(std::move(Fault)))
      Covered.insert({Read.At.In, Byte, Asked});
  }

  const CheckContext &In;
  Queries &Q;
  const Kernel &K;
  Ranges Indices;
  bool IsInStep = false;
  std::vector<const Access *> Writes;
  std::deque<Access> Merged;
  std::map<Int, Expr> Pieces;
  /// What is proved of a read holds of the same read later.
  llvm::DenseSet<std::tuple<const Object *, Expr, Expr>> Covered;
};

} // namespace

void checks::uninitialised(const CheckContext &In) { FirstWrites(In).run(); }

} // namespace gpurace::analysis
