#include "runtime-check/detect/Clock.h"

#include <algorithm>

namespace gpurace::runtime {

uint32_t Clock::at(Agent Who) const {
  for (const Node *At = Root.get(); At && (Who >> At->Shift) < Fanout;) {
    if (At->Shift == 0)
      return static_cast<const Leaf *>(At)->Times[Who];
    unsigned Shift = At->Shift;
    At = static_cast<const Branch *>(At)->Children[Who >> Shift].get();
    Who &= (1U << Shift) - 1;
  }
  return 0;
}

void Clock::raise(Agent Who, uint32_t Time) {
  if (at(Who) >= Time)
    return;
  for (Link *At = &Root;;) {
    if (!*At)
      *At = new Leaf;
    while ((Who >> (*At)->Shift) >= Fanout) {
      auto *Above = new Branch;
      Above->Shift = (*At)->Shift + DigitBits;
      Above->Children[0] = std::move(*At);
      *At = Above;
    }
    unsigned Shift = (*At)->Shift;
    if (Shift == 0) {
      if ((*At)->UseCount() > 1)
        *At = new Leaf(static_cast<Leaf &>(**At));
      static_cast<Leaf &>(**At).Times[Who] = Time;
      return;
    }
    if ((*At)->UseCount() > 1)
      *At = new Branch(static_cast<Branch &>(**At));
    At = &static_cast<Branch &>(**At).Children[Who >> Shift];
    Who &= (1U << Shift) - 1;
  }
}

/// Gives back one of its operands wherever it can, so that later joins stop at shared nodes.
Clock::Link Clock::merged(const Link &A, const Link &B) {
  if (!A || !B || A == B)
    return A ? A : B;
  if (A->Shift < B->Shift)
    return merged(B, A);
  if (A->Shift == 0) {
    const auto &Left = static_cast<Leaf &>(*A).Times, &Right = static_cast<Leaf &>(*B).Times;
    Leaf Both;
    for (unsigned I = 0; I < Fanout; ++I)
      Both.Times[I] = std::max(Left[I], Right[I]);
    return Both.Times == Right ? B : Both.Times == Left ? A : new Leaf(Both);
  }
  const auto &Left = static_cast<Branch &>(*A);
  Branch Both(Left);
  if (A->Shift > B->Shift) {
    Both.Children[0] = merged(Left.Children[0], B);
  } else {
    const auto &Right = static_cast<Branch &>(*B).Children;
    for (unsigned I = 0; I < Fanout; ++I)
      if (Right[I] && Right[I] != Left.Children[I])
        Both.Children[I] = merged(Left.Children[I], Right[I]);
    if (Both.Children == Right)
      return B;
  }
  return Both.Children == Left.Children ? A : new Branch(std::move(Both));
}

void View::join(const View &Other) {
  Known.join(Other.Known);
  Executed.join(Other.Executed);
  for (unsigned Level = 0; Level < Fenced.size(); ++Level) {
    Fenced[Level].join(Other.Fenced[Level]);
    Observed[Level].join(Other.Observed[Level]);
  }
}

void Timeline::stamp(Clock &Into) {
  Into.raise(Self, Now++);
  if (CopiesDone)
    Into.raise(copier(), CopiesDone);
}

void Timeline::acquire(const View &From, bool Acquires) {
  if (Acquires) {
    Sees.join(From);
  } else {
    Sees.Observed.front().join(From.Known);
    Sees.Executed.join(From.Executed);
  }
  WarpKnows.join(From.Known);
}

void Meeting::add(Timeline &Arriving, bool Releases) {
  if (!Releases) {
    Sum.Known.join(Arriving.Sees.Fenced.front());
    return Sum.Executed.join(Arriving.Sees.Executed);
  }
  if (Arriving.Sees != LastAdded) {
    Sum.join(Arriving.Sees);
    LastAdded = Arriving.Sees;
  }
  Arriving.stamp(Sum.Known);
}

} // namespace gpurace::runtime
