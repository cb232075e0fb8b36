// A region's teams may run on the host inside a parallel region or as a deferred task, and leave the threads usable.
// devices: cpu none
#include <omp.h>

static int team_number(void) { return omp_get_team_num(); }

static int threads_after(void) {
  int threads = 0;
#pragma omp parallel num_threads(5) reduction(+: threads)
#pragma omp parallel num_threads(1) reduction(+: threads)
  threads++;
  return threads;
}

int main(void) {
  int failures = 0;
  for (int round = 0; round < 10; round++) {
    int numbers = 0;
#pragma omp parallel num_threads(2) reduction(+: numbers)
#pragma omp target teams num_teams(4) if(target: 0) reduction(+: numbers)
#pragma omp parallel num_threads(3) reduction(+: numbers)
#pragma omp masked
    numbers += team_number();
    failures += numbers != 12 || threads_after() != 5;

#pragma omp target teams num_teams(3) if(target: 0) reduction(+: numbers) nowait
#pragma omp parallel num_threads(2) reduction(+: numbers)
#pragma omp masked
    numbers += team_number();
#pragma omp taskwait
    failures += numbers != 15 || threads_after() != 5;
  }
  return failures;
}
