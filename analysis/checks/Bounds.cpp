// The check that each access stays inside its object, where the size of that is known.
#include "analysis/checks/Check.h"
#include "analysis/conditions/Ranges.h"
#include "analysis/happens-before/ChildOrder.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Origin = Extent::Origin;

namespace {

/// The size of a read whose end is not known, as that of a printed string.
constexpr Int Endless = Int{1} << 30;

/// The inputs of an access, and those that the launch ties to them.
llvm::SmallVector<Expr, 8> inputsOf(Queries &Q, const Access &A) {
  const Expr Use = A.Guard & ge0(A.At.Offset) & Q.K.Shape.Legal;
  return variablesIn({Use, Q.launchFactsOn(Use), A.At.Offset});
}

/// Whether a part of the size has nothing to do with the access. The caller may well make the two
/// suit each other, in a way that nothing in sight shows.
bool isUnrelated(Queries &Q, const Extent &Room, const Access &A, bool OnlyDoubtful) {
  return llvm::any_of(variablesIn(Room.End), [&](Expr Each) {
    return (!OnlyDoubtful || Room.From == Origin::Passed || Each.has(HostOpaque)) &&
           !llvm::is_contained(inputsOf(Q, A), Each);
  });
}

/// The converse: the size is fixed, and the access rests on a host value that is not followed.
bool outrunsSize(Queries &Q, const Extent &Room, const Access &A) {
  return Room.From != Origin::Declared && (Room.End - Room.Start.Offset).isConst() &&
         llvm::any_of(inputsOf(Q, A), [&](Expr Each) { return Each.has(HostOpaque); });
}

class Bounds {
public:
  explicit Bounds(const CheckContext &In) : In(In), Q(In.Q), Indices(Q, FindingKind::OutOfBounds) {}

  void run() {
    for (const Access &A : llvm::concat<const Access>(In.K.Accesses, In.K.Locals))
      // A child grid has a verdict of its own.
      if (!launchOf(In.K, A) && !In.Sink.trusts(A.Site))
        check(A);
    llvm::append_range(In.Result.Conditions, Indices.conditions());
  }

private:
  void check(const Access &A) {
    const auto Room = llvm::find_if(In.K.Extents, [&](const Extent &Each) {
      return Each.Start.In == A.At.In && Each.Start.Path == A.At.Path;
    });
    if (Room == In.K.Extents.end() &&
        (A.At.In->Where == Space::Private || (A.At.In->Untraced && !In.K.Extents.empty())))
      return In.Sink.stopped(A.Site, "an access to an array that could not be traced");
    if (Room == In.K.Extents.end() || isUnrelated(Q, *Room, A, /*OnlyDoubtful=*/true))
      return leaveOut(A);
    const bool IsEndless = !A.Writes && A.Size.isConst(Endless);
    if (IsEndless)
      leaveOut(A);
    const Expr Size = IsEndless ? Q.C.constant(1) : A.Size;
    // Bytes that the host only passes on are its caller's to choose.
    const Ranges::Caps May = Room->From == Origin::Declared || Room->End.isVariable() ||
                                     (Room->End.isConst() && A.At.In->Where == Space::Shared)
                                 ? Ranges::Caps::Open
                                 : Ranges::Caps::None;
    for (const Expr Margin : {Room->End - A.At.Offset - Size, A.At.Offset - Room->Start.Offset}) {
      std::optional<Candidate> Fault =
          Margin.range().Lo < 0 ? Indices.check({A, Margin, May}) : std::nullopt;
      if (!Fault)
        continue;
      if (isUnrelated(Q, *Room, A, /*OnlyDoubtful=*/A.At.In->Where != Space::Shared) ||
          outrunsSize(Q, *Room, A))
        return Indices.leaveUnnamed({A, Margin});
      Fault->Ordinary.push_back(usualBlock(In.K));
      Fault->Leaves = &*Room;
      Fault->Ordinary.push_back(lt(Room->Start.Offset, Room->End) | Q.C.truth(Room->End.isConst()));
      if (In.offer(std::move(*Fault)))
        return;
    }
  }

  void leaveOut(const Access &A) {
    std::optional<ObjectRef> Buffer;
    if (!A.At.In->Untraced && A.At.In->Where != Space::Private) {
      Buffer = A.At.In->Root;
      for (const Expr Offset : A.At.Path)
        Buffer->Path.push_back(Offset.isConst() ? static_cast<int64_t>(Offset.value()) : 0);
    }
    In.Result.Unsized.insert(Buffer);
  }

  const CheckContext &In;
  Queries &Q;
  Ranges Indices;
};

} // namespace

void checks::bounds(const CheckContext &In) { Bounds(In).run(); }

} // namespace gpurace::analysis
