// Every schedule runs each iteration once, and the static ones on the threads that the specification names.
#include "check.h"

#define N 103
#define PRAGMA(text) _Pragma(#text)
#define ONCE_EACH(clauses) \
  { \
    int runs[N] = {0}; \
    PRAGMA(omp parallel for num_threads(5) clauses) \
    for (int i = 0; i < N; i++) runs[i]++, owner[i] = omp_get_thread_num(), threads = omp_get_num_threads(); \
    for (int i = 0; i < N; i++) CHECK(runs[i] == 1); \
  }

static int schedules(void) {
  int failures = 0, owner[N], threads, three = 3;
  ONCE_EACH(schedule(static))
  for (int i = 1; i < N; i++) CHECK(owner[i] == owner[i - 1] || owner[i] == owner[i - 1] + 1);
  ONCE_EACH(schedule(static, three))
  for (int i = 0; i < N; i++) CHECK(owner[i] == i / 3 % threads);
  ONCE_EACH(schedule(static, 1000))
  CHECK(owner[N - 1] == 0);
  ONCE_EACH(schedule(dynamic))
  ONCE_EACH(schedule(nonmonotonic: dynamic, 7))
  for (int i = 0; i < N; i++) CHECK(owner[i] == owner[i - i % 7]);
  ONCE_EACH(schedule(guided, 2))
  ONCE_EACH(schedule(auto))
  ONCE_EACH(schedule(runtime))
  return failures;
}

int main(void) {
  int failures = 0, team[N], thread[N];
  EVERYWHERE(schedules);
#pragma omp target teams distribute parallel for num_teams(3) num_threads(4) dist_schedule(static, 10) schedule(static, 2)
  for (int i = 0; i < N; i++) team[i] = omp_get_team_num(), thread[i] = omp_get_thread_num();
  for (int i = 0; i < N; i++) CHECK(team[i] == i / 10 % 3 && thread[i] == i % 10 / 2 % 4);
  return failures;
}
