// Types that several of these headers use.
#pragma once

template <int Size> struct __gpurace_unsigned;
template <> struct __gpurace_unsigned<1> : __gpurace_as<unsigned char> {};
template <> struct __gpurace_unsigned<2> : __gpurace_as<unsigned short> {};
template <> struct __gpurace_unsigned<4> : __gpurace_as<unsigned> {};
template <> struct __gpurace_unsigned<8> : __gpurace_as<unsigned long> {};
/// The integer that holds the bits of a `T`.
template <class T> using __gpurace_bits = typename __gpurace_unsigned<sizeof(T)>::type;

/// The vectors that builtins take and give.
template <class T, int Count> using __gpurace_native = T __attribute__((ext_vector_type(Count)));
