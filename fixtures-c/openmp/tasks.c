// Tasks: what they copy and share, dependences, taskloops and reductions.
#include "check.h"

static int fibonacci(int n) {
  int a, b;
  if (n < 2) return n;
#pragma omp task shared(a) final(n < 5)
  a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 3) priority(2)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

static int tasks(void) {
  int failures = 0, n = 4, chain = 0, cells[4] = {0}, total = 0, sum = 1, bins[5] = {0}, last = 0, made = 0, product = 1;
#pragma omp parallel num_threads(3)
#pragma omp single
  {
    int row[4];
    for (int i = 0; i < n; i++) {
      row[i] = i + 1;
#pragma omp task depend(out: cells[i])
      cells[i] = 10 * row[i] + i, row[0] = -1;
#pragma omp task depend(inout: chain)
      chain = 10 * chain + i;
    }
#pragma omp task depend(iterator(k = 0:n), in: cells[k])
    total = cells[0] + cells[3];
#pragma omp task depend(inout: omp_all_memory)
    total += chain;
#pragma omp taskwait
    CHECK(total == 53 + 123 && row[0] == 1 && fibonacci(8) == 21);

#pragma omp taskgroup task_reduction(+: sum, bins[1:3])
    for (int i = 0; i < 9; i++) {
#pragma omp task in_reduction(+: sum, bins[1:3])
      {
        bins[1 + i % 3] += i;
#pragma omp task in_reduction(+: sum)
        sum += i;
      }
    }
    CHECK(sum == 37 && bins[0] == 0 && bins[1] == 9 && bins[3] == 15);
    int is_first = 1;
#pragma omp taskloop num_tasks(6) firstprivate(is_first) lastprivate(last) reduction(+: made) collapse(2)
    for (int i = 0; i < 5; i++)
      for (int j = 0; j < 4; j++) made += is_first, is_first = 0, last = 10 * i + j;
    CHECK(made == 6 && last == 43);
  }
#pragma omp parallel num_threads(3) reduction(task, *: product)
  {
    product *= 2;
#pragma omp task in_reduction(*: product)
    product *= 3;
  }
  CHECK(product == 216);
  return failures;
}

int main(void) {
  int failures = 0, value = 0, seen = 0, sum = 0;
  omp_depend_t object;
  omp_event_handle_t event;
  EVERYWHERE(tasks);
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp depobj(object) depend(out: value)
#pragma omp task depend(depobj: object) detach(event)
    value = 1;
#pragma omp depobj(object) update(in)
#pragma omp task depend(depobj: object)
    seen = value;
#pragma omp depobj(object) destroy
    omp_fulfill_event(event);
#pragma omp taskgroup task_reduction(+: sum)
    for (int i = 1; i <= 3; i++) {
#pragma omp target in_reduction(+: sum) nowait
      sum += i;
    }
  }
    CHECK(seen == 1 && sum == 6);
#pragma omp teams distribute num_teams(2) thread_limit(4) reduction(+: sum)
  for (int i = 0; i < 4; i++) {
#pragma omp taskloop reduction(+: sum)
    for (int j = 0; j < 3; j++) sum++;
  }
  CHECK(sum == 18);
  return failures;
}
