// Hopper's instructions under short names.
#include <cstdint>
#define T threadIdx.x
#define ASM(...) asm volatile(__VA_ARGS__ : "memory")

__device__ unsigned at(const void *p) { return __cvta_generic_to_shared(p); }
__device__ unsigned in_block(const void *p, int rank) {
  unsigned address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(at(p)), "r"(rank));
  return address;
}
__device__ int rank() {
  int own;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(own));
  return own;
}

__device__ void proxy_fence() { ASM("fence.proxy.async;" ::); }
__device__ void init(uint64_t *bar, int count) {
  ASM("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(at(bar)), "r"(count));
  proxy_fence();
}
__device__ void inval(uint64_t *bar) { ASM("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(at(bar))); }
__device__ void arrive(uint64_t *bar) {
  ASM("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(at(bar)));
}
__device__ void arrive_in(uint64_t *bar, int rank) {
  ASM("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(in_block(bar, rank)));
}
__device__ void expect(uint64_t *bar, int bytes) {
  ASM("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(at(bar)), "r"(bytes));
}
__device__ bool poll(uint64_t *bar, int parity) {
  unsigned done;
  ASM("{.reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], %2; "
      "selp.u32 %0, 1, 0, p;}" : "=r"(done) : "r"(at(bar)),
      "r"(parity));
  return done;
}
__device__ void wait(uint64_t *bar, int parity) {
  while (!poll(bar, parity)) {
  }
}

__device__ void load(void *to, const void *from, int bytes, uint64_t *bar) {
  ASM("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(at(to)),
      "l"(from), "r"(bytes), "r"(at(bar)));
}
__device__ void load_box(void *to, const void *map, int x, uint64_t *bar) {
  ASM("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
      "{%2}], [%3];" ::"r"(at(to)),
      "l"(map), "r"(x), "r"(at(bar)));
}
__device__ void store(void *to, const void *from, int bytes) {
  ASM("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to), "r"(at(from)),
      "r"(bytes));
  ASM("cp.async.bulk.commit_group;" ::);
}
__device__ void drain() { ASM("cp.async.bulk.wait_group 0;" ::); }
__device__ void drain_reads() { ASM("cp.async.bulk.wait_group.read 0;" ::); }

__device__ void cluster_sync() { ASM("barrier.cluster.arrive; barrier.cluster.wait;" ::); }
__device__ void named_sync(int id, int count) { ASM("barrier.sync %0, %1;" ::"r"(id), "r"(count)); }
