// Every operator, narrow types, several items at once, nowait, and launches from several host threads.
#include "check.h"

#define ITEMS \
  reduction(+: small, halves) reduction(*: product) reduction(&: mask) reduction(|: any_bits) reduction(^: parity) \
  reduction(&&: all) reduction(||: some) reduction(min: least) reduction(max: most) reduction(-: down)
#define PRAGMA(text) _Pragma(#text)
#define EXPANDED(text) PRAGMA(text)
#define REDUCE(directive) \
  { \
    signed char small = -128; \
    unsigned short mask = 0xffff, parity = 0; \
    unsigned long any_bits = 0, least = -1; \
    _Bool all = 1; \
    float halves = 1, some = 0; \
    double product = 1; \
    short most = -900; \
    long down = 0; \
    EXPANDED(omp directive ITEMS) \
    for (int i = 0; i < 200; i++) { \
      small++, halves += 0.5f, down -= i, product *= i % 20 ? 1 : 2; \
      mask &= ~(1 << i % 9), any_bits |= 1UL << i % 64, parity ^= i + 1; \
      all = all && i < 200, some = some || i == 77; \
      if (i + 5UL < least) least = i + 5; \
      most = most > -i - 1 ? most : -i - 1; \
    } \
    CHECK(small == 72 && halves == 101 && down == -19900 && product == 1024 && mask == 0xfe00); \
    CHECK(any_bits == -1UL && parity == 200 && all && some == 1 && least == 5 && most == -1); \
  }

int main(void) {
  int failures = 0, twice = 0;
  REDUCE(parallel for num_threads(3))
  REDUCE(parallel for num_threads(9))
  REDUCE(target teams distribute parallel for)
  REDUCE(target teams distribute num_teams(7))
  REDUCE(target parallel for simd num_threads(37))
#pragma omp parallel num_threads(3) reduction(+: twice)
  {
    int sum = 0;
#pragma omp target teams reduction(+: sum) num_teams(2)
#pragma omp parallel num_threads(5)
    {
#pragma omp for reduction(+: sum) nowait
      for (int i = 0; i < 100; i++) sum += i;
    }
    twice += sum;
  }
  CHECK(twice == 3 * 2 * 4950);
  return failures;
}
