#include "check.h"

static void fill(int *restrict values, int count) {
#pragma clang loop vectorize(assume_safety) vectorize_width(4) interleave_count(2)
  for (int i = 0; i < count; i++) values[i] = i;
}

int main(void) {
  int values[37], sum = 0;
  fill(values, UNKNOWN(37));
#pragma unroll 3
  for (int i = 0; i < 37; i++) sum += values[i];
#pragma GCC unroll 4
  while (sum > 600) sum--;
#pragma nounroll
  do sum++; while (sum < 610);
  CHECK(sum == 610);
}
