#include "project/plan/Job.h"
#include "support/Serialise.h"

namespace cereal {

FIELDS(ir::Settings, X.WarpSync, X.OnlyIntraGroup, X.Sought, X.BenignTolerance)
// The siblings are in a cache entry only if its compile looked at them.
FIELDS(frontend::CompileOptions, X.File, X.Overlay, X.Directory, X.Arch, X.Standard, X.CudaPath,
       X.PreprocessorFlags, X.Instantiate, X.Assume, X.IsRelocatable, X.ArchList, X.Poses,
       X.GpuVerify)
FIELDS(GivenSize, X.Axes, X.Origin)
FIELDS(CheckOptions, X.Compile, X.Architectures, X.GuessesArchitectures, X.Block, X.Grid,
       X.KernelGlobs, X.Aliases, X.Rules, X.Confirm, X.Timeout, X.DumpIr, X.Pictures, X.EmitRepro,
       X.Known)
FIELDS(KernelRule, X.Glob, X.Check)
FIELDS(Job, X.Check, X.Rules, X.OnlyFile, X.OnlyKernels, X.Variant)

} // namespace cereal

namespace gpurace {

std::string pack(const Job &Work) { return packed(Work); }

} // namespace gpurace
