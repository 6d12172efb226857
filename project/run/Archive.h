// Results as bytes, to pass between processes and to cache. Only the same build can read them.
#pragma once

#include "report/Report.h"

namespace gpurace {

std::string pack(const report::File &Result);
report::File unpack(const std::string &Bytes);

} // namespace gpurace
