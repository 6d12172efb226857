// Pages that come into being when first touched, at any signed offset.
#pragma once

#include "llvm/ADT/DenseMap.h"

#include <memory>

namespace gpurace::runtime {

constexpr unsigned PageShift = 6, PageBytes = 1 << PageShift;

template <typename Page> class Sparse {
public:
  Page &holding(int64_t Offset) {
    int64_t Index = Offset >> PageShift;
    if (!Last || Index != LastIndex) {
      std::unique_ptr<Page> &Entry = Pages[Index];
      if (!Entry)
        Entry = std::make_unique<Page>();
      Last = Entry.get();
      LastIndex = Index;
    }
    return *Last;
  }
  /// By page number, in no order.
  const auto &pages() const { return Pages; }

private:
  llvm::SmallDenseMap<int64_t, std::unique_ptr<Page>> Pages;
  Page *Last = nullptr;
  int64_t LastIndex = 0;
};

} // namespace gpurace::runtime
