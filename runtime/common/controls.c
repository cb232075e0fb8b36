// The routines that read and set control variables, and undeferred tasks.
//
// Each device's state.h says where a thread keeps its scope and its task mark.
#include "report.h"
#include "state.h"

static Controls *own_controls(void) {
  Scope *scope = scope_to_change();
  if (!owns_controls(*scope)) {
    Controls *copy = heap_allocate(sizeof *copy);
    if (!copy) __ompcc_stop(NULL, "no device memory is left for a task's control variables");
    *copy = *controls();
    copy->outer = scope->changed;
    copy->depth = scope->depth;
    scope->changed = copy;
  }
  return scope->changed;
}

void omp_set_num_threads(int count) { own_controls()->threads = count > 0 ? count : 1; }
int omp_get_max_threads(void) { return controls()->threads ?: default_thread_count(); }

void omp_set_dynamic(int is_dynamic) { own_controls()->is_dynamic = is_dynamic; }
int omp_get_dynamic(void) { return controls()->is_dynamic; }

void omp_set_max_active_levels(int levels) {
  int supported = omp_get_supported_active_levels();
  if (levels >= 0) own_controls()->max_active_levels = levels < supported ? levels : supported;
}
int omp_get_max_active_levels(void) { return controls()->max_active_levels; }

void omp_set_nested(int is_nested) {
  omp_set_max_active_levels(is_nested ? INT32_MAX : controls()->max_active_levels > 0);
}
int omp_get_nested(void) {
  return controls()->max_active_levels > 1 && controls()->max_active_levels > omp_get_active_level();
}

void omp_set_schedule(uint32_t kind, int chunk) {
  uint32_t plain = kind & ~SCHEDULE_MONOTONIC;
  Controls *own = own_controls();
  own->schedule = kind;
  own->chunk = chunk > 0 ? chunk : plain == SCHEDULE_DYNAMIC || plain == SCHEDULE_GUIDED;
}
void omp_get_schedule(uint32_t *kind, int *chunk) {
  *kind = controls()->schedule;
  *chunk = controls()->chunk;
}

void omp_set_default_device(int device) { own_controls()->default_device = device; }
int omp_get_default_device(void) { return controls()->default_device; }

void omp_set_default_allocator(AllocatorHandle allocator) {
  own_controls()->allocator = allocator ?: DEFAULT_ALLOCATOR;
}
AllocatorHandle omp_get_default_allocator(void) { return controls()->allocator; }

// A mark holds the level of the innermost explicit task, so a parallel region inside it need not clear it.
static uint32_t mark_here(bool is_final) { return (omp_get_level() + 1) * 2 + is_final; }

int omp_in_explicit_task(void) { return (task_mark() | 1) == mark_here(true); }
int omp_in_final(void) { return task_mark() == mark_here(true); }

int64_t __ompcc_task_begin(int32_t is_final) {
  uint32_t outer = task_mark();
  set_task_mark(mark_here(is_final || omp_in_final()));
  enter_task();
  return outer;
}

void __ompcc_task_end(int64_t outer) {
  leave_task();
  set_task_mark(outer);
}

int omp_in_parallel(void) { return omp_get_active_level() > 0; }
