#include "frontend/clang/host/NumberedNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/ValueSymbolTable.h"

#include <map>

namespace gpurace::frontend {

void markNumberedNames(llvm::Function &Body) {
  const llvm::ValueSymbolTable *Names = Body.getValueSymbolTable();
  if (!Names)
    return;
  // By number, the values that may have been given it, each with the length of its first name.
  std::map<unsigned, llvm::SmallVector<std::pair<llvm::Value *, size_t>, 1>> Claims;
  for (const llvm::ValueName &Entry : *Names) {
    const llvm::StringRef Name = Entry.getKey();
    for (size_t Length = Name.size() - 1; Length > 0 && llvm::isDigit(Name[Length]); --Length)
      if (unsigned Number = 0; Name[Length] != '0' && Names->lookup(Name.take_front(Length)) &&
                               llvm::to_integer(Name.drop_front(Length), Number, 10)) {
        Claims[Number].emplace_back(Entry.getValue(), Length);
        break;
      }
  }
  // One counter serves the whole function, so a number that it gave is used once and follows
  // another. Clang drops some values, which leaves small gaps.
  constexpr unsigned WidestGap = 8;
  unsigned Last = 0;
  for (const auto &[Number, Values] : Claims) {
    if (Number > Last + (Last == 0 ? 1 : WidestGap))
      break;
    Last = Number;
    const auto [Named, Length] = Values.front();
    if (Values.size() == 1 && llvm::isa<llvm::AllocaInst, llvm::GetElementPtrInst>(Named))
      Named->setName(Named->getName().str().insert(Length, "#"));
  }
}

} // namespace gpurace::frontend
