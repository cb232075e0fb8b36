#include "harness.h"

static void row_sums(int n, int m, const float *a, const float *x, float *y) {
#pragma omp target teams distribute
  for (int i = 0; i < n; i++) {
    float sum = 0;
#pragma omp parallel for reduction(+: sum)
    for (int j = 0; j < m; j++) sum += a[i * m + j] * x[j];
    y[i] = sum;
  }
}

int main(void) {
  int n = unknown(4000), m = unknown(300);
  FILLED(float, a, n * m);
  FILLED(float, xx, m);
  FILLED(float, y, n);
#pragma omp target data map(to: a[0:n * m], xx[0:m]) map(from: y[0:n])
  TIME(row_sums(n, m, a, xx, y))
  REPORT(y[n / 2]);
}
