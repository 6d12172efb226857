// The atomics of OpenCL C 1.x, and those in the style of C11 that came with 2.0.
#pragma once

// X(space, ...) for the spaces that an atomic may lie in, and for those of an expected value.
// Pointers to the named spaces convert to a generic one.
#ifdef __opencl_c_generic_address_space
#define __GPURACE_CELL_SPACES(X, ...) X(__generic, __VA_ARGS__)
#define __GPURACE_VALUE_SPACES(X, ...) X(__generic, __VA_ARGS__)
#else
#define __GPURACE_CELL_SPACES(X, ...) X(__global, __VA_ARGS__) X(__local, __VA_ARGS__)
#define __GPURACE_VALUE_SPACES(X, ...)                                                             \
  X(__global, __VA_ARGS__) X(__local, __VA_ARGS__) X(__private, __VA_ARGS__)
#endif

// X(name, operation, ...) for the updates that all integers have.
#define __GPURACE_UPDATES(X, MIN, MAX, ...)                                                        \
  X(add, __GPURACE_ADD, __VA_ARGS__)                                                               \
  X(sub, __GPURACE_SUB, __VA_ARGS__)                                                               \
  X(and, __GPURACE_AND, __VA_ARGS__)                                                               \
  X(or, __GPURACE_OR, __VA_ARGS__)                                                                 \
  X(xor, __GPURACE_XOR, __VA_ARGS__)                                                               \
  X(min, MIN, __VA_ARGS__)                                                                         \
  X(max, MAX, __VA_ARGS__)
#define __GPURACE_INTEGERS(X, ...)                                                                 \
  __GPURACE_CELL_SPACES(X, int, __GPURACE_MIN, __GPURACE_MAX, __VA_ARGS__)                         \
  __GPURACE_CELL_SPACES(X, long, __GPURACE_MIN, __GPURACE_MAX, __VA_ARGS__)                        \
  __GPURACE_CELL_SPACES(X, uint, __GPURACE_UNSIGNED_MIN, __GPURACE_UNSIGNED_MAX, __VA_ARGS__)      \
  __GPURACE_CELL_SPACES(X, ulong, __GPURACE_UNSIGNED_MIN, __GPURACE_UNSIGNED_MAX, __VA_ARGS__)

// The functions of 1.x are relaxed. The specification of 3.0 promises them only the work-group's
// scope, but 1.x made them atomic for the device, which is what kernels use them for.
#define __gpurace_legacy(T, operation, value, expected)                                            \
  __gpurace_atomic(operation, __gpurace_flat(cell), (T)(value), (T)(expected), __ATOMIC_RELAXED,   \
                   __GPURACE_DEVICE, __GPURACE_OWN_SPACE, 0)
#define __GPURACE_LEGACY_UPDATE(NAME, OPERATION, SPACE, T, PREFIX)                                 \
  __GPURACE_BUILTIN T PREFIX##NAME(volatile SPACE T *cell, T value) {                              \
    return __gpurace_legacy(T, OPERATION, value, 0);                                               \
  }
#define __GPURACE_LEGACY(SPACE, T, MIN, MAX, PREFIX)                                               \
  __GPURACE_UPDATES(__GPURACE_LEGACY_UPDATE, MIN, MAX, SPACE, T, PREFIX)                           \
  __GPURACE_LEGACY_UPDATE(xchg, __GPURACE_EXCHANGE, SPACE, T, PREFIX)                              \
  __GPURACE_BUILTIN T PREFIX##inc(volatile SPACE T *cell) {                                        \
    return __gpurace_legacy(T, __GPURACE_ADD, 1, 0);                                               \
  }                                                                                                \
  __GPURACE_BUILTIN T PREFIX##dec(volatile SPACE T *cell) {                                        \
    return __gpurace_legacy(T, __GPURACE_SUB, 1, 0);                                               \
  }                                                                                                \
  __GPURACE_BUILTIN T PREFIX##cmpxchg(volatile SPACE T *cell, T expected, T value) {               \
    return __gpurace_legacy(T, __GPURACE_SWAP, value, expected);                                   \
  }
