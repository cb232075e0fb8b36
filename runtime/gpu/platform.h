// What the code in common/ needs from a GPU.
#ifndef OMPCC_PLATFORM_H
#define OMPCC_PLATFORM_H

#include "hardware.h"
#include "report.h"

// Aligned to 16. Null when the heap is full.
void *__ompcc_heap_allocate(size_t size);
void __ompcc_heap_free(void *storage);
size_t __ompcc_heap_capacity(const void *storage);
static inline void *heap_allocate(size_t size) { return __ompcc_heap_allocate(size); }
static inline void heap_free(void *storage) { __ompcc_heap_free(storage); }

// Not 0, and different for any two threads that are running.
static inline uint32_t thread_identity(void) {
  return 1u << 31 | (block_number() * MAX_BLOCK_SIZE + thread_in_block());
}

static inline void wait_for_owner(uint32_t owner, uint32_t attempt) {
  // An owner in the same wave cannot move while this lane waits. It may also be a thread of another kernel
  // with the same numbers, so the trap only comes after seconds. A message would cost every kernel with a
  // lock its scratch memory.
  if (LANES_RUN_IN_LOCKSTEP && (owner ^ thread_identity()) < warp_size() && attempt > 1u << 24)
    __builtin_trap();
  relax(attempt);
}

#endif
