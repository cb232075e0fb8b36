// libomptarget copies only for the entry that creates or frees a mapping. So if `map(to: in[0:n])` and
// `map(from: out[0:n])` turn out to be the same storage, it would lose one of the copies.
#include <omp.h>
#include <stdlib.h>

#include "interface.h"

enum : uint64_t {
  DIRECTION = 0x3,
  ALWAYS = 0x4,
  PRIVATE = 0x80,
  LITERAL = 0x100,
  ATTACH = 0x4000,
  MEMBER_OF = 0xffffull << 48,
};
enum { ON_THE_STACK = 64 };

typedef struct {
  const char *begin, *end;
  int64_t *type;
} Storage;

static int by_address(const void *first, const void *second) {
  const char *a = ((const Storage *)first)->begin, *b = ((const Storage *)second)->begin;
  return (a > b) - (a < b);
}

void __ompcc_copy_overlaps(int64_t device, int32_t count, void **begins, const int64_t *sizes, int64_t *types) {
  Storage few[ON_THE_STACK], *all = count <= ON_THE_STACK ? few : malloc(count * sizeof *all);
  if (!all) abort();
  int32_t mapped = 0;
  for (int32_t index = 0; index < count; index++)
    if (sizes[index] > 0 && !(types[index] & (PRIVATE | LITERAL | ATTACH | MEMBER_OF)))
      all[mapped++] = (Storage){begins[index], (char *)begins[index] + sizes[index], &types[index]};
  qsort(all, mapped, sizeof *all, by_address);
  for (Storage *farthest = all, *each = all + 1; each < all + mapped; each++) {
    bool conflicts = each->begin < farthest->end && (*each->type ^ *farthest->type) & DIRECTION;
    if (conflicts && !omp_target_is_present(each->begin, device < 0 ? omp_get_default_device() : device)) {
      *each->type |= ALWAYS;
      *farthest->type |= ALWAYS;
    }
    if (each->end > farthest->end) farthest = each;
  }
  if (all != few) free(all);
}
