#include "harness.h"

static double spread(int n, const double *x) {
  double low = INFINITY, high = -INFINITY;
#pragma omp target teams distribute parallel for reduction(min: low) reduction(max: high)
  for (int i = 0; i < n; i++) {
    if (x[i] < low) low = x[i];
    high = high > x[i] ? high : x[i];
  }
  return high - low;
}

int main(void) {
  int n = unknown(1 << 19);
  double result;
  FILLED(double, x, n);
#pragma omp target data map(to: x[0:n])
  TIME(result = spread(n, x))
  REPORT(result);
}
