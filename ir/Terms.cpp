#include "ir/Terms.h"

namespace gpurace::ir {
namespace {

constexpr Terms inCuda(const char *Warp) {
  return {"thread",       "block",     Warp,       "shared memory", "blockDim", "gridDim",
          "__syncwarp()", "threadIdx", "blockIdx", "blockDim",      "gridDim",  {".x", ".y", ".z"}};
}

/// In the order of `Dialect`.
constexpr Terms Table[] = {inCuda("warp"),
                           inCuda("wavefront"),
                           {"work-item",
                            "work-group",
                            "sub-group",
                            "local memory",
                            "local_size",
                            "num_groups",
                            "sub_group_barrier",
                            "get_local_id",
                            "get_group_id",
                            "get_local_size",
                            "get_num_groups",
                            {"(0)", "(1)", "(2)"}}};

} // namespace

const Terms &termsOf(Dialect Speaks) { return Table[static_cast<unsigned>(Speaks)]; }

} // namespace gpurace::ir
