// libomp gives a host `teams` construct no more threads than there are cores, with a warning, unless its
// limit is raised. The link wraps the functions that ask for a number of teams or threads.
#include <omp.h>
#include <pthread.h>

#include "interface.h"

void __real___kmpc_push_num_teams(const Location *, int32_t thread, int32_t teams, int32_t thread_limit);
void __real_omp_set_num_teams(int teams);
void __real_omp_set_teams_thread_limit(int limit);

static void raise_limit(void) {
  if (!getenv("KMP_TEAMS_THREAD_LIMIT")) kmp_set_defaults("KMP_TEAMS_THREAD_LIMIT=4096");
}

static pthread_once_t once = PTHREAD_ONCE_INIT;

void __wrap___kmpc_push_num_teams(const Location *location, int32_t thread, int32_t teams,
                                  int32_t thread_limit) {
  pthread_once(&once, raise_limit);
  __real___kmpc_push_num_teams(location, thread, teams, thread_limit);
}

void __wrap_omp_set_num_teams(int teams) {
  pthread_once(&once, raise_limit);
  __real_omp_set_num_teams(teams);
}

void __wrap_omp_set_teams_thread_limit(int limit) {
  pthread_once(&once, raise_limit);
  __real_omp_set_teams_thread_limit(limit);
}
