// Sequential code between a team's parallel regions runs once, and every thread sees what it did.
#include "check.h"

static int next(int *counter) { return (*counter)++; }

int main(void) {
  int failures = 0, counters[4] = {0}, totals[4], levels[4];
#pragma omp target teams distribute num_teams(4)
  for (int team = 0; team < 4; team++) {
    int total = 0, scale = team + 1, tile[8], large[6000];
    levels[team] = omp_get_level() + omp_get_thread_num() + omp_get_num_threads();
    while (next(&counters[team]) < 5) {
      if (counters[team] == 2) continue;
      switch (counters[team]) {
      case 3: scale *= 2;
      default:
#pragma omp parallel for
        for (int i = 0; i < 8; i++) large[700 * i] = tile[i] = scale * omp_get_level();
      }
      if (next(&total) > 1000) goto done;
#pragma omp parallel for reduction(+: total)
      for (int i = 0; i < 8; i++) total += tile[7 - i] + large[700 * i];
    }
  done:
    totals[team] = total;
  }
  for (int team = 0; team < 4; team++)
    CHECK(counters[team] == 6 && levels[team] == 1 && totals[team] == 4 + 16 * 7 * (team + 1));
  return failures;
}
