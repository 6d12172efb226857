// The prelude has all of this header (see hip.cuh), but for what depends on the file's own macros.
#pragma once

// As a function, the launch takes a template's name with bare commas, and deduces none of it.
#ifdef HIP_TEMPLATE_KERNEL_LAUNCH
#undef hipLaunchKernelGGL
template <class... Arguments, class Kernel = void (*)(Arguments...)>
void hipLaunchKernelGGL(Kernel kernel, dim3 grid, dim3 block, uint32_t bytes, hipStream_t stream,
                        Arguments... arguments) {
  kernel<<<grid, block, bytes, stream>>>(arguments...);
}
#endif
