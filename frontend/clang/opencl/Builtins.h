// OpenCL C's built-ins that compute a value or move data, as LLVM IR.
//
// Clang only declares them, with mangled names such as `_Z5clampDv4_jjj`. A body holds plain
// instructions, LLVM's pure intrinsics, scalar libdevice calls, and calls of bodiless functions
// that access no memory. The start of such a name tells what the call gives:
//  - `opaque.`: a function of its operands that is not computed;
//  - `tex.`: the same, for a read of an image that no kernel writes;
//  - `fresh.`: any value, each time anew.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::frontend::opencl {

/// Gives the declaration a body without debug information, and may declare further functions in
/// its module. Returns false, and changes nothing, if it is none of these built-ins.
bool defineBuiltin(llvm::Function &Declared);

} // namespace gpurace::frontend::opencl
