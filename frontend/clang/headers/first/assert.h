// An `assert` states a fact, also in a build that does not check it. No include guard, as in C.
#pragma push_macro("NDEBUG")
#ifdef __GPURACE_KEEP_ASSERTS__
#undef NDEBUG
#endif
#include_next <assert.h>
#pragma pop_macro("NDEBUG")
