// Barriers, broadcasts and reductions in teams that are not whole warps, in every kernel mode.
#include "expect.h"

static void work_together(int size, int *slots) {
  int me = omp_get_thread_num(), chosen = -1;
  EXPECT(omp_get_num_threads(), size);
  for (int round = 0; round < 3; round++) {
    slots[me] = me + round;
#pragma omp barrier
    EXPECT(slots[size - 1 - me], size - 1 - me + round);
#pragma omp barrier
  }
#pragma omp single copyprivate(chosen)
  chosen = 7 * size;
  EXPECT(chosen, 7 * size);
}

static long sum_in_callee(int size, int *slots) {
  long sum = 0;
#pragma omp parallel num_threads(size) reduction(+: sum)
  {
    work_together(size, slots);
    sum += omp_get_thread_num();
  }
  return sum;
}

int main(void) {
  int sizes[] = {1, 2, 31, 33, 64, 65, 100}, slots[2][100];
  for (int i = 0; i < 7; i++) {
    int size = sizes[i];
    long sum = 0;
#pragma omp target parallel num_threads(size) reduction(+: sum) map(alloc: slots)
    {
      work_together(size, slots[0]);
      sum += omp_get_thread_num();
    }
#pragma omp target teams num_teams(2) thread_limit(100) reduction(+: sum) map(alloc: slots)
    sum += sum_in_callee(size, slots[omp_get_team_num()]) + sum_in_callee(5, slots[omp_get_team_num()]);
    EXPECT(sum, 3 * size * (size - 1) / 2 + 20);
  }
  return all_failures();
}
