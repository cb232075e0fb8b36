// A declared combiner may change what its operands point to, so only one runs on the original at a time.
#include <stdlib.h>

#include "check.h"

typedef struct { volatile int count; } *Counter;

static void merge(Counter into, Counter from) {
  int before = into->count;
  for (volatile int i = 0; i < 100000; i++) {}
  into->count = before + from->count;
  free(from);
}

#pragma omp declare reduction(merge: Counter: merge(omp_out, omp_in)) initializer(omp_priv = calloc(1, sizeof *omp_priv))

int main(void) {
  int failures = 0;
  Counter total = calloc(1, sizeof *total);
  for (int round = 0; round < 20; round++) {
#pragma omp parallel for num_threads(3) reduction(merge: total)
    for (int i = 0; i < 10; i++) total->count++;
  }
  CHECK(total->count == 200);

  int count;
#pragma omp target map(from: total)
  total = calloc(1, sizeof *total);
#pragma omp target teams distribute num_teams(8) reduction(merge: total)
  for (int i = 0; i < 80; i++) total->count++;
#pragma omp target is_device_ptr(total) map(from: count)
  count = total->count;
  CHECK(count == 80);
  return failures;
}
