#include "verify/DescribeUnchecked.h"

#include "frontend/device/vocabulary/Names.h"

#include "llvm/ADT/StringExtras.h"

namespace gpurace {

std::vector<std::string> describeUnchecked(const llvm::Function &Kernel,
                                           const analysis::Proof &Made) {
  std::vector<std::string> Notes, Names;
  for (const std::optional<ir::ObjectRef> &Buffer : Made.Unsized)
    if (Buffer)
      Names.push_back("'" + vocabulary::nameObject(Kernel, *Buffer) + "'");
  if (!Names.empty())
    Notes.push_back("bounds are not checked where the size is not known: " +
                    llvm::join(Names, ", "));
  if (Made.Unsized.contains(std::nullopt))
    Notes.emplace_back("bounds are not checked behind pointers that could not be traced");
  return Notes;
}

} // namespace gpurace
