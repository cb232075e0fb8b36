// A function that a team's initial thread calls on the host is in a team of one, whatever its constructs.
// devices: cpu none
// env: OMP_NUM_THREADS=3
#include <omp.h>

static int orphaned_constructs(void) {
  int count = omp_get_num_threads();
#pragma omp task shared(count) depend(out: count)
  count++;
#pragma omp taskwait depend(in: count)
#pragma omp taskgroup task_reduction(+: count)
#pragma omp task in_reduction(+: count)
  count++;
#pragma omp for
  for (int i = 0; i < 4; i++) count++;
#pragma omp for schedule(dynamic)
  for (int i = 0; i < 2; i++) count++;
#pragma omp single
  count++;
  return count;
}

static int team_in_inactive_region(void) {
  int team = -1;
#pragma omp parallel if(0)
  team = omp_get_team_num();
  return team;
}

int main(void) {
  int on_host = 0, in_fallback = 0, numbers = 0, nested = 0;
#pragma omp teams distribute num_teams(2) thread_limit(3) reduction(+: on_host)
  for (int i = 0; i < 6; i++) on_host += orphaned_constructs();

#pragma omp target teams distribute if(0) reduction(+: in_fallback)
  for (int i = 0; i < 6; i++) in_fallback += orphaned_constructs();

#pragma omp teams num_teams(3) reduction(+: numbers)
  numbers += team_in_inactive_region();

#pragma omp teams num_teams(2) thread_limit(2) reduction(+: nested)
#pragma omp parallel if(0) reduction(+: nested)
#pragma omp parallel for num_threads(2) reduction(+: nested)
  for (int i = 0; i < 5; i++) nested++;

  int miscounts = 0;
#pragma omp teams num_teams(2) thread_limit(2) reduction(+: miscounts)
  for (int threads = 1; threads <= 2; threads++) {
#pragma omp parallel num_threads(threads) reduction(+: miscounts)
    {
      int is_active = omp_get_num_threads() > 1;
      miscounts += omp_in_parallel() != is_active || omp_get_active_level() != is_active;
    }
  }

#pragma omp teams num_teams(2) reduction(+: miscounts)
#pragma omp parallel num_threads(1) reduction(+: miscounts)
#pragma omp target if(0) map(miscounts)
  miscounts += omp_get_num_teams() != 1 || omp_get_team_num() != 0 || team_in_inactive_region() != 0;

  omp_set_num_teams(2);
#pragma omp teams distribute reduction(+: miscounts)
  for (int i = 0; i < 6; i++) miscounts += orphaned_constructs() != 10 || omp_get_num_teams() != 2;
  return !(miscounts == 0 && on_host == 60 && in_fallback == 60 && numbers == 3 && nested == 10);
}
