// Corrections to the hidden team on which libomp runs `nowait` regions.
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

#include "interface.h"
#include "program.h"

void *__real___kmpc_omp_target_task_alloc(const Location *, int32_t thread, int32_t flags, size_t task_size,
                                          size_t shared_size, void *entry, int64_t device);
void *__kmpc_omp_task_alloc(const Location *, int32_t thread, int32_t flags, size_t task_size,
                            size_t shared_size, void *entry);
int32_t __kmpc_global_thread_num(const Location *);
int32_t __kmpc_omp_taskwait(const Location *, int32_t thread);

enum { HIDDEN_THREADS = 8, SERIAL_LIBRARY = 1 };

// With too few threads for the team, libomp would wait for ever.
static bool can_form_team;

static void *read_settings(void *) {
  can_form_team = omp_get_thread_limit() >= HIDDEN_THREADS && !omp_get_dynamic() &&
                  omp_get_max_active_levels() > 0 && kmp_get_library() != SERIAL_LIBRARY;
  return NULL;
}

// libomp would finish pending regions only after libomptarget had gone.
__attribute__((destructor(FIRST_AND_LAST))) static void finish_regions(void) {
  if (can_form_team && omp_get_level() == 0) __kmpc_omp_taskwait(NULL, __kmpc_global_thread_num(NULL));
}

// A new thread has the settings that the team would start with, whatever the program has changed.
static void decide(void) {
  pthread_t reader;
  if (pthread_create(&reader, NULL, read_settings, NULL) == 0) pthread_join(reader, NULL);
  atexit(finish_regions);
}

void *__wrap___kmpc_omp_target_task_alloc(const Location *location, int32_t thread, int32_t flags,
                                          size_t task_size, size_t shared_size, void *entry, int64_t device) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, decide);
  if (!can_form_team) return __kmpc_omp_task_alloc(location, thread, flags, task_size, shared_size, entry);
  return __real___kmpc_omp_target_task_alloc(location, thread, flags, task_size, shared_size, entry, device);
}
