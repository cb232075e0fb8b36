// The control variables that belong to a data environment.
//
// Few programs change them, so a task shares its parent's until it does, and then gets a copy on the heap.
#ifndef OMPCC_CONTROLS_H
#define OMPCC_CONTROLS_H

#include "api.h"
#include "platform.h"

typedef struct Controls {
  struct Controls *outer;
  uint32_t depth;   // Of the task that owns this copy.
  int32_t threads;  // 0 leaves it to the device.
  uint32_t schedule;
  int32_t chunk, max_active_levels, default_device;
  bool is_dynamic;
  AllocatorHandle allocator;
} Controls;

#define INITIAL_CONTROLS {.schedule = SCHEDULE_STATIC, .max_active_levels = 1, .allocator = DEFAULT_ALLOCATOR}

// One thread's view. `depth` counts the tasks, implicit ones too, that it is inside.
typedef struct {
  Controls *changed;
  uint32_t depth;
} Scope;

static inline Scope inner_scope(Scope outer) { return (Scope){outer.changed, outer.depth + 1}; }

static inline bool owns_controls(Scope scope) { return scope.changed && scope.changed->depth == scope.depth; }

// Ends the innermost task.
static inline Scope leave_scope(Scope scope) {
  if (!owns_controls(scope)) return (Scope){scope.changed, scope.depth - 1};
  Controls *outer = scope.changed->outer;
  heap_free(scope.changed);
  return (Scope){outer, scope.depth - 1};
}

#endif
