// The part of a memory check that is inlined into each access.
#include "simulator.h"

// `starts` is where an access of this size is known to be allowed to start. It is a local of the caller's
// that is empty at first, so a loop asks the simulator only once.
void __ompcc_vgpu_check(Range *starts, uintptr_t address, uint64_t size, const Site *site) {
  if (__builtin_expect(address - starts->begin < starts->size, true)) return;
  Range range = __ompcc_vgpu_find_range(address, size, site);
  *starts = (Range){range.begin, range.size - size + 1};
}
