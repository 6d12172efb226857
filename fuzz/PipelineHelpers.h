// The instructions that pipelines use, each as a function of inline PTX.
#pragma once

#include "fuzz/Program.h"

namespace gpurace::fuzz {

/// These may also use the helpers that all shapes share.
constexpr Definition PipelineHelpers[] = {
    {"electOne", R"(__device__ bool electOne() {
  int elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.s32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected;
})"},
    {"clusterRank", R"(__device__ int clusterRank() {
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
})"},
    {"addressIn", R"(__device__ unsigned addressIn(int rank, void *p) {
  unsigned mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address(p)), "r"(rank));
  return mapped;
})"},
    {"fenceProxy",
     R"(__device__ void fenceProxy() { asm volatile("fence.proxy.async;" ::: "memory"); })"},
    {"fenceInit", R"(__device__ void fenceInit() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
})"},
    {"tryParity", R"(__device__ bool tryParity(void *bar, int parity) {
  int done;
  asm volatile("{ .reg .pred p;"
               "mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
               "selp.s32 %0, 1, 0, p; }" : "=r"(done) : "r"(address(bar)), "r"(parity) : "memory");
  return done;
})"},
    {"waitParity", R"(__device__ void waitParity(void *bar, int parity) {
  asm volatile("{ .reg .pred p;"
               "L: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;"
               "@!p bra L; }" ::"r"(address(bar)), "r"(parity) : "memory");
})"},
    {"tryParityInCluster", R"(__device__ bool tryParityInCluster(void *bar, int parity) {
  int done;
  asm volatile("{ .reg .pred p;"
               "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], %2;"
               "selp.s32 %0, 1, 0, p; }" : "=r"(done) : "r"(address(bar)), "r"(parity) : "memory");
  return done;
})"},
    {"waitParityInCluster", R"(__device__ void waitParityInCluster(void *bar, int parity) {
  asm volatile("{ .reg .pred p;"
               "L: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%0], %1;"
               "@!p bra L; }" ::"r"(address(bar)), "r"(parity) : "memory");
})"},
    {"arriveAt", R"(__device__ void arriveAt(void *bar, int count) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0], %1;"
               ::"r"(address(bar)), "r"(count) : "memory");
})"},
    {"arriveIn", R"(__device__ void arriveIn(int rank, void *bar, int count) {
  asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0], %1;"
               ::"r"(addressIn(rank, bar)), "r"(count) : "memory");
})"},
    {"expectBytes", R"(__device__ void expectBytes(void *bar, int bytes) {
  asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;"
               ::"r"(address(bar)), "r"(bytes) : "memory");
})"},
    {"arriveExpecting", R"(__device__ void arriveExpecting(void *bar, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
               ::"r"(address(bar)), "r"(bytes) : "memory");
})"},
    {"arriveExpectingIn", R"(__device__ void arriveExpectingIn(int rank, void *bar, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.release.cluster.shared::cluster.b64 _, [%0], %1;"
               ::"r"(addressIn(rank, bar)), "r"(bytes) : "memory");
})"},
    {"arriveAfterCopies", R"(__device__ void arriveAfterCopies(void *bar) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];"
               ::"r"(address(bar)) : "memory");
})"},
    {"waitAllCopies", R"(__device__ void waitAllCopies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
})"},
    {"bulkLoad", R"(__device__ void bulkLoad(int *to, const int *from, int bytes, void *bar) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
               " [%0], [%1], %2, [%3];"
               ::"r"(address(to)), "l"(from), "r"(bytes), "r"(address(bar)) : "memory");
})"},
    {"multicast", R"(__device__ void multicast(int *to, const int *from, int bytes, void *bar) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
               ".multicast::cluster [%0], [%1], %2, [%3], %4;"
               ::"r"(address(to)), "l"(from), "r"(bytes), "r"(address(bar)),
                 "h"((unsigned short)3) : "memory");
})"},
    {"storeAsyncIn", R"(__device__ void storeAsyncIn(int rank, int *to, int value, void *bar) {
  asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
               ::"r"(addressIn(rank, to)), "r"(value), "r"(addressIn(rank, bar)) : "memory");
})"},
    {"bulkStore", R"(__device__ void bulkStore(int *to, int *from, int bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
               ::"l"(to), "r"(address(from)), "r"(bytes) : "memory");
})"},
    {"commitStores", R"(__device__ void commitStores() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
})"},
    {"waitStores", R"(template <int N> __device__ void waitStores() {
  asm volatile("cp.async.bulk.wait_group %0;"
               ::"n"(N) : "memory");
})"},
    {"waitStoresRead", R"(template <int N> __device__ void waitStoresRead() {
  asm volatile("cp.async.bulk.wait_group.read %0;"
               ::"n"(N) : "memory");
})"},
    // Core matrices lie 128 bytes apart along K, and 256 along M or N.
    {"describe", R"(__device__ unsigned long long describe(int *tile) {
  return (address(tile) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32;
})"},
    // Rows of 128 bytes, in groups of eight.
    {"describeSwizzled", R"(__device__ unsigned long long describeSwizzled(int *tile) {
  return (address(tile) & 0x3ffff) >> 4 | 1ull << 16 | 64ull << 32 | 1ull << 62;
})"},
    // With -arch=sm_90a, nvcc also compiles for plain sm_90, which has no `wgmma`.
    {"warpgroupAsm", R"(#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define warpgroupAsm(...) asm volatile(__VA_ARGS__)
#else
#define warpgroupAsm(...) __trap()
#endif)"},
    {"wgmmaFence", R"(__device__ void wgmmaFence(float4 &d) {
  warpgroupAsm("wgmma.fence.sync.aligned;"
               : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w) : : "memory");
})"},
    {"wgmmaAsync",
     R"(__device__ void wgmmaAsync(float4 &d, unsigned long long a, unsigned long long b) {
  warpgroupAsm("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
               " {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
               : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w) : "l"(a), "l"(b) : "memory");
})"},
    {"wgmmaCommit", R"(__device__ void wgmmaCommit() {
  warpgroupAsm("wgmma.commit_group.sync.aligned;" ::: "memory");
})"},
    {"wgmmaWait", R"(template <int N> __device__ void wgmmaWait(float4 &d) {
  warpgroupAsm("wgmma.wait_group.sync.aligned %4;"
               : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w) : "n"(N) : "memory");
})"},
};

} // namespace gpurace::fuzz
