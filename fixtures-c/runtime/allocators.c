// An allocator's alignment, pool and fallback, on the host and on the device.
#include <stdint.h>

#include "expect.h"

static void check_allocators(void) {
  omp_alloctrait_t traits[] = {{omp_atk_alignment, 256}, {omp_atk_pool_size, 4096}, {omp_atk_fallback, omp_atv_null_fb}};
  omp_allocator_handle_t strict = omp_init_allocator(omp_default_mem_space, 3, traits);
  omp_allocator_handle_t lenient = omp_init_allocator(omp_default_mem_space, 2, traits);
  for (int round = 0; round < 3; round++) {
    int *first = omp_calloc(700, sizeof(int), strict), *beyond = omp_alloc(9000, lenient);
    EXPECT(first && beyond && ((uintptr_t)first | (uintptr_t)beyond) % 256 == 0, 1);
    EXPECT(first[699], 0);
    first[699] = beyond[0] = 5;
    EXPECT(omp_alloc(2800, strict) == NULL, 1);
    omp_free(first, strict);
    omp_free(beyond, lenient);
  }
  char *aligned = omp_aligned_alloc(1024, 1024, omp_default_mem_alloc);
  EXPECT((uintptr_t)aligned % 1024, 0);
  aligned[1023] = 5;
  aligned = omp_realloc(aligned, 20000, omp_default_mem_alloc, omp_default_mem_alloc);
  EXPECT(aligned[1023], 5);
  omp_free(aligned, omp_null_allocator);
  omp_destroy_allocator(strict);
  omp_destroy_allocator(lenient);
}

int main(void) {
  check_allocators();
#pragma omp target
  check_allocators();
  return all_failures();
}
