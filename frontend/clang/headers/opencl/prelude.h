// What every OpenCL C file starts with: the built-ins that concern threads, and the ways to state
// a fact. Clang declares a built-in only if it finds no function of that name, so each name that
// is defined here needs all its overloads.
#pragma once

// A driver would define these.
#define __OPENCL_VERSION__ __OPENCL_C_VERSION__
#define __IMAGE_SUPPORT__ 1

#include <opencl-c-base.h>
#include <primitives.h>

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Each builds on those before it.
// clang-format off
#include "generics.h"
#include "facts.h"
#include "work-items.h"
#include "barriers.h"
#include "address-spaces.h"
#include "atomics.h"
#include "async-copies.h"
#include "work-groups.h"
#include "sub-groups.h"
#include "sub-group-ballots.h"
#include "intel-sub-groups.h"
// clang-format on

#ifdef __GPURACE_GPUVERIFY__
#include "gpuverify.h"
#endif
