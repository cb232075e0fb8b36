// The copy of a section that does not start at 0 is smaller than the indices that reach it.
#include "check.h"

#define PRAGMA(text) _Pragma(#text)
#define REDUCE(directive) \
  { \
    long array[2] = {1, 2}, storage[40] = {0}, *pointer = storage + 4; \
    PRAGMA(omp directive reduction(+: array[1:1], pointer[30:2])) \
    for (int i = 0; i < 25; i++) array[1 + i % 1] += i, pointer[31]++; \
    CHECK(array[0] == 1 && array[1] == 302 && storage[34] == 0 && storage[35] == 25); \
  }

int main(void) {
  int failures = 0, sums[3] = {0};
  REDUCE(simd)
  REDUCE(parallel for num_threads(3))
  REDUCE(parallel masked taskloop num_threads(3))
  REDUCE(target teams distribute parallel for num_teams(3) thread_limit(9))
  REDUCE(target teams distribute num_teams(3))
#pragma omp target teams distribute num_teams(2) reduction(+: sums[2:1])
  for (int i = 0; i < 4; i++) {
#pragma omp parallel for reduction(+: sums[2:1])
    for (int j = 0; j < 10; j++) sums[2]++;
  }
  CHECK(sums[2] == 40);

  // Vector lanes must not be told that they can share the team's copy.
  volatile int one = 1;
  int bins[4] = {0}, which = one;
#pragma omp target teams distribute simd reduction(+: bins[1:3])
  for (int i = 0; i < 4000; i++) bins[which] += i & 1, bins[1 + i % 3]++;
  CHECK(bins[1] == 3334 && bins[2] == 1333);
  return failures;
}
