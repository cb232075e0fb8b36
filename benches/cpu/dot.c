#include "harness.h"

static double dot(int n, const double *x, const double *y) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+: sum)
  for (int i = 0; i < n; i++) sum += x[i] * y[i];
  return sum;
}

int main(void) {
  int n = unknown(1 << 18);
  double result;
  FILLED(double, x, n);
  FILLED(double, yy, n);
#pragma omp target data map(to: x[0:n], yy[0:n])
  TIME(result = dot(n, x, yy))
  REPORT(result);
}
