// The host evaluates a combined target directive's settings, so what they read need not be on the device.
#include "check.h"

typedef struct { int offloads, threads, chunk; } Settings;

int is_parallel;
#pragma omp declare target(is_parallel)

int main(void) {
  int failures = 0, owners[12];
  Settings *settings = &(Settings){1, 3, 2};
#pragma omp target teams distribute parallel for if(settings->offloads) num_teams(1) num_threads(settings->threads) \
    schedule(static, settings->chunk) dist_schedule(static, 6 * settings->chunk)
  for (int i = 0; i < 12; i++) owners[i] = omp_get_thread_num();
  CHECK(owners[1] == 0 && owners[5] == 2 && owners[8] == 1);

  is_parallel = 1;
#pragma omp target parallel num_threads(2) if(is_parallel) reduction(+: owners[0])
  owners[0]++;
  CHECK(owners[0] == 2);

  settings = 0;
#pragma omp target parallel num_threads(2) if(target: 1) if(parallel: settings && settings->offloads)
  owners[0]++;
  return failures + (owners[0] != 3);
}
