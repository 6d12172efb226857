#include "project/run/Archive.h"

#include "support/Serialise.h"

namespace cereal {

/// A structured binding cannot reach the fields of two bases.
template <typename Archive> static void serialize(Archive &Pass, gpurace::report::Finding &Whole) {
  Pass(static_cast<gpurace::ir::Finding &>(Whole),
       static_cast<gpurace::report::FindingDetails &>(Whole));
}

} // namespace cereal

namespace gpurace {

std::string pack(const report::File &Result) { return packed(Result); }

report::File unpack(const std::string &Bytes) { return unpacked<report::File>(Bytes); }

} // namespace gpurace
