#include "fuzz/host/Shrink.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <set>

using namespace llvm;

namespace gpurace::fuzz::host {
namespace {

/// Cuts are tried this many at a time, until gpurace has taken this long over them.
constexpr size_t ShrinkBatch = 8;
constexpr double ShrinkSeconds = 20;

using Cut = std::set<const Statement *>;

/// Visits the children of those for which `Visit` is true.
void walk(const Statement &Code, function_ref<bool(const Statement &)> Visit) {
  if (Visit(Code))
    for (const Statement &Child : Code.Children)
      walk(Child, Visit);
}

void forEachKept(const Program &Whole, const Cut &Dropped,
                 function_ref<void(const Statement &)> Visit) {
  for (const Definition &Each : Whole.Definitions)
    walk(Each.Code,
         [&](const Statement &Code) { return !Dropped.contains(&Code) && (Visit(Code), true); });
}

SmallVector<StringRef> namesUsedBy(const Statement &Code) {
  SmallVector<StringRef> Names;
  for (StringRef Rest : {StringRef(Code.Text), StringRef(Code.Close)})
    while (!(Rest = Rest.drop_until(isAlnum)).empty()) {
      if (const StringRef Word = Rest.take_while(isAlnum); Word != Code.Declares)
        Names.push_back(Word);
      Rest = Rest.drop_while(isAlnum);
    }
  return Names;
}

/// Adds what uses the dropped names, and the definitions that are no longer used. False if that
/// takes a pinned statement.
bool close(const Program &Whole, Cut &Dropped) {
  for (size_t Before = 0; Before != Dropped.size();) {
    Before = Dropped.size();
    StringSet<> Gone, Used;
    for (const Statement *Each : Dropped)
      Gone.insert(Each->Declares);
    forEachKept(Whole, Dropped, [&](const Statement &Code) {
      const SmallVector<StringRef> Names = namesUsedBy(Code);
      Used.insert_range(Names);
      if (any_of(Names, [&](StringRef Name) { return Gone.contains(Name); }))
        Dropped.insert(&Code);
    });
    for (const Definition &Each : Whole.Definitions)
      if (!Each.IsRoot && !Used.contains(Each.Code.Declares))
        Dropped.insert(&Each.Code);
  }
  bool IsWhole = !Dropped.contains(&Whole.Definitions.back().Code);
  forEachKept(Whole, Dropped, [&](const Statement &Code) {
    for (const Statement &Child : Code.Children)
      IsWhole &= !Child.IsPinned || !Dropped.contains(&Child);
  });
  return IsWhole;
}

Statement without(const Statement &Code, const Cut &Dropped) {
  Statement Rest = Code;
  Rest.Children.clear();
  for (const Statement &Child : Code.Children)
    if (!Dropped.contains(&Child))
      Rest.Children.push_back(without(Child, Dropped));
  return Rest;
}

Program without(const Program &Whole, const Cut &Dropped) {
  Program Rest{Whole.Seed, Whole.Form};
  for (const Definition &Each : Whole.Definitions)
    if (!Dropped.contains(&Each.Code))
      Rest.Definitions.emplace_back(Each).Code = without(Each.Code, Dropped);
  return Rest;
}

class Shrinker {
public:
  Shrinker(const Program &Whole, const Trial &Fault, const Workplace &At)
      : Whole(Whole), Fault(Fault), At(At) {}

  Program run() {
    while (Seconds < ShrinkSeconds) {
      const std::vector<std::pair<const Statement *, Cut>> Next = largestCuts();
      if (Next.empty())
        break;
      // Those that keep the fault alone are then tried together: the first two, three and so on.
      const std::vector<bool> Keeps = keepFault(to_vector_of<Cut>(make_second_range(Next)));
      std::vector<Cut> Growing;
      for (const auto &[Each, IsGood] : zip(Next, Keeps)) {
        Cut Both = Each.second;
        if (!Growing.empty())
          Both.insert(Growing.back().begin(), Growing.back().end());
        if (!IsGood)
          Needed.insert(Each.first);
        else if (close(Whole, Both) && (Growing.empty() || Both != Growing.back()))
          Growing.push_back(std::move(Both));
      }
      if (Growing.empty())
        continue;
      Dropped = Growing.front();
      const ArrayRef<Cut> Larger = ArrayRef(Growing).drop_front();
      for (const auto &[Each, IsGood] : zip(Larger, keepFault(Larger)))
        if (IsGood)
          Dropped = Each;
    }
    return without(Whole, Dropped);
  }

private:
  std::vector<std::pair<const Statement *, Cut>> largestCuts() const {
    std::vector<std::tuple<size_t, const Statement *, Cut>> All;
    forEachKept(Whole, Dropped, [&](const Statement &Code) {
      Cut More = Dropped;
      More.insert(&Code);
      if (Needed.contains(&Code) || !close(Whole, More))
        return;
      size_t Left = 0;
      bool HasKernel = Fault.Kernel.empty();
      forEachKept(Whole, More, [&](const Statement &Kept) {
        ++Left;
        HasKernel |= Kept.Declares == Fault.Kernel;
      });
      if (HasKernel && none_of(All, [&](const auto &Each) { return std::get<Cut>(Each) == More; }))
        All.emplace_back(Left, &Code, std::move(More));
    });
    stable_sort(All, less_first());
    std::vector<std::pair<const Statement *, Cut>> Largest;
    for (const auto &[Left, Code, Each] : ArrayRef(All).take_front(ShrinkBatch))
      Largest.emplace_back(Code, Each);
    return Largest;
  }

  std::vector<bool> keepFault(ArrayRef<Cut> Cuts) {
    if (Cuts.empty())
      return {};
    std::vector<Program> Batch;
    for (const Cut &Each : Cuts)
      Batch.push_back(without(Whole, Each));
    std::vector<bool> Keeps;
    for (const Trial &Each : tryPrograms(Batch, At)) {
      Keeps.push_back(Each.Wrong == Fault.Wrong && Each.Kernel == Fault.Kernel);
      Seconds += Each.Seconds;
    }
    return Keeps;
  }

  const Program &Whole;
  const Trial &Fault;
  const Workplace &At;
  Cut Dropped;
  /// A cut that failed once is likely to fail again.
  Cut Needed;
  double Seconds = 0;
};

} // namespace

Program shrink(const Program &Failing, const Trial &Fault, const Workplace &At) {
  return Shrinker(Failing, Fault, At).run();
}

} // namespace gpurace::fuzz::host
