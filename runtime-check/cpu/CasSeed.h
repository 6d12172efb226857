// Recognises the plain read that starts a compare-and-swap loop.
#pragma once

namespace llvm {
class LoadInst;
} // namespace llvm

namespace gpurace::runtime {

/// Whether the value goes only into a compare-and-swap of the same cell, and into the test of its
/// result. A stale value then costs one more trip and changes nothing else.
bool onlySeedsCas(const llvm::LoadInst &Read);

} // namespace gpurace::runtime
