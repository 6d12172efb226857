// What the headers for OpenCL C and HIP build their functions from. None has a body:
// frontend/device/normalise/Primitives.cpp turns each call into the normal form, once inlining has
// made constants of its spaces, order, scope and operation.
#pragma once

#ifdef __cplusplus
#define __GPURACE_PRIMITIVE __attribute__((device))
#define __GPURACE_FLAT const volatile void *
#else
#define __GPURACE_PRIMITIVE __attribute__((overloadable))
#define __GPURACE_FLAT __private const volatile void *
#endif

// The memory that a sync orders, as in `ir::SpaceSet`.
#define __GPURACE_GLOBAL 1
#define __GPURACE_SHARED 2
#define __GPURACE_IMAGES 16
#define __GPURACE_ALL_SPACES 19
// For a barrier: what both a release fence right before it and an acquire fence right after it
// order.
#define __GPURACE_AS_FENCED (-1)
// For an atomic: the memory that it lies in.
#define __GPURACE_OWN_SPACE (-1)

// Orders are numbered as `__ATOMIC_RELAXED` and its kin are. These are the scopes.
#define __GPURACE_THREAD 0
#define __GPURACE_LANES 1
#define __GPURACE_BLOCK 2
#define __GPURACE_DEVICE 3
#define __GPURACE_SYSTEM 4

// The registers, as in `vocabulary::Register`. Add 1 or 2 for y or z. The argument must be a
// literal.
#define __GPURACE_THREAD_INDEX 0
#define __GPURACE_BLOCK_SIZE 3
#define __GPURACE_BLOCK_INDEX 6
#define __GPURACE_GRID_SIZE 9
#define __GPURACE_LANE 15
#define __GPURACE_WARP_SIZE 18
__GPURACE_PRIMITIVE unsigned __gpurace_register(int) __asm__("gpurace.register");

// The kernel is `unknown` if it gets here. The text completes "the proof stopped at".
#ifdef __cplusplus
__GPURACE_PRIMITIVE void __gpurace_unsupported(const char *literal);
#else
__GPURACE_PRIMITIVE void __gpurace_unsupported(__constant const char *literal);
#endif

__GPURACE_PRIMITIVE void __gpurace_barrier(int spaces);
__GPURACE_PRIMITIVE int __gpurace_barrier_count(int spaces, bool counts);
__GPURACE_PRIMITIVE void __gpurace_fence(int order, int scope, int spaces);
__GPURACE_PRIMITIVE void __gpurace_grid_sync(void);

// With `all`, every lane of the mask must come. Without it, those meet that reach this very call.
// A mask has no bits past the warp's size.
__GPURACE_PRIMITIVE void __gpurace_sync_lanes(unsigned long mask, bool all, int spaces);
__GPURACE_PRIMITIVE int __gpurace_shuffle(unsigned long mask, bool all, int value, int lane);
__GPURACE_PRIMITIVE unsigned long __gpurace_ballot(unsigned long mask, bool all, bool vote);
__GPURACE_PRIMITIVE unsigned long __gpurace_match(unsigned long mask, bool all, long value);

#define __GPURACE_LOAD 0
#define __GPURACE_STORE 1
#define __GPURACE_SWAP 2
#define __GPURACE_WEAK_SWAP 3
#define __GPURACE_EXCHANGE 4
#define __GPURACE_ADD 5
#define __GPURACE_SUB 6
#define __GPURACE_AND 7
#define __GPURACE_OR 8
#define __GPURACE_XOR 9
// The signed ones serve floats too.
#define __GPURACE_MIN 10
#define __GPURACE_MAX 11
#define __GPURACE_UNSIGNED_MIN 12
#define __GPURACE_UNSIGNED_MAX 13
#define __GPURACE_WRAPPING_INCREMENT 14
#define __GPURACE_WRAPPING_DECREMENT 15
// Added to the order of a compare-and-swap that does not acquire when it fails.
#define __GPURACE_ON_SUCCESS(failure) ((failure) == __ATOMIC_RELAXED ? 8 : 0)
// Gives the cell's old value. Only the two compare-and-swaps use `expected`, and they alone set
// `*swapped`, unless that is null.
#ifdef __cplusplus
template <class T>
__GPURACE_PRIMITIVE T __gpurace_atomic(int operation, __GPURACE_FLAT cell, T value, T expected,
                                       int order, int scope, int spaces, bool *swapped);
#else
#define __GPURACE_DECLARE_ATOMIC(T)                                                                \
  __GPURACE_PRIMITIVE T __gpurace_atomic(int operation, __GPURACE_FLAT cell, T value, T expected,  \
                                         int order, int scope, int spaces,                         \
                                         __private bool *swapped);
__GPURACE_DECLARE_ATOMIC(int)
__GPURACE_DECLARE_ATOMIC(unsigned)
__GPURACE_DECLARE_ATOMIC(long)
__GPURACE_DECLARE_ATOMIC(unsigned long)
__GPURACE_DECLARE_ATOMIC(float)
__GPURACE_DECLARE_ATOMIC(double)

// The same address, as the pointer that the other primitives take. On this target, a private and a
// generic pointer have one type.
__GPURACE_PRIMITIVE __private void *__gpurace_flat(__global const volatile void *);
__GPURACE_PRIMITIVE __private void *__gpurace_flat(__local const volatile void *);
__GPURACE_PRIMITIVE __private void *__gpurace_flat(__constant const volatile void *);
__GPURACE_PRIMITIVE __private void *__gpurace_flat(__private const volatile void *);
#ifdef __opencl_c_generic_address_space
__GPURACE_PRIMITIVE __private void *__gpurace_flat(__generic const volatile void *);
#endif
// Whether a pointer leads to global (0), shared (1) or private (3) memory. The space is a literal.
__GPURACE_PRIMITIVE bool __gpurace_in_space(__GPURACE_FLAT, int space) __asm__("gpurace.in.space");

// One copy for the whole block, which each of its threads starts with the same arguments. It acts
// at any time until a wait for its event. Neither of the two makes threads meet.
__GPURACE_PRIMITIVE void __gpurace_group_copy(__GPURACE_FLAT to, __GPURACE_FLAT from,
                                              unsigned long bytes,
                                              unsigned long event) __asm__("gpurace.group.copy");
__GPURACE_PRIMITIVE void __gpurace_group_wait(unsigned long event) __asm__("gpurace.group.wait");
// 1, 2, 3 and so on, in each thread.
__GPURACE_PRIMITIVE unsigned long __gpurace_new_event(void);

// Shared memory with an element of this many bytes for each thread. No check looks at it, so its
// user must keep its accesses apart, by barriers that may order no space.
__GPURACE_PRIMITIVE __local void *__gpurace_scratch(int bytes);
#endif
