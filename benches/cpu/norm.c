#include "harness.h"

static float norm(int n, const float *x) {
  float squares = 0;
#pragma omp target teams distribute parallel for reduction(+: squares)
  for (int i = 0; i < n; i++) squares = squares + x[i] * x[i];
  return sqrtf(squares);
}

int main(void) {
  int n = unknown(1 << 20);
  float result;
  FILLED(float, x, n);
#pragma omp target data map(to: x[0:n])
  TIME(result = norm(n, x))
  REPORT(result);
}
