// A reduction variable that the loop also reads is not reordered, and NaNs lose to numbers as they do in C.
// flags: -march=native
#include "check.h"
#include <math.h>

int main(void) {
  int failures = 0;
  static float x[4000], running[4000];
  float sum = 0, want = 0, most = -INFINITY, exact = 0;
  for (int i = 0; i < 4000; i++) x[i] = 1.0f / (i + 1);
#pragma omp target parallel for reduction(+: sum) num_threads(1)
  for (int i = 0; i < 4000; i++) running[i] = sum += x[i];
  for (int i = 0; i < 4000; i++) CHECK(running[i] == (want += x[i]));
  x[17] = x[3999] = NAN;
#pragma omp target teams distribute parallel for reduction(max: most) reduction(+: exact)
  for (int i = 1; i < 4000; i++) {
    if (x[i] > most) most = x[i];
    // Only the accumulation may be reassociated, not this.
    exact += (i + 1e8f) - 1e8f == i;
  }
  CHECK(most == 0.5f && exact == 499);
  return failures;
}
