// In a host team, libomp does not take a parallel region of one thread for a serialised one.
// devices: none
// env: OMP_CANCELLATION=true
#include <omp.h>

static int constructs(void) {
  static int sums[8], chain, count;
#pragma omp threadprivate(sums, chain, count)
  count = chain = 0, sums[0] = 0;
#pragma omp for ordered(1) schedule(guided)
  for (int i = 1; i < 8; i++) {
#pragma omp ordered depend(sink: i - 1)
    sums[i] = sums[i - 1] + i;
#pragma omp ordered depend(source)
  }
#pragma omp for ordered schedule(dynamic, 2)
  for (int i = 1; i < 4; i++) {
#pragma omp ordered
    chain = chain * 10 + i;
  }
  int own = 0;
#pragma omp single copyprivate(own)
  own = 1;
#pragma omp taskloop reduction(+: own) num_tasks(3)
  for (int i = 0; i < 5; i++) own++;
  omp_event_handle_t event;
#pragma omp task shared(own) depend(out: own) detach(event)
  own++;
  omp_fulfill_event(event);
#pragma omp task shared(own) depend(in: own)
  own++;
#pragma omp barrier
#pragma omp for schedule(runtime)
  for (int i = 0; i < 9; i++) {
    count++;
#pragma omp cancel for if(i == 3)
  }
#pragma omp sections
  {
    count++;
#pragma omp section
    count++;
  }
  return sums[7] != 28 || chain != 123 || own != 8 || count != 6;
}

int main(void) {
  int failures = 0;
  for (int limit = 1; limit <= 3; limit += 2) {
#pragma omp teams num_teams(2) thread_limit(limit) reduction(+: failures)
    for (int round = 0; round < 20; round++) {
#pragma omp parallel num_threads(1) reduction(+: failures)
      failures += constructs();
    }
  }
#pragma omp teams num_teams(2) reduction(+: failures)
  failures += constructs();
  return failures;
}
