#include "harness.h"

static void scale(int n, float factor, const float *x, float *y) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) y[i] = factor * x[i];
}

int main(void) {
  int n = unknown(256);
  FILLED(float, x, n);
  FILLED(float, y, n);
#pragma omp target data map(to: x[0:n]) map(from: y[0:n])
  TIME(for (int launch = 1; launch <= 2000; launch++) scale(n, launch, x, y))
  REPORT(y[9]);
}