#define __GPURACE_LEGACY_FLOAT(SPACE, PREFIX)                                                      \
  __GPURACE_LEGACY_UPDATE(xchg, __GPURACE_EXCHANGE, SPACE, float, PREFIX)
__GPURACE_INTEGERS(__GPURACE_LEGACY, atom_)
__GPURACE_CELL_SPACES(__GPURACE_LEGACY, int, __GPURACE_MIN, __GPURACE_MAX, atomic_)
__GPURACE_CELL_SPACES(__GPURACE_LEGACY, uint, __GPURACE_UNSIGNED_MIN, __GPURACE_UNSIGNED_MAX,
                      atomic_)
__GPURACE_CELL_SPACES(__GPURACE_LEGACY_FLOAT, atomic_)

#if __OPENCL_C_VERSION__ >= CL_VERSION_2_0
// Global and local memory each have their own happens-before. A release and an acquire add an edge
// only to that of their object, unless both are sequentially consistent.
#define __GPURACE_ORDERED(T)                                                                       \
  __GPURACE_BUILTIN T __gpurace_ordered(int operation, __GPURACE_FLAT cell, T value, T expected,   \
                                        int order, memory_scope scope, __private bool *swapped) {  \
    const int spaces =                                                                             \
        order % 8 == __ATOMIC_SEQ_CST ? __GPURACE_GLOBAL | __GPURACE_SHARED : __GPURACE_OWN_SPACE; \
    return __gpurace_atomic(operation, cell, value, expected, order, __gpurace_scope(scope),       \
                            spaces, swapped);                                                      \
  }
__GPURACE_ORDERED(int)
__GPURACE_ORDERED(uint)
__GPURACE_ORDERED(long)
__GPURACE_ORDERED(ulong)
__GPURACE_ORDERED(float)
__GPURACE_ORDERED(double)
__GPURACE_BUILTIN half __gpurace_ordered(int operation, __GPURACE_FLAT cell, half value,
                                         half expected, int order, memory_scope scope,
                                         __private bool *swapped) {
  __gpurace_unsupported("an atomic on a 'half'");
  return __builtin_nondeterministic_value(value);
}
#define __gpurace_update(T, operation, value)                                                      \
  __gpurace_ordered(operation, __gpurace_flat(cell), (T)(value), (T)0, order, scope, 0)

// The three forms of a function: with order and scope, with the order only, and with neither.
#define __GPURACE_FORMS(RESULT, NAME, PARAMETERS, ARGUMENTS, VALUE)                                \
  __GPURACE_BUILTIN RESULT NAME##_explicit(__GPURACE_SCAN PARAMETERS, memory_order order,          \
                                           memory_scope scope) {                                   \
    return (RESULT)(VALUE);                                                                        \
  }                                                                                                \
  __GPURACE_BUILTIN RESULT NAME##_explicit(__GPURACE_SCAN PARAMETERS, memory_order order) {        \
    return NAME##_explicit(__GPURACE_SCAN ARGUMENTS, order, memory_scope_device);                  \
  }                                                                                                \
  __GPURACE_BUILTIN RESULT NAME PARAMETERS {                                                       \
    return NAME##_explicit(__GPURACE_SCAN ARGUMENTS, memory_order_seq_cst, memory_scope_device);   \
  }

#define __GPURACE_COMPARE(EXPECTED, SPACE, T, NAME, OPERATION)                                     \
  __GPURACE_BUILTIN bool NAME##_explicit(volatile SPACE atomic_##T *cell, EXPECTED T *expected,    \
                                         T value, memory_order success, memory_order failure,      \
                                         memory_scope scope) {                                     \
    bool swapped;                                                                                  \
    const T old = __gpurace_ordered(OPERATION, __gpurace_flat(cell), value, *expected,             \
                                    success | __GPURACE_ON_SUCCESS(failure), scope, &swapped);     \
    if (!swapped)                                                                                  \
      *expected = old;                                                                             \
    return swapped;                                                                                \
  }                                                                                                \
  __GPURACE_BUILTIN bool NAME##_explicit(volatile SPACE atomic_##T *cell, EXPECTED T *expected,    \
                                         T value, memory_order success, memory_order failure) {    \
    return NAME##_explicit(cell, expected, value, success, failure, memory_scope_device);          \
  }                                                                                                \
  __GPURACE_BUILTIN bool NAME(volatile SPACE atomic_##T *cell, EXPECTED T *expected, T value) {    \
    return NAME##_explicit(cell, expected, value, memory_order_seq_cst, memory_order_seq_cst);     \
  }

