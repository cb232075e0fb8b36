// The heap behind malloc and the locals that leave the stack. It takes no locks, so no wave can hang in it.
//
// Blocks are cut from the top of a static pool. Freed ones wait in lists by size, and are never merged.
#include "platform.h"

enum { UNIT = 16, CLASSES = 128, SHARDS = 16 };

typedef struct {
  alignas(UNIT) uint32_t size_class;
  uint32_t next;  // While in a list.
} Header;

// src/program defines these, with the size that the user chose. Places count in units, from 1.
extern Header __ompcc_heap[];
extern const uint32_t __ompcc_heap_units;

static uint32_t units_cut;

// The first place, and above it a count of changes, which keeps a stale view from being taken for the
// present. Blocks of threads use different shards, so that they do not all contend for one word.
typedef uint64_t List;
static List lists[SHARDS][CLASSES];

// Four classes to each doubling: 4, 5, 6, 7, 8, 10, 12, 14, 16, 20...
static uint64_t units_in(uint32_t size_class) { return (uint64_t)(4 + size_class % 4) << size_class / 4; }

static uint32_t class_for(uint64_t units) {
  if (units <= 4) return 0;
  uint32_t shift = 61 - __builtin_clzl(units - 1);
  return 4 * shift + ((units - 1) >> shift) - 3;
}

static Header *header_at(uint32_t place) { return &__ompcc_heap[place - 1]; }
static List changed(List list, uint32_t first) { return ((list >> 32) + 1) << 32 | first; }

static uint32_t pop(List *list) {
  for (List seen = load_relaxed(list); (uint32_t)seen;) {
    device_fence(__ATOMIC_ACQUIRE);
    if (exchange_if_equal(list, &seen, changed(seen, load_relaxed(&header_at(seen)->next)))) return seen;
  }
  return 0;
}

static uint32_t cut(uint32_t size_class) {
  for (uint32_t before = load_relaxed(&units_cut); before + units_in(size_class) <= __ompcc_heap_units;)
    if (exchange_if_equal(&units_cut, &before, before + units_in(size_class))) {
      device_fence(__ATOMIC_ACQUIRE);
      header_at(before + 1)->size_class = size_class;
      return before + 1;
    }
  return 0;
}

void *__ompcc_heap_allocate(size_t size) {
  if (size / UNIT >= __ompcc_heap_units) return NULL;
  uint32_t size_class = class_for((size + UNIT - 1) / UNIT + 1);
  uint32_t place = pop(&lists[block_number() % SHARDS][size_class]) ?: cut(size_class);
#pragma nounroll
  for (uint32_t list = size_class * SHARDS; !place && list < CLASSES * SHARDS; list++)
    place = pop(&lists[list % SHARDS][list / SHARDS]);
  return place ? header_at(place) + 1 : NULL;
}

size_t __ompcc_heap_capacity(const void *storage) {
  return (units_in(((const Header *)storage)[-1].size_class) - 1) * UNIT;
}

void __ompcc_heap_free(void *storage) {
  if (!storage) return;
  Header *header = (Header *)storage - 1;
  uint32_t before = header - (Header *)__ompcc_heap, size_class = header->size_class;
  uint32_t end = before + units_in(size_class);
  // A large block at the top goes back to the pool, where any size can use it.
  if (end - before > 4096) {
    device_fence(__ATOMIC_RELEASE);
    if (exchange_if_equal(&units_cut, &end, before)) return;
  }
  List *list = &lists[block_number() % SHARDS][size_class], seen = load_relaxed(list);
  do {
    store_relaxed(&header->next, (uint32_t)seen);
    device_fence(__ATOMIC_RELEASE);
  } while (!exchange_if_equal(list, &seen, changed(seen, before + 1)));
}

void *__kmpc_alloc_shared(uint64_t size) {
  void *storage = __ompcc_heap_allocate(size);
  if (!storage)
    __ompcc_stop(NULL,
                 "the device's heap has no room for a shared or variable-length local; "
                 "link with a larger --offload-heap-size=, or ask for fewer teams or threads");
  return storage;
}

void __kmpc_free_shared(void *storage, uint64_t) { __ompcc_heap_free(storage); }
