// Passing values between threads that cannot reach each other's stacks: reductions and broadcasts.
#include "state.h"

BLOCK_SHARED uint64_t exchange[MAX_WARPS];

enum Among { AMONG_BLOCK, AMONG_TEAM };

// Sizes are constants once these are inlined, so the loops over words unroll and the values stay in
// registers.
#define INLINE __attribute__((always_inline)) static inline

INLINE uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

INLINE uint64_t get_word(const char *value, uint64_t size, uint64_t offset) {
  uint64_t word = 0;
  __builtin_memcpy(&word, value + offset, smaller(8, size - offset));
  return word;
}

INLINE void set_word(char *value, uint64_t size, uint64_t offset, uint64_t word) {
  __builtin_memcpy(value + offset, &word, smaller(8, size - offset));
}

INLINE void barrier(const Location *location, enum Among among) {
  among == AMONG_BLOCK ? block_barrier(location) : __kmpc_barrier(location, 0);
}

// The first `lanes` lanes call it, and the first `values` of them have one. Lane 0 gets the result.
INLINE void reduce_warp(void *value, void *other, uint64_t size, Combine *combine, uint32_t lanes,
                        uint32_t values) {
  uint32_t lane = lane_in_warp();
#pragma nounroll
  for (uint32_t distance = 1; distance < values; distance *= 2) {
    for (uint64_t offset = 0; offset < size; offset += 8) {
      uint64_t word = shuffle_down(get_word(value, size, offset), smaller(8, size - offset), distance, lanes);
      set_word(other, size, offset, word);
    }
    if ((lane & (2 * distance - 1)) == 0 && lane + distance < values) combine(value, other);
  }
}

INLINE bool reduce(const Location *location, void *value, void *other, uint64_t size, Combine *combine,
                   uint32_t threads, enum Among among) {
  uint32_t thread = thread_in_block(), warps = (threads + warp_size() - 1) / warp_size();
  uint32_t from_my_warp = threads - (thread - lane_in_warp());
  uint32_t lanes = from_my_warp < warp_size() ? from_my_warp : warp_size();
  reduce_warp(value, other, size, combine, lanes, lanes);
  if (warps == 1) return thread == 0;
  for (uint64_t offset = 0; offset < size; offset += 8) {
    if (lane_in_warp() == 0) exchange[thread / warp_size()] = get_word(value, size, offset);
    barrier(location, among);
    if (thread < warps) set_word(value, size, offset, exchange[thread]);
    barrier(location, among);
  }
  // All of the first warp stays, so that none of its lanes is in the next reduction's shuffles meanwhile.
  if (thread < warp_size()) reduce_warp(value, other, size, combine, warp_size(), warps);
  return thread == 0;
}

// src/program makes each call a local of the function that it ends up in. An alloca here would leave the
// kernel saving and restoring its stack pointer.
void *__ompcc_temporary(uint64_t size);

__attribute__((always_inline)) int32_t __ompcc_block_reduce(const Location *location, void *value,
                                                            uint64_t size, Combine *combine) {
  return reduce(location, value, __ompcc_temporary(size), size, combine, block_size(), AMONG_BLOCK);
}

__attribute__((always_inline)) int32_t __ompcc_team_reduce(const Location *location, void *value,
                                                           uint64_t size, Combine *combine) {
  return !is_in_team() ||
         reduce(location, value, __ompcc_temporary(size), size, combine, team_size(), AMONG_TEAM);
}

void __ompcc_broadcast(const Location *location, void *data, uint64_t size, int32_t is_source) {
  if (!is_in_team()) return;
  for (uint64_t offset = 0; offset < size; offset += sizeof exchange) {
    uint64_t part = smaller(sizeof exchange, size - offset);
    if (is_source) __builtin_memcpy((void *)exchange, (char *)data + offset, part);
    __kmpc_barrier(location, 0);
    if (!is_source) __builtin_memcpy((char *)data + offset, (void *)exchange, part);
    __kmpc_barrier(location, 0);
  }
}
