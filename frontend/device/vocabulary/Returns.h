// Where a `return` stands to a barrier. A thread may leave before a barrier, but not run past it.
#pragma once

namespace llvm {
class Instruction;
class Loop;
} // namespace llvm

namespace gpurace::vocabulary {

/// The innermost of `From` and the loops around it in whose body the `return` is written, or null.
const llvm::Loop *loopWrittenAround(const llvm::Instruction &Return, const llvm::Loop *From);

/// Whether the barrier leads to the `return` within one trip of `Common`, the loop around both.
bool comesAfter(const llvm::Instruction &Return, const llvm::Instruction &Barrier,
                const llvm::Loop *Common);

} // namespace gpurace::vocabulary
