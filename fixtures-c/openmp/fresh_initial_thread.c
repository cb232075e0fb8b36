// A region that is launched from a parallel region is not part of that team, on a device or on the host.
#include "check.h"

static void fill(int *row) {
#pragma omp for
  for (int i = 0; i < 50; i++) row[i]++;
}

int main(void) {
  int failures = 0, rows[3][50] = {{0}}, levels = 0, teams = 0, threads = 0, device = -1;
#pragma omp parallel num_threads(3) reduction(+: levels)
  {
    int *row = rows[omp_get_thread_num()];
#pragma omp target map(row[0:50], levels)
    fill(row), levels += omp_get_level() + omp_get_thread_num() + omp_is_initial_device();
#pragma omp target if (0)
    fill(row);
  }
  for (int i = 0; i < 150; i++) CHECK(rows[i / 50][i % 50] == 2);
#pragma omp target teams num_teams(11) reduction(+: teams, threads) map(device)
  {
    teams++;
    if (omp_get_team_num() == 10) device = omp_get_device_num();
#pragma omp parallel num_threads(7) reduction(+: threads)
    threads++;
  }
#pragma omp target teams distribute parallel for if (0) dist_schedule(static, 1) num_teams(4) thread_limit(41)
  for (int i = 0; i < 50; i++) rows[0][i]++;
  for (int i = 0; i < 50; i++) CHECK(rows[0][i] == 3);
  int default_threads = omp_get_max_threads();
#pragma omp target teams distribute parallel for if (levels) reduction(+: levels)
  for (int i = 0; i < 4; i++) levels += omp_in_parallel();
#pragma omp target if (0)
  omp_set_num_threads(default_threads + 1);
  CHECK(omp_get_max_threads() == default_threads);
  CHECK(levels == 0 && teams == 11 && threads == 77 && device == omp_get_default_device());
  return failures;
}
