// Cuts a program down by dropping statements, each with all that uses what it declares.
#pragma once

#include "fuzz/host/Trial.h"

namespace gpurace::fuzz::host {

/// A smaller program with the same kind of fault in the same kernel.
Program shrink(const Program &Failing, const Trial &Fault, const Workplace &At);

} // namespace gpurace::fuzz::host
