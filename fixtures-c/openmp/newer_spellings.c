// Forms from versions 5.1 and 5.2 that Clang's parser does not know.
#include <stdint.h>

#include "check.h"

int main(int count, char **arguments) {
  int failures = 0, teams = 0, value = 1, is_aligned = 0;
#pragma omp target teams num_teams(count ? 2 : 3 : count ? 5 : 6) reduction(+: teams)
  teams++;
  CHECK(teams >= 2 && teams <= 5);

#pragma omp target data map(to: value)
  {
    value = 2;
#pragma omp target map(tofrom, always: value)
    value *= 10;
    CHECK(value == 20);
  }

  omp_allocator_handle_t first, second;
  const omp_alloctrait_t traits[] = {{omp_atk_alignment, 512}};
#pragma omp target uses_allocators(memspace(omp_default_mem_space), traits(traits): first) \
    uses_allocators(traits(traits), memspace(omp_default_mem_space): second) map(is_aligned)
  {
    void *one = omp_alloc(1, first), *other = omp_alloc(1, second);
    is_aligned = ((uintptr_t)one | (uintptr_t)other) % 512 == 0;
    omp_free(one, first), omp_free(other, second);
  }
  CHECK(is_aligned);

  omp_depend_t object;
#pragma omp depobj(object) depend(in: value)
#pragma omp depobj(object) destroy(object)
  return failures;
}
