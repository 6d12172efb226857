#include "ir/Source.h"

namespace gpurace::ir {

Location userLocation(const Stack &Frames) {
  for (const Frame &F : Frames)
    if (!F.InLibrary && F.Where.Line != 0)
      return F.Where;
  return Frames.empty() ? Location{} : Frames.back().Where;
}

} // namespace gpurace::ir
