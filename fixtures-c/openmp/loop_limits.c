// Trip counts and final values at the limits of each type, for each way of sharing a loop out.
#include "check.h"
#include <limits.h>

#define PRAGMA(text) _Pragma(#text)
#define SAME_AS_SEQUENTIAL(directive, type, loop) \
  { \
    type i; \
    unsigned long long want = 0, got = 0; \
    for loop want += (unsigned long long)i * 2654435761u + 1; \
    type final = i; \
    PRAGMA(omp directive reduction(+: got) lastprivate(i)) \
    for loop got += (unsigned long long)i * 2654435761u + 1; \
    CHECK(got == want && i == final); \
  }
#define EVERY_WAY(type, loop) \
  SAME_AS_SEQUENTIAL(parallel for schedule(dynamic, 3), type, loop) \
  SAME_AS_SEQUENTIAL(target teams distribute parallel for, type, loop) \
  SAME_AS_SEQUENTIAL(target teams distribute parallel for dist_schedule(static, 5) schedule(static, 2), type, loop)

int main(void) {
  int failures = 0, data[40], *p, *last = 0;
  volatile int big = 1 << 30;
  int step = big;
  EVERY_WAY(int, (i = INT_MIN; i < INT_MAX - step; i += step))
  EVERY_WAY(int, (i = INT_MAX; i > INT_MAX - 70; i -= 3))
  EVERY_WAY(unsigned, (i = 9; i != -1u; i--))
  EVERY_WAY(unsigned char, (i = 3; i <= 254; i++))
  EVERY_WAY(long long, (i = LLONG_MIN; i < LLONG_MAX / 2; i += LLONG_MAX / 7))
  EVERY_WAY(unsigned long, (i = ULONG_MAX - 50; i < ULONG_MAX; i = 1 + i))
#pragma omp parallel for lastprivate(p, last)
  for (p = data + 39; p > data + 2; p -= 4) *p = 1, last = p;
  CHECK(last == data + 3 && p == data - 1);
  return failures;
}
