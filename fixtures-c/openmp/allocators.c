// The allocate clause and directive, and uses_allocators.
#include "check.h"
#include <stdint.h>

int main(void) {
  int failures = 0, x = 3, misaligned = 0;
  const omp_alloctrait_t traits[1] = {{omp_atk_alignment, 256}};
  omp_allocator_handle_t aligned = omp_init_allocator(omp_default_mem_space, 1, (omp_alloctrait_t *)traits), own;
#pragma omp parallel num_threads(3) firstprivate(x) allocate(aligned: x) reduction(+: misaligned)
  misaligned += (uintptr_t)&x % 256 + (x != 3);
  {
    char bytes[5] = "abcd";
#pragma omp allocate(bytes) allocator(aligned)
    CHECK((uintptr_t)bytes % 256 == 0 && bytes[3] == 'd');
  }
#pragma omp target uses_allocators(own(traits)) firstprivate(x) allocate(own: x) map(misaligned)
  misaligned += (uintptr_t)&x % 256 + (x != 3);
  CHECK(misaligned == 0);
  omp_destroy_allocator(aligned);
  return failures;
}
