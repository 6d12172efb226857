// The families of built-ins. Each function builds the whole body if the name and the types are
// those of its family. Otherwise it builds nothing and returns false.
#pragma once

namespace gpurace::frontend::opencl {

class BodyBuilder;

bool defineInteger(BodyBuilder &B);
bool defineRelational(BodyBuilder &B);
/// Also the common functions, such as `mix`.
bool defineMath(BodyBuilder &B);
bool defineGeometric(BodyBuilder &B);
bool defineConversion(BodyBuilder &B);
/// `vload4`, `vstore_half` and their kin, and `prefetch`.
bool defineVectorAccess(BodyBuilder &B);
bool defineShuffle(BodyBuilder &B);
bool defineImageAccess(BodyBuilder &B);
bool defineImageQuery(BodyBuilder &B);
bool defineSampler(BodyBuilder &B);
/// Extensions that only compute, such as `amd_bfe`. Their values are not followed.
bool defineVendorArithmetic(BodyBuilder &B);

} // namespace gpurace::frontend::opencl