#define __GPURACE_ANY_ATOMIC(SPACE, T)                                                             \
  __GPURACE_BUILTIN void atomic_init(volatile SPACE atomic_##T *cell, T value) {                   \
    *(SPACE T *)cell = value;                                                                      \
  }                                                                                                \
  __GPURACE_FORMS(T, atomic_load, (volatile SPACE atomic_##T * cell), (cell),                      \
                  __gpurace_update(T, __GPURACE_LOAD, 0))                                          \
  __GPURACE_FORMS(void, atomic_store, (volatile SPACE atomic_##T * cell, T value), (cell, value),  \
                  __gpurace_update(T, __GPURACE_STORE, value))                                     \
  __GPURACE_FORMS(T, atomic_exchange, (volatile SPACE atomic_##T * cell, T value), (cell, value),  \
                  __gpurace_update(T, __GPURACE_EXCHANGE, value))                                  \
  __GPURACE_VALUE_SPACES(__GPURACE_COMPARE, SPACE, T, atomic_compare_exchange_strong,              \
                         __GPURACE_SWAP)                                                           \
  __GPURACE_VALUE_SPACES(__GPURACE_COMPARE, SPACE, T, atomic_compare_exchange_weak,                \
                         __GPURACE_WEAK_SWAP)

#define __GPURACE_FETCH(NAME, OPERATION, SPACE, T, OPERAND)                                        \
  __GPURACE_FORMS(T, atomic_fetch_##NAME, (volatile SPACE atomic_##T * cell, OPERAND value),       \
                  (cell, value), __gpurace_update(T, OPERATION, value))

#define __GPURACE_INTEGER_ATOMIC(SPACE, T, MIN, MAX, ...)                                          \
  __GPURACE_ANY_ATOMIC(SPACE, T)                                                                   \
  __GPURACE_UPDATES(__GPURACE_FETCH, MIN, MAX, SPACE, T, T)
__GPURACE_INTEGERS(__GPURACE_INTEGER_ATOMIC, )

// The types of a pointer's size are other names for `long` and `ulong`. An overload that adds a
// `ptrdiff_t` to a `uintptr_t` would do nothing new, and make adding an `int` ambiguous.

// The arithmetic is that of cl_ext_float_atomics.
#define __GPURACE_FLOAT_ATOMIC(SPACE, T)                                                           \
  __GPURACE_ANY_ATOMIC(SPACE, T)                                                                   \
  __GPURACE_FETCH(add, __GPURACE_ADD, SPACE, T, T)                                                 \
  __GPURACE_FETCH(sub, __GPURACE_SUB, SPACE, T, T)                                                 \
  __GPURACE_FETCH(min, __GPURACE_MIN, SPACE, T, T)                                                 \
  __GPURACE_FETCH(max, __GPURACE_MAX, SPACE, T, T)
__GPURACE_CELL_SPACES(__GPURACE_FLOAT_ATOMIC, half)
__GPURACE_CELL_SPACES(__GPURACE_FLOAT_ATOMIC, float)
__GPURACE_CELL_SPACES(__GPURACE_FLOAT_ATOMIC, double)

#define __GPURACE_ATOMIC_FLAG(SPACE, ...)                                                          \
  __GPURACE_FORMS(bool, atomic_flag_test_and_set, (volatile SPACE atomic_flag * cell), (cell),     \
                  __gpurace_update(int, __GPURACE_EXCHANGE, 1))                                    \
  __GPURACE_FORMS(void, atomic_flag_clear, (volatile SPACE atomic_flag * cell), (cell),            \
                  __gpurace_update(int, __GPURACE_STORE, 0))
__GPURACE_CELL_SPACES(__GPURACE_ATOMIC_FLAG, )
#endif
