// The host gives more teams than it has cores.
// devices: cpu
// levels: -O2
#include <omp.h>

int main(void) {
  int wanted = omp_get_num_procs() + 3, teams = 0;
#pragma omp teams num_teams(wanted) thread_limit(1) reduction(+: teams)
  teams++;
  return teams != wanted;
}
