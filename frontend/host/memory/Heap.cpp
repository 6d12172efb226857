#include "frontend/host/memory/Heap.h"

namespace gpurace::frontend::host {
namespace {

template <typename Node> Node &unshared(std::shared_ptr<void> &Link) {
  if (!Link)
    Link = std::make_shared<Node>();
  else if (Link.use_count() > 1)
    Link = std::make_shared<Node>(*static_cast<Node *>(Link.get()));
  return *static_cast<Node *>(Link.get());
}

template <typename Node> const void *child(const void *Parent, unsigned Index) {
  return Parent ? (*static_cast<const Node *>(Parent))[Index].get() : nullptr;
}

} // namespace

std::shared_ptr<Contents> Heap::find(int64_t Id) const {
  const void *Next = Root.get();
  for (unsigned Level = Levels - 1; Level > 0; --Level)
    Next = child<Branch>(Next, digit(Id, Level));
  return Next ? (*static_cast<const Leaf *>(Next))[digit(Id, 0)] : nullptr;
}

std::shared_ptr<Contents> &Heap::at(int64_t Id) {
  Link *Next = &Root;
  for (unsigned Level = Levels - 1; Level > 0; --Level)
    Next = &unshared<Branch>(*Next)[digit(Id, Level)];
  return unshared<Leaf>(*Next)[digit(Id, 0)];
}

void Heap::compare(const void *A, const void *B, unsigned Level, int64_t Prefix,
                   llvm::function_ref<void(int64_t)> Visit) {
  for (unsigned I = 0; A != B && I < 1 << Bits; ++I)
    if (Level > 0)
      compare(child<Branch>(A, I), child<Branch>(B, I), Level - 1, Prefix << Bits | I, Visit);
    else if (child<Leaf>(A, I) != child<Leaf>(B, I))
      Visit(Prefix << Bits | I);
}

void Heap::forEachDifference(const Heap &Other, llvm::function_ref<void(int64_t)> Visit) const {
  compare(Root.get(), Other.Root.get(), Levels - 1, 0, Visit);
}

} // namespace gpurace::frontend::host
