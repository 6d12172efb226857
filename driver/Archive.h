// Results as bytes, to pass between processes and to cache. Only the same build can read them.
#pragma once

#include "driver/Job.h"
#include "report/Report.h"

namespace gpurace::driver {

std::string pack(const report::File &Result);
report::File unpack(const std::string &Bytes);

} // namespace gpurace::driver
