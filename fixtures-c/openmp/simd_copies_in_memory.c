// A variable that the lanes of a simd loop take turns with keeps every update, wherever its copy lives.
// levels: -O1 -O2
#include "check.h"

enum { N = 64, SUM = N * (N - 1) / 2 };
static long total;
#pragma omp declare target(total)

// The stores to `out` may alias the copies, so those stay in memory.
static __attribute__((noinline)) int reduce(long *out, int n) {
  int failures = 0;
  long sum = 0;
#pragma omp taskloop simd default(shared) reduction(+: sum) simdlen(8) num_tasks(2)
  for (int i = 0; i < n; i++) sum += out[i] = i;
  CHECK(sum == SUM);

  total = 0;
#pragma omp taskloop simd default(shared) reduction(+: total) simdlen(4) num_tasks(1)
  for (int i = 0; i < n; i++) total += out[i] = i;
  CHECK(total == SUM);

  sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskgroup task_reduction(+: sum)
#pragma omp taskloop simd default(shared) in_reduction(+: sum) simdlen(8) num_tasks(2)
  for (int i = 0; i < n; i++) sum += out[i] = i;
  CHECK(sum == SUM);

  sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp for simd reduction(+: sum) simdlen(8)
  for (int i = 0; i < n; i++) {
#pragma omp simd reduction(+: sum)
    for (int j = 0; j < 2; j++) sum += i;
    out[i] = i;
  }
  CHECK(sum == 2 * SUM);

  long last = -1;
#pragma omp parallel masked taskloop simd firstprivate(last) lastprivate(last) simdlen(8) num_tasks(2)
  for (int i = 0; i < n; i++) last = i, out[i] = i, out[i] += last;
  CHECK(last == N - 1 && out[N - 2] == 2 * (N - 2));

  // The task with the last iteration may end before the others begin.
  int next = 5;
#pragma omp parallel masked taskloop simd linear(next: 2) num_tasks(8) num_threads(2)
  for (int i = 0; i < n; i++) out[i] = next, next += 2;
  for (int i = 0; i < n; i++) CHECK(out[i] == 5 + 2 * i);
  CHECK(next == 5 + 2 * N);
  return failures;
}

static int reductions(void) {
  long out[N];
  volatile int n = N;
  return reduce(out, n);
}

int main(void) {
  int failures = 0;
  EVERYWHERE(reductions);
  return failures;
}
