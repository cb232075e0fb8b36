// The part of a memory check that is inlined into each access.
#include "simulator.h"

// `known` is a local of the caller's that starts empty, so a loop asks the simulator only once.
void __ompcc_vgpu_check(Range *known, uintptr_t address, uint64_t size, const Site *site) {
  uintptr_t offset = address - known->begin;
  if (__builtin_expect(offset >= known->size || size > known->size - offset, false))
    *known = __ompcc_vgpu_find_range(address, size, site);
}
