#include "frontend/device/lower/Statements.h"

#include "frontend/device/vocabulary/Names.h"

namespace gpurace::frontend {
using namespace ir;
using vocabulary::Contents;
using vocabulary::selector;

std::optional<IndexArray> indexArrayAt(const KernelInfo &Info, const Place &At,
                                       const llvm::Value &Pointer, unsigned Size) {
  using Type = vocabulary::Named::Type;
  const std::optional<ObjectRef> Buffer = At.In->Untraced ? std::nullopt : At.buffer();
  if (!Buffer)
    return std::nullopt;
  const vocabulary::Named First = vocabulary::nameCell(Info.Source, *Buffer, 0, Size);
  if ((First.Holds != Type::Signed && First.Holds != Type::Unsigned) ||
      First.Name != vocabulary::nameObject(Info.Source, *Buffer) + "[0]")
    return std::nullopt;
  const bool Unsigned = First.Holds == Type::Unsigned;
  return IndexArray{At, Size, Unsigned, Unsigned && Size >= 4 && Info.Roles.holdsOffsets(&Pointer)};
}

void Statements::add(const llvm::CallInst &Call, const Frame &F) {
  Out.Assumed.insert(Assumption::StatedFacts);
  if (vocabulary::opOf(Call) == vocabulary::Op::AssumeContents)
    addContents(Call, F);
  else
    addAxis(Call, F);
}

void Statements::addContents(const llvm::CallInst &Call, const Frame &F) {
  const llvm::Value *Pointer = Call.getArgOperand(0);
  const unsigned Size = selector(Call, 2);
  const bool Unsigned = selector(Call, 3) != 0;
  const auto Says = static_cast<Contents>(selector(Call, 1));
  const IndexArray Array{Given.placeOf(Values.get(Pointer, F).Value), Size, Unsigned,
                         Unsigned && Size >= 4 && Says != Contents::Distinct &&
                             Says != Contents::DistinctIfUsed && Info.Roles.holdsOffsets(Pointer)};
  if (Array.Fits)
    Out.Assumed.insert(Assumption::OffsetsFit);
  static_assert(static_cast<int>(Contents::Bounded) ==
                static_cast<int>(ContentsFact::Kind::Bounded));
  if (Says == Contents::Lengths)
    Out.Contents.back().Lengths = Array;
  else
    Out.Contents.push_back({static_cast<ContentsFact::Kind>(Says), Array});
}

void Statements::addAxis(const llvm::CallInst &Call, const Frame &F) {
  const auto Is = static_cast<vocabulary::Axis>(selector(Call, 2));
  const Expr Count = Values.asSigned(Call.getArgOperand(1), F);
  if (Is == vocabulary::Axis::OfIndices) {
    Out.Contents.back().Count = Count;
    return;
  }
  if (Is == vocabulary::Axis::First)
    Out.Layouts.emplace_back();
  Out.Layouts.back().Axes.push_back({Values.asSigned(Call.getArgOperand(0), F), Count});
}

void Statements::addExtent(const llvm::CallInst &Call, const Frame &F) {
  Place Start = Given.placeOf(Values.get(Call.getArgOperand(0), F).Value);
  const Expr End = Start.Offset + Values.asSigned(Call.getArgOperand(1), F);
  if (Start.In->Untraced || !Start.buffer() || End.has(Varying))
    return;
  // It says where the buffer ends, which may start before the pointer.
  Start.Offset = minOf(Start.Offset, Info.C.constant(0));
  Out.Assumed.insert(Assumption::StatedFacts);
  Out.Extents.push_back(
      {Start, End, Extent::Origin::Allocated, userLocation(Info.Ids.stack(Info.Ids.idOf(Call)))});
}

void Statements::addSeparate(const llvm::CallInst &Call, Expr Guard, const Frame &F) {
  Out.Assumed.insert(Assumption::StatedFacts);
  if (Separations.empty() || Separations.back().Guard)
    Separations.emplace_back();
  Separation &Last = Separations.back();
  const int More = static_cast<int>(selector(Call, 1));
  Last.OfAll = More < 0;
  Last.Guard = More <= 0 ? Guard : Expr();
  if (Last.OfAll)
    return;
  const Place At = Given.placeOf(Values.get(Call.getArgOperand(0), F).Value);
  if (const std::optional<ObjectRef> Buffer = At.In->Untraced ? std::nullopt : At.buffer())
    Last.Named.push_back(*Buffer);
}

/// A race needs a write, so it is enough that each thread which writes has reached the statement,
/// as in a lambda that a library calls under its own guards.
void Statements::dropSeparated() {
  if (Separations.empty())
    return;
  std::erase_if(Out.PossibleOverlaps, [&](const PossibleOverlap &Link) {
    return llvm::all_of(Out.Accesses, [&](const Access &A) {
      return !A.Writes || A.At.In->Where != Space::Global ||
             llvm::any_of(Separations, [&](const Separation &Each) {
               return Each.Guard && entails(A.Guard, Each.Guard) &&
                      (Each.OfAll || (Link.First && Link.Second &&
                                      llvm::is_contained(Each.Named, Link.First->Buffer) &&
                                      llvm::is_contained(Each.Named, Link.Second->Buffer)));
             });
    });
  });
}

} // namespace gpurace::frontend
