// The omp_* routines that say where a thread is.
#include "clock.h"
#include "interface.h"
#include "state.h"

int omp_get_level(void) { return __ompcc_self.level; }
int omp_get_active_level(void) { return __ompcc_self.active_level; }
int omp_get_supported_active_levels(void) { return INT32_MAX; }
int omp_get_thread_num(void) { return own_team(&__ompcc_self) ? __ompcc_self.number : 0; }
int omp_get_num_threads(void) { return own_team(&__ompcc_self) ? __ompcc_self.team_size : 1; }
int omp_get_team_num(void) { return __ompcc_self.team_number; }
int omp_get_num_teams(void) { return __ompcc_self.team_count ?: 1; }
int omp_get_num_procs(void) { return __ompcc_core_count(); }
int8_t __kmpc_is_spmd_exec_mode(void) { return false; }

// A number that was chosen for a GPU must not start tens of thousands of threads.
int omp_get_thread_limit(void) {
  enum { MOST_THREADS = 1024 };
  int32_t limit = __ompcc_self.thread_limit;
  if (limit > 0 && limit <= MOST_THREADS) return limit;
  int32_t most = __ompcc_machine_width() > MOST_THREADS ? __ompcc_machine_width() : MOST_THREADS;
  return limit > 0 && limit < most ? limit : most;
}

// Null where that level's team is one thread.
static const Thread *ancestor(int level) {
  const Thread *thread = &__ompcc_self;
  while (thread->team_level > level) thread = thread->parent;
  return thread->team && thread->team_level == level ? thread : NULL;
}

int omp_get_ancestor_thread_num(int level) {
  if (level < 0 || level > omp_get_level()) return -1;
  return ancestor(level) ? ancestor(level)->number : 0;
}

int omp_get_team_size(int level) {
  if (level < 0 || level > omp_get_level()) return -1;
  return ancestor(level) ? ancestor(level)->team_size : 1;
}

double omp_get_wtime(void) { return host_nanoseconds() * 1e-9; }
double omp_get_wtick(void) { return 1e-9; }

uint32_t __ompcc_thread_identity(void) {
  static uint32_t last;
  static thread_local uint32_t own;
  return own ?: (own = fetch_add(&last, 1) + 1);
}
