// Clang turns `float *sides[2] = {ping, pong};` into a constant, even where both are shared. But a
// shared variable has its address only on the card, so neither PTX nor a launcher can set that.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::runtime {

/// Has each thread build its own copy of every constant that points to shared memory.
void copySharedTables(llvm::Function &Kernel);

} // namespace gpurace::runtime
