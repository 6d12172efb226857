// What a HIP file starts with, after the CUDA prelude. The host's API is CUDA's under other names.
// Whatever involves lanes is written anew on primitives.h, since a wavefront may have 64 of them.
#pragma once

// <hip/hip_runtime.h> brings these in, and programs rely on it.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <tuple>

// dialect.cuh is done with these two, and primitives.h has its own.
#undef __GPURACE_LOAD
#undef __GPURACE_STORE
#include "primitives.h"

#include "amd/macros.cuh"
#include "amd/types.cuh"
#include "amd/unknown.cuh"

#include "amd/atomics.cuh"
#include "amd/bits.cuh"
#include "amd/lanes.cuh"
#include "amd/vectors.cuh"

#include "amd/buffers.cuh"
#include "amd/builtins.cuh"
#include "amd/matrices.cuh"
#include "amd/permutes.cuh"

#include "amd/names-devices.cuh"
#include "amd/names-errors.cuh"
#include "amd/names-graphs.cuh"
#include "amd/names-memory.cuh"
#include "amd/names-streams.cuh"
#include "amd/names-textures.cuh"

#include "amd/driver.cuh"
#include "amd/runtime.cuh"
