// env: OMP_CANCELLATION=true
// Host threads: threadprivate with copyin, default clauses, and cancellation.
#include "check.h"

static int seed[2] = {1, 2};
#pragma omp threadprivate(seed)
int global = 4;

int main(void) {
  int failures = 0, sum = 0, local = 3, after = 0, runs = 0, tasks = 0;
  seed[1] = 10;
#pragma omp parallel num_threads(4) copyin(seed) reduction(+: sum)
  sum += seed[1] += omp_get_thread_num();
  CHECK(sum == 46 && seed[1] == 10);
#pragma omp parallel num_threads(4) default(firstprivate) firstprivate(global) reduction(+: sum)
  sum += ++local + ++global;
  CHECK(sum == 82 && local == 3 && global == 4);

#pragma omp parallel num_threads(3)
  {
#pragma omp for schedule(dynamic) reduction(+: runs)
    for (long i = 0; i < 1L << 40; i++) {
      runs++;
#pragma omp cancel for if (i == 50)
    }
#pragma omp cancel parallel if (omp_get_thread_num() == 1)
#pragma omp barrier
#pragma omp atomic
    after++;
  }
  CHECK(runs > 0 && after == 0);
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskgroup
  for (int i = 0; i < 20; i++) {
#pragma omp task
    {
#pragma omp cancel taskgroup
#pragma omp atomic
      tasks++;
    }
  }
  CHECK(tasks == 0);
  return failures;
}
