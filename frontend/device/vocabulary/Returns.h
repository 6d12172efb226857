// Whether a `return` comes before or after a barrier. A thread that exits before a barrier is not
// waited for, but one that skips the barrier and exits later diverges.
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
