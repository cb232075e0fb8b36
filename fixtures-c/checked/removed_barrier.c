// With the runtime's barriers replaced by empty ones, a correct program must go wrong.
// devices: vgpu
// levels: -O2
// flags: -w
#include <assert.h>
#include <omp.h>

#pragma omp begin declare target
void __kmpc_barrier(void *location, int thread) {}
void __ompcc_block_barrier(void *location) {}
#pragma omp end declare target

int main(void) {
  int written[64] = {0};
#pragma omp target parallel num_threads(64)
  {
    written[omp_get_thread_num()] = 1;
#pragma omp barrier
    assert(written[63 - omp_get_thread_num()]);
  }
  return 0;
}
// fails: Assertion
