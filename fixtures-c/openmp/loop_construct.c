// `loop` binds to teams, to a parallel region or to one thread.
#include "check.h"

static void bump(int *row) {
#pragma omp loop bind(parallel)
  for (int j = 0; j < 20; j++) row[j]++;
}

int main(void) {
  int failures = 0, a[30][20] = {{0}}, sum = 0, j = 0;
#pragma omp target teams loop reduction(+: sum)
  for (int i = 0; i < 30; i++) {
#pragma omp loop reduction(+: sum)
    for (int j = 0; j < 20; j++) a[i][j]++, sum += j;
  }
#pragma omp target teams
#pragma omp loop
  for (int i = 0; i < 30; i++) a[i][0]++;
#pragma omp target teams loop
  for (int i = 0; i < 30; i++) {
#pragma omp parallel
    bump(a[i]);
  }
#pragma omp target parallel loop collapse(2)
  for (int i = 0; i < 30; i++)
    for (j = 0; j < 20; j++) a[i][j]++;
  for (int n = 0; n < 600; n++) CHECK(a[n / 20][n % 20] == 3 + !(n % 20));
  CHECK(sum == 5700 && j == 20);
#pragma omp parallel num_threads(3)
  {
    int step = 1;
#pragma omp allocate(step) allocator(omp_default_mem_alloc)
#pragma omp loop
    for (int i = 0; i < 30; i++) __atomic_fetch_add(&sum, step, __ATOMIC_RELAXED);
  }
  CHECK(sum == 5730);
  for (int round = 0; round < 3000; round++) {
#pragma omp parallel loop bind(thread) num_threads(4) reduction(+: sum)
    for (int i = 0; i < 10; i++) sum++;
  }
  CHECK(sum == 5730 + 3000 * 40);
  return failures;
}
