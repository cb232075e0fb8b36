// The cpu device gives the counts that are asked for whatever the cores, and nests only when told to.
// devices: cpu
#include "expect.h"

int main(void) {
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+: threads)
#pragma omp target teams num_teams(9) thread_limit(7) reduction(+: threads)
#pragma omp parallel num_threads(7) reduction(+: threads)
#pragma omp parallel num_threads(2) reduction(+: threads)
  threads += omp_get_num_teams() == 9 && omp_get_level() == 2;
  EXPECT(threads, 3 * 9 * 7);

  threads = 0;
#pragma omp target map(tofrom: threads)
  {
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(3) reduction(+: threads)
    {
      int outer = omp_get_thread_num();
#pragma omp parallel num_threads(4) reduction(+: threads)
      threads += omp_get_active_level() == 2 && omp_get_ancestor_thread_num(1) == outer;
#pragma omp parallel
      EXPECT(omp_get_num_threads(), 1);
    }
  }
  EXPECT(threads, 12);
  return all_failures();
}
