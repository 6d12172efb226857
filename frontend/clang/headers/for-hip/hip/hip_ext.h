// HIP's extensions that the prelude does not have.
#pragma once

template <class... Arguments, class Kernel = void (*)(Arguments...)>
void hipExtLaunchKernelGGL(Kernel kernel, dim3 grid, dim3 block, uint32_t bytes, hipStream_t stream,
                           hipEvent_t, hipEvent_t, uint32_t, Arguments... arguments) {
  kernel<<<grid, block, bytes, stream>>>(arguments...);
}
