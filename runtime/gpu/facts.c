// Questions that src/program can often answer for all the kernels that reach a call.
//
// These definitions are right for any kernel. They are weak so that nothing inlines them before that.
#include "state.h"

#define REPLACEABLE __attribute__((weak))

REPLACEABLE int8_t __kmpc_is_spmd_exec_mode(void) { return __ompcc_launch()->is_spmd; }
REPLACEABLE bool __ompcc_has_workers(void) { return __ompcc_launch()->has_workers; }
REPLACEABLE bool __ompcc_keeps_scope(void) { return __ompcc_launch()->keeps_scope; }
REPLACEABLE bool __ompcc_kernel_sets_controls(void) { return true; }
REPLACEABLE Scope *__ompcc_scope_to_change(void) { return __ompcc_scope(); }

// Each of these becomes a local when only the kernel's own function calls it.

REPLACEABLE Launch *__ompcc_launch(void) {
  BLOCK_SHARED Launch launch;
  return (Launch *)&launch;
}

REPLACEABLE Nesting *__ompcc_nesting(void) {
  BLOCK_SHARED Nesting nestings[MAX_BLOCK_SIZE];
  return (Nesting *)&nestings[thread_in_block()];
}

REPLACEABLE Scope *__ompcc_scope(void) {
  BLOCK_SHARED Scope scopes[MAX_BLOCK_SIZE];
  return (Scope *)&scopes[thread_in_block()];
}

static_assert(sizeof(Launch) <= 16 && sizeof(Nesting) <= 16 && sizeof(Scope) <= 16,
              "the size of those locals");
